"""Turns tags, in any scheme and spelling, into spans."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from bert_crf.core.spans import UNKNOWN, Example
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.messages import shown
from bert_crf.corpus.parsing.words import TokenSpan, join_with_spans

# The letters of BIO, IOB1, BIOES, BMES, BMEWO and BILOU, as those of BIOES.
ROLES = {"B": "B", "I": "I", "M": "I", "E": "E", "L": "E", "S": "S", "U": "S", "W": "S"}
OUTSIDE = ("o", "O")
UNTYPED = "ENTITY"
# These separate tags or cells, so a type that held one would hide a broken line.
NOT_IN_TYPES = r'\s,;|"\x02'
LONGEST_TAG = 200  # characters
SAMPLE_CHARACTERS = 2000  # of a long cell, enough to tell whether it holds tags

_ROLE = f"(?P<role>[{''.join(ROLES)}])"
_TYPE = f"(?P<type>[^{NOT_IN_TYPES}]+)"
_SPELLINGS = [
    re.compile(f"{_ROLE}[-_－]{_TYPE}", re.IGNORECASE),  # B-LOC
    re.compile(f"{_TYPE}[-_－]{_ROLE}", re.IGNORECASE),  # LOC-B
    re.compile(f"{_ROLE}(?P<type>)"),  # B
]
_BETWEEN_TAGS = re.compile(r"[\s,;|\x02]+")


class Tag(NamedTuple):
    role: str  # a letter of BIOES
    label: str  # empty for O, and for a bare letter


@lru_cache(maxsize=4096)
def parse_tag(tag: str) -> Tag | None:
    """Returns None if this is no tag."""
    if tag in OUTSIDE:
        return Tag("O", "")
    if tag == UNKNOWN:
        return Tag("I", UNKNOWN)
    if len(tag) > LONGEST_TAG:
        return None
    for spelling in _SPELLINGS:
        match = spelling.fullmatch(tag)
        if match and match["role"].isascii():  # ignoring case, ı and ſ would pass for I and S
            return Tag(ROLES[match["role"].upper()], match["type"])
    return None


def split_tags(cell: str) -> list[str]:
    return [tag for tag in _BETWEEN_TAGS.split(cell) if tag]


def not_a_tag(tag: object) -> str:
    return f"{shown(tag)} is not a tag. Write the letter O, or a position and a type, as in B-LOC."


def tagged_example(
    tokens: Sequence[str], tags: Sequence[str], file: InputFile, lines: Sequence[int]
) -> Example:
    """Returns the example that tokens and their tags spell.

    ``lines`` has the line of each token, or the one line that holds them all.
    """
    if len(tokens) != len(tags):
        raise file.error(
            lines[0], f"{len(tokens)} tokens but {len(tags)} tags. Give each token one tag."
        )
    token_spans = list(_token_spans(tags, file, lines))
    file.begins.add(token_spans, lines[0])
    text, spans = join_with_spans(tokens, token_spans)
    return Example(text, spans, file.name, lines[0])


def refuse_begins_only(file: InputFile) -> None:
    """Raises if a file, now read to its end, seems to have ``B-`` on every token of its names."""
    suspect = file.begins.first_suspect()
    if suspect and not file.has_end_tags:
        line, label = suspect
        raise file.error(
            line,
            f"every token of a name seems to be tagged {shown(f'B-{label}')}, which makes each an "
            "entity. Tag those after the first I-, or tag entities of one token S-.",
        )


def _token_spans(tags: Sequence[str], file: InputFile, lines: Sequence[int]) -> Iterator[TokenSpan]:
    """One rule repairs every scheme: a tag that cannot continue the open span starts a new one."""
    first = 0
    open_type = ""  # empty between spans
    for index, tag in enumerate([*tags, "O"]):  # the added O closes the last span
        if tag == "O" and not open_type:
            continue
        line = lines[min(index, len(lines) - 1)]
        parsed = parse_tag(tag)
        if parsed is None:
            raise file.error(line, not_a_tag(tag))
        role, label = parsed

        continues = role in "IE" and label in (open_type, "")
        if open_type and not continues:
            if file.has_end_tags and open_type != UNKNOWN:
                file.note(line, "entities with no end tag, closed at their last tag")
            yield first, index - 1, open_type
            open_type = ""

        if role != "O" and not open_type:
            first = index
            open_type = label or UNTYPED
            if not label:
                file.note(line, f"entities with no type, read as {UNTYPED}")
            if role in "IE" and label != UNKNOWN:
                file.note(line, "entities opened by an inside or end tag, as in IOB1")

        if role in "ES":
            file.has_end_tags = True
            yield first, index, open_type
            open_type = ""
