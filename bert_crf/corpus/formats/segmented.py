"""Words with parts of speech, as in the People's Daily corpus: ``林/nr 岚/nr 去/v 苏州/ns``."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from bert_crf.core.spans import Example, Span
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.messages import shown
from bert_crf.corpus.parsing.parts_of_speech import is_part_of_speech, name_type
from bert_crf.corpus.parsing.words import join_tokens

COMMON_TAGS = {*"nvwupdacrmqfx", "vn", "uj", "ul", "wp", "NN", "VV", "PU"}
LTP_TYPES = {"nh": "PER", "ni": "ORG", "ns": "LOC"}  # there, nt is a time
DOUBLE_SURNAMES = re.compile(
    "欧阳|司马|诸葛|上官|司徒|皇甫|东方|令狐|慕容|夏侯|公孙|尉迟|宇文|端木"
)

_LINE_ID = re.compile(r"^\s*\d{6,}(-\d+){2,}/m\b")
_ITEM = re.compile(r"(?P<opens>\[)?(?P<word>.+?)/(?P<tag>\w+)(\]/?(?P<compound>\w+))?")
_LTP_TAG = re.compile(r"/(nh|ni|wp)(?!\S)")

Entity = tuple[int, int, str]  # a first word, a last word and a type


def is_segmented(tags: Counter[str]) -> bool:
    """Whether ordinary words are tagged with their parts of speech, and not with ``o``."""
    return sum(tags[tag] for tag in COMMON_TAGS) > tags["o"] + tags["O"]


def read_segmented(source: InputFile) -> Iterator[Example]:
    is_ltp = any(_LTP_TAG.search(line) for _, line in source.head)
    has_entities = False
    for number, line in source.lines():
        items = []
        for item in _LINE_ID.sub("", line).split():
            match = _ITEM.fullmatch(item)
            if match is None:
                raise source.error(number, f"{shown(item)} needs a text and a tag, as in 北京/ns.")
            if match["tag"] in ("NR", "NN", "VV", "PU"):
                raise source.error(number, "the Treebank's parts of speech give names no types.")
            items.append(match)
        if not items:
            continue
        words = [item["word"] for item in items]
        text, starts = join_tokens(words)
        try:
            entities = _entities(items, is_ltp)
        except ValueError as error:
            raise source.error(number, str(error)) from None
        spans = [Span(starts[i], starts[j] + len(words[j]), label) for i, j, label in entities]
        has_entities = has_entities or bool(spans)
        yield Example(text, tuple(spans), source.name, number)
    if not has_entities:
        raise source.error(1, "found parts of speech, but no names. Tag those nr, ns or nt.")
    source.note(1, "files with parts of speech, of which only the names are read")


def _entities(items: Sequence[re.Match[str]], is_ltp: bool) -> list[Entity]:
    """A bracketed name replaces those inside it, and a surname joins the given name after it."""
    entities: list[Entity] = []
    opened = None
    for index, item in enumerate(items):
        if item["opens"]:
            if opened is not None:
                raise ValueError(f"{shown(item[0])} opens a bracket inside another. Remove one.")
            opened = index
        label = _type(item["tag"], is_ltp)
        follows_name = entities[-1:] == [(index - 1, index - 1, "PER")]
        if follows_name and item["tag"].startswith("nr") and _is_one_name(items[index - 1], item):
            entities[-1] = (index - 1, index, "PER")
        elif label:
            entities.append((index, index, label))
        if item["compound"]:
            if opened is None:
                raise ValueError(f"{shown(item[0])} closes a bracket that nothing opened.")
            if label := _type(item["compound"], is_ltp):
                while entities and entities[-1][0] >= opened:
                    entities.pop()
                entities.append((opened, index, label))
            opened = None
    if opened is not None:
        raise ValueError(f"the bracket at {shown(items[opened][0])} is never closed.")
    return entities


def _type(tag: str, is_ltp: bool) -> str | None:
    """A tag that is no part of speech, such as LAC's ``TIME``, is a type as it stands."""
    if not is_part_of_speech(tag):
        return tag
    return LTP_TYPES.get(tag) if is_ltp else name_type(tag)


def _is_one_name(first: re.Match[str], second: re.Match[str]) -> bool:
    is_surname = len(first["word"]) == 1 or DOUBLE_SURNAMES.fullmatch(first["word"])
    return bool(is_surname) and len(second["word"]) <= 2
