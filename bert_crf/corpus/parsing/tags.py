"""Tags in any scheme and spelling, turned into spans."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from bert_crf.core.spans import UNKNOWN, Example, Span
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.messages import shown
from bert_crf.corpus.parsing.words import join_tokens

# The letters of BIO, IOB1, BIOES, BMES, BMEWO and BILOU, as those of BIOES.
ROLES = {"B": "B", "I": "I", "M": "I", "E": "E", "L": "E", "S": "S", "U": "S", "W": "S"}
UNTYPED = "ENTITY"
# These separate tags or cells, so a type that held one would hide a broken line.
NOT_IN_TYPES = r'\s,;|"\x02'

_ROLE, _TYPE = f"(?P<role>[{''.join(ROLES)}])", f"(?P<type>[^{NOT_IN_TYPES}]+)"
_SPELLINGS = [
    re.compile(f"{_ROLE}[-_－]{_TYPE}", re.IGNORECASE),
    re.compile(f"{_TYPE}[-_－]{_ROLE}", re.IGNORECASE),
    re.compile(f"{_ROLE}(?P<type>)"),
]
_BETWEEN_TAGS = re.compile(r"[\s,;|\x02]+")


@lru_cache(maxsize=4096)
def parse_tag(tag: str) -> tuple[str, str] | None:
    """A tag's BIOES role and its type, which may be empty; None if it is no tag."""
    if tag in ("O", "o"):
        return "O", ""
    if tag == UNKNOWN:
        return "I", UNKNOWN
    for spelling in _SPELLINGS if len(tag) <= 200 else ():
        if (match := spelling.fullmatch(tag)) and match["role"].isascii():
            return ROLES[match["role"].upper()], match["type"]
    return None


def split_tags(cell: str) -> list[str]:
    return [tag for tag in _BETWEEN_TAGS.split(cell) if tag]


def not_a_tag(tag: object) -> str:
    return f"{shown(tag)} is not a tag. Write the letter O, or a position and a type, as in B-LOC."


def tagged_example(
    tokens: Sequence[str], tags: Sequence[str], source: InputFile, lines: Sequence[int]
) -> Example:
    """``lines`` has the line of each token, or the one line that holds them all."""
    if len(tokens) != len(tags):
        raise source.error(
            lines[0], f"{len(tokens)} tokens but {len(tags)} tags. Give each token one tag."
        )
    text, starts = join_tokens(tokens)
    entities = list(_entities(tags, source, lines))
    source.begins.add(entities, lines[0])
    spans = [
        Span(starts[first], starts[last] + len(tokens[last]), label)
        for first, last, label in entities
    ]
    return Example(text, tuple(spans), source.name, lines[0])


def refuse_begins_only(source: InputFile) -> None:
    """For a file that has been read to its end."""
    suspect = source.begins.first_suspect()
    if suspect and not source.has_end_tags:
        line, label = suspect
        raise source.error(
            line,
            f"every token of a name seems to be tagged {shown(f'B-{label}')}, which makes each an "
            "entity. Tag those after the first I-, or tag entities of one token S-.",
        )


def _entities(
    tags: Sequence[str], source: InputFile, lines: Sequence[int]
) -> Iterator[tuple[int, int, str]]:
    """Each entity's first token, last token and type.

    One rule repairs every scheme: a tag that cannot continue the open entity starts a new one.
    """
    first, open_type = 0, ""
    for index, tag in enumerate([*tags, "O"]):
        if tag == "O" and not open_type:
            continue
        line = lines[min(index, len(lines) - 1)]
        parsed = parse_tag(tag)
        if parsed is None:
            raise source.error(line, not_a_tag(tag))
        role, label = parsed
        if open_type and not (role in "IE" and label in (open_type, "")):
            if source.has_end_tags and open_type != UNKNOWN:
                source.note(line, "entities with no end tag, closed at their last tag")
            yield first, index - 1, open_type
            open_type = ""
        if role != "O" and not open_type:
            first, open_type = index, label or UNTYPED
            if not label:
                source.note(line, f"entities with no type, read as {UNTYPED}")
            if role in "IE" and label != UNKNOWN:
                source.note(line, "entities opened by an inside or end tag, as in IOB1")
        if role in "ES":
            source.has_end_tags = True
            yield first, index, open_type
            open_type = ""
