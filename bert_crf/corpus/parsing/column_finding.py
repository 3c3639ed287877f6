"""Works out which column of a column file holds what, from its first lines."""

import re
from collections.abc import Sequence
from itertools import chain, pairwise
from statistics import multimode

from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.column_format import (
    SEPARATORS,
    WITH_POSITION,
    ColumnFormat,
    split_cells,
)
from bert_crf.corpus.parsing.input_file import Line
from bert_crf.corpus.parsing.tags import ROLES, parse_tag

LONG_LINE = 1000  # characters; it holds a sentence, and not a token
LONG_TOKEN = 15  # characters
MOST_COLUMNS_IF_FAULTY = 5
CHUNK_AND_WORD_TYPES = ("NP", "VP", "PP", "NC", "n", "v")  # as in CoNLL-2003's B-NP

_WORD_WITH_TAG = re.compile(r".+_[a-z]{1,4}")

Column = Sequence[str]


def find_column_format(head: Sequence[Line], *, is_faulty: bool = False) -> ColumnFormat | None:
    """Returns None if this is no column file. In a faulty one, most tags may be no tags at all."""
    short_lines = [(number, line) for number, line in head if len(line) < LONG_LINE]
    if len(short_lines) <= len(head) / 2:
        return None
    for separator in SEPARATORS:
        column_format = _format_with(separator, short_lines, is_faulty)
        if column_format:
            return column_format
    return None


def _format_with(separator: str, head: Sequence[Line], is_faulty: bool) -> ColumnFormat | None:
    separated_lines = sum(separator in line[1:] for _, line in head)
    if separator != " " and separated_lines <= len(head) / 2:
        return None
    header_line, header, rows = _header_and_rows(head, separator)
    columns = _usual_columns(rows)
    if len(columns) < 2:
        return None
    tagged = _tagged_columns(columns, is_faulty)
    if not tagged or _are_sentences(columns, separator):
        return None

    # Bare B, M, E and S beside real tags mark words, not entities.
    typed = [index for index in tagged if not set(columns[index]) <= set(ROLES)] or tagged
    named = [index for index in names.indices(header, names.LABELS) if index in tagged]
    tag_column = named[0] if named else typed[-1]
    token_column = _token_column(columns, header, tag_column)
    others = [] if named else [index for index in typed if index not in (tag_column, token_column)]
    leading = columns[: min(token_column, tag_column)]
    return ColumnFormat(
        separator=separator,
        width=max(len(columns), len(header)),
        token_column=token_column,
        tag_column=tag_column,
        sentence_id_column=_sentence_id_column(leading, header),
        rival_columns=tuple(index for index in others if _may_be_entities(columns[index])),
        header_line=header_line,
        has_positions=_has_positions(columns[token_column]),
        has_other_tags=bool(others),
    )


def _header_and_rows(
    head: Sequence[Line], separator: str
) -> tuple[int, list[str], list[list[str]]]:
    """Returns the header's line (or 0), its cells, and the cells of each line below it."""
    lines = [(number, line) for number, line in head if not line.startswith("# ")] or head
    rows = [split_cells(line, separator) for _, line in lines]
    for index, row in enumerate(rows[: names.HEADER_WITHIN]):
        if names.is_header(row):
            number, _ = lines[index]
            return number, row, rows[index + 1 :]
    return 0, [], rows


def _usual_columns(rows: Sequence[list[str]]) -> list[Column]:
    """Returns the columns of the rows of the commonest width, or none if under half have it."""
    widths = [len(row) for row in rows if row]
    if not widths:
        return []
    width = max(multimode(widths))  # the wider, in a tie
    usual_rows = [row for row in rows if len(row) == width]
    if len(usual_rows) < len(widths) / 2:
        return []
    return list(zip(*usual_rows, strict=True))


def _tagged_columns(columns: Sequence[Column], is_faulty: bool) -> list[int]:
    if is_faulty and _end_in_faulty_tags(columns):
        return [len(columns) - 1]
    tagged = []
    for index, cells in enumerate(columns):
        if _mostly([parse_tag(cell) is not None for cell in cells]):
            tagged.append(index)
    return tagged


def _end_in_faulty_tags(columns: Sequence[Column]) -> bool:
    """Whether short tokens stand beside a real tag, a common type, or values that recur."""
    tokens, tags = columns[0], columns[-1]
    are_short = _mostly([len(token) < LONG_TOKEN for token in tokens])
    if len(columns) > MOST_COLUMNS_IF_FAULTY or not are_short:
        return False
    for tag in tags:
        is_type = len(columns) == 2 and tag in names.COMMON_TYPES
        is_real_tag = tag.startswith(("B-", "B_")) and " " not in tag
        if is_type or is_real_tag:
            return True
    are_characters = _mostly([len(token) == 1 and not token.isascii() for token in tokens])
    do_recur = len(set(tags)) < len(tags)
    return are_characters and do_recur and "".join(tags).isascii()


def _are_sentences(columns: Sequence[Column], separator: str) -> bool:
    """Whether the lines only seem to be columns, and are sentences such as ``去/o 北京/ns``."""
    cells = list(chain.from_iterable(columns))
    if all(_WORD_WITH_TAG.fullmatch(cell) for cell in cells):
        return True  # in which 了_u is no tag
    if separator != "/":
        return False
    tags = columns[-1]
    has_spaces = any(len(cell.split()) > 1 for cell in cells)
    return has_spaces or not all(parse_tag(tag) for tag in tags) or set(tags) == {"o"}


def _may_be_entities(cells: Column) -> bool:
    """Whether every cell is a tag, and none marks a chunk or a part of speech."""
    for cell in cells:
        tag = parse_tag(cell)
        if tag is None or tag.label in CHUNK_AND_WORD_TYPES:
            return False
    return True


def _token_column(columns: Sequence[Column], header: Sequence[str], tag_column: int) -> int:
    """Returns the column so named, or else the first that is not a numbering."""
    for index in names.indices(header, names.TOKENS + names.TEXT):
        if index != tag_column and index < len(columns):
            return index
    candidates = range(tag_column) if tag_column > 0 else range(1, len(columns))
    for index in candidates:
        if not "".join(columns[index]).isdigit():
            return index
    return candidates[0]


def _sentence_id_column(leading: Sequence[Column], header: Sequence[str]) -> int | None:
    """Returns the column so named, or else a leading one whose value mostly stays the same."""
    named = names.indices(header, names.SENTENCE_ID)
    if named:
        return named[0]
    for index, cells in enumerate(leading):
        if _mostly([above == below for above, below in pairwise(cells)]):
            return index
    return None


def _has_positions(tokens: Column) -> bool:
    with_position = sum(WITH_POSITION.fullmatch(token) is not None for token in tokens)
    return with_position >= 0.9 * len(tokens) and not "".join(tokens).isascii()


def _mostly(answers: Sequence[bool]) -> bool:
    return bool(answers) and sum(answers) >= len(answers) / 2
