"""Which column of a column file holds what, worked out from its first lines."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.column_format import (
    SEPARATORS,
    WITH_POSITION,
    ColumnFormat,
    split_cells,
)
from bert_crf.corpus.parsing.input_file import Line
from bert_crf.corpus.parsing.tags import ROLES, parse_tag

_WORD_WITH_TAG = re.compile(r".+_[a-z]{1,4}")


def find_column_format(head: Sequence[Line], *, is_faulty: bool = False) -> ColumnFormat | None:
    """None if this is no column file. In a faulty one, most tags may be no tags at all."""
    short_lines = [(number, line) for number, line in head if len(line) < 1000]
    if len(short_lines) * 2 <= len(head):
        return None
    return next(filter(None, (_layout(short_lines, mark, is_faulty) for mark in SEPARATORS)), None)


def _layout(head: Sequence[Line], separator: str, is_faulty: bool) -> ColumnFormat | None:
    if separator != " " and sum(separator in line[1:] for _, line in head) * 2 <= len(head):
        return None
    without_comments = [(n, line) for n, line in head if not line.startswith("# ")] or head
    numbered = [(n, split_cells(line, separator)) for n, line in without_comments]
    header_line, header = next(((n, r) for n, r in numbered[:10] if names.is_header(r)), (0, []))
    rows = [row for number, row in numbered if row and number > header_line]
    width = max(Counter(map(len, rows)).items(), key=lambda item: item[::-1], default=(0, 0))[0]
    columns = list(zip(*(row for row in rows if len(row) == width), strict=True))
    tagged = [i for i, cells in enumerate(columns) if _mostly([parse_tag(c) for c in cells])]
    if is_faulty and width > 1 and _end_in_faulty_tags(columns):
        tagged = [width - 1]
    if width < 2 or not tagged or len(columns[0]) * 2 < len(rows):
        return None
    if separator == "/" and not _is_one_tag_a_line(columns):
        return None
    if all(_WORD_WITH_TAG.fullmatch(cell) for cells in columns for cell in cells):
        return None  # in which 了_u is no tag
    # Bare B, M, E and S beside real tags mark words, not entities.
    typed = [i for i in tagged if not set(columns[i]) <= set(ROLES)] or tagged
    named = [i for i in _named(header, names.LABELS) if i in tagged]
    tag = named[0] if named else typed[-1]
    token = _token_column(columns, header, tag)
    others = [] if named else [i for i in typed if i not in (tag, token)]
    return ColumnFormat(
        separator=separator,
        width=max(width, len(header)),
        token=token,
        tag=tag,
        sentence_id=_sentence_id_column(columns[: min(token, tag)], header),
        header_line=header_line,
        has_positions=_has_positions(columns[token]),
        has_other_tags=bool(others),
        rival_tags=tuple(i for i in others if _may_be_entities(columns[i])),
    )


def _end_in_faulty_tags(columns: Sequence[Sequence[str]]) -> bool:
    """Short tokens, beside a real tag, a common type, or a few values that keep coming back."""
    tokens, tags = columns[0], columns[-1]
    if len(columns) > 5 or not _mostly([len(cell) < 15 for cell in tokens]):
        return False
    for tag in tags:
        is_type = len(columns) == 2 and tag in names.COMMON_TYPES
        if is_type or (tag.startswith(("B-", "B_")) and " " not in tag):
            return True
    are_characters = _mostly([len(token) == 1 and not token.isascii() for token in tokens])
    return are_characters and len(set(tags)) < len(tags) and all(map(str.isascii, tags))


def _may_be_entities(cells: Sequence[str]) -> bool:
    """Rather than chunks, such as the B-NP of CoNLL-2003, or parts of speech."""
    tags = [parse_tag(cell) for cell in cells]
    types = {tag[1] for tag in tags if tag}
    return all(tags) and not types & {"NP", "VP", "PP", "NC", "n", "v"}


def _token_column(columns: Sequence[Sequence[str]], header: Sequence[str], tag: int) -> int:
    """The one so named, or else the first that is not a numbering."""
    candidates = range(tag) or range(1, len(columns))
    named = [i for i in _named(header, names.TOKENS + names.TEXT) if i != tag and i < len(columns)]
    worded = [i for i in candidates if not "".join(columns[i]).isdigit()]
    return (named or worded or candidates)[0]


def _sentence_id_column(leading: Sequence[Sequence[str]], header: Sequence[str]) -> int | None:
    """The one so named, or else a column before the token whose value mostly stays the same."""
    steady = [i for i, cells in enumerate(leading) if _mostly([a == b for a, b in pairwise(cells)])]
    return next(iter(_named(header, names.SENTENCE_ID) + steady), None)


def _is_one_tag_a_line(columns: Sequence[Sequence[str]]) -> bool:
    """Rather than slash-tagged sentences, short ones of which may be a single chunk."""
    has_spaces = any(len(cell.split()) > 1 for cells in columns for cell in cells)
    return not has_spaces and all(map(parse_tag, columns[-1])) and set(columns[-1]) != {"o"}


def _named(header: Sequence[str], wanted: tuple[str, ...]) -> list[int]:
    return [header.index(name) for name in names.matching(header, wanted)]


def _mostly(values: Sequence[object]) -> bool:
    return sum(map(bool, values)) * 2 >= len(values) > 0


def _has_positions(tokens: Sequence[str]) -> bool:
    matches = sum(WITH_POSITION.fullmatch(token) is not None for token in tokens)
    return matches >= 0.9 * len(tokens) and not "".join(tokens).isascii()
