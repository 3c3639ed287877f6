"""Words with parts of speech, as in the People's Daily corpus: ``林/nr 岚/nr 去/v 苏州/ns``."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from bert_crf.core.spans import Example
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.messages import shown
from bert_crf.corpus.parsing.parts_of_speech import is_part_of_speech, name_type
from bert_crf.corpus.parsing.words import TokenSpan, join_with_spans

COMMON_TAGS = {*"nvwupdacrmqfx", "vn", "uj", "ul", "wp", "NN", "VV", "PU"}
TREEBANK_TAGS = ("NR", "NN", "VV", "PU")
LTP_TYPES = {"nh": "PER", "ni": "ORG", "ns": "LOC"}  # there, nt is a time
DOUBLE_SURNAMES = re.compile(
    "欧阳|司马|诸葛|上官|司徒|皇甫|东方|令狐|慕容|夏侯|公孙|尉迟|宇文|端木"
)

_LINE_ID = re.compile(r"^\s*\d{6,}(-\d+){2,}/m\b")
# A word and its tag. It may open or close a bracketed name, as in "[苏州/ns 大学/n]nt".
_CHUNK = re.compile(r"(?P<opens>\[)?(?P<word>.+?)/(?P<tag>\w+)(\]/?(?P<bracket_tag>\w+))?")
_LTP_TAG = re.compile(r"/(nh|ni|wp)(?!\S)")

Chunk = re.Match[str]


def is_segmented(tags: Counter[str]) -> bool:
    """Whether ordinary words are tagged with their parts of speech, and not with ``o``."""
    return sum(tags[tag] for tag in COMMON_TAGS) > tags["o"] + tags["O"]


def read_segmented(file: InputFile) -> Iterator[Example]:
    is_ltp = any(_LTP_TAG.search(line) for _, line in file.head)
    has_names = False
    for number, line in file.lines():
        try:
            chunks = _chunks(line)
            token_spans = _names(chunks, is_ltp)
        except ValueError as error:
            raise file.error(number, str(error)) from None
        if not chunks:
            continue
        text, spans = join_with_spans([chunk["word"] for chunk in chunks], token_spans)
        has_names = has_names or bool(spans)
        yield Example(text, spans, file.name, number)
    if not has_names:
        raise file.error(1, "found parts of speech, but no names. Tag those nr, ns or nt.")
    file.note(1, "files with parts of speech, of which only the names are read")


def not_a_chunk(written: str) -> str:
    return f"{shown(written)} needs a text and a tag, as in 北京/ns."


def _chunks(line: str) -> list[Chunk]:
    chunks = []
    for written in _LINE_ID.sub("", line).split():
        chunk = _CHUNK.fullmatch(written)
        if chunk is None:
            raise ValueError(not_a_chunk(written))
        if chunk["tag"] in TREEBANK_TAGS:
            raise ValueError("the Treebank's parts of speech give names no types.")
        chunks.append(chunk)
    return chunks


def _names(chunks: Sequence[Chunk], is_ltp: bool) -> list[TokenSpan]:
    """A bracketed name replaces those inside it, and a surname joins the given name after it."""
    spans: list[TokenSpan] = []
    bracket_start = None
    for index, chunk in enumerate(chunks):
        if chunk["opens"]:
            if bracket_start is not None:
                raise ValueError(f"{shown(chunk[0])} opens a bracket inside another. Remove one.")
            bracket_start = index

        label = _type(chunk["tag"], is_ltp)
        previous = index - 1
        follows_one_word_name = spans and spans[-1] == (previous, previous, "PER")
        if follows_one_word_name and _are_one_name(chunks[previous], chunk):
            spans[-1] = (previous, index, "PER")
        elif label:
            spans.append((index, index, label))

        if chunk["bracket_tag"]:
            if bracket_start is None:
                raise ValueError(f"{shown(chunk[0])} closes a bracket that nothing opened.")
            bracket_label = _type(chunk["bracket_tag"], is_ltp)
            if bracket_label:
                _drop_from(bracket_start, spans)
                spans.append((bracket_start, index, bracket_label))
            bracket_start = None
    if bracket_start is not None:
        raise ValueError(f"the bracket at {shown(chunks[bracket_start][0])} is never closed.")
    return spans


def _drop_from(first_word: int, spans: list[TokenSpan]) -> None:
    """Removes the spans that start at this word or after it."""
    while spans and spans[-1][0] >= first_word:
        spans.pop()


def _type(tag: str, is_ltp: bool) -> str | None:
    """A tag that is no part of speech, such as LAC's ``TIME``, is a type as it stands."""
    if not is_part_of_speech(tag):
        return tag
    return LTP_TYPES.get(tag) if is_ltp else name_type(tag)


def _are_one_name(first: Chunk, second: Chunk) -> bool:
    is_surname = len(first["word"]) == 1 or DOUBLE_SURNAMES.fullmatch(first["word"]) is not None
    is_given_name = second["tag"].startswith("nr") and len(second["word"]) <= 2
    return is_surname and is_given_name
