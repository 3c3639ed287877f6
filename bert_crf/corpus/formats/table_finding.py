"""A table's delimiter, header and columns, from its first lines."""

from collections.abc import Sequence
from typing import NamedTuple

from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.cells import cells_of
from bert_crf.corpus.parsing.input_file import InputFile, Line
from bert_crf.corpus.parsing.tags import parse_tag, split_tags

_NUMERALS = "0123456789.- "


class Table(NamedTuple):
    delimiter: str
    columns: list[str]
    header_line: int  # 0 if the file has no header
    has_tag_lists: bool


def delimiters_of(source: InputFile) -> str:
    return "\t" if source.is_workbook else "\t,;|"


def find_table(source: InputFile) -> Table | None:
    """By its header, or else by a column that holds several tags to a cell."""
    head, text_column = source.head[:50], source.options.text_column
    tables = filter(None, (_table(head, mark, text_column) for mark in delimiters_of(source)))
    return max(tables, key=lambda t: (names.is_header(t.columns), len(t.columns) > 1), default=None)


def _table(head: Sequence[Line], delimiter: str, text_column: str | None) -> Table | None:
    rows = [(number, cells_of(line, delimiter)) for number, line in head]
    tagged = [row for _, row in rows if len(row) > 1 and any(map(_is_tag_list, row))]
    for number, row in rows[:10]:
        if names.matching(row, (text_column,)) if text_column else names.is_header(row):
            return Table(delimiter, row, number, bool(tagged))
    number, first = rows[0]
    if len(tagged) * 2 < len(rows):
        return _table_without_labels(rows, delimiter)
    if any(parse_tag(tag) for cell in first for tag in _tags_in(cell)):
        number, first = 0, []  # it is data, not a header with names that we do not know
    return Table(delimiter, _columns_by_content(tagged, first), number, True)


def _table_without_labels(rows: list[tuple[int, list[str]]], delimiter: str) -> Table | None:
    """Its header names a text, and is the first row or the first with more than a title."""
    for index, (number, row) in enumerate(rows[:10]):
        is_title = sum(bool(cell.strip()) for cell in row) < 2
        if names.matching(row, names.TEXT) and not (index and is_title):
            return Table(delimiter, row, number, False)
        if not is_title:
            break
    return None


def _columns_by_content(rows: list[list[str]], header: list[str]) -> list[str]:
    """Names for the columns. A role that two of them could fill is left open, not guessed."""
    columns = list(zip(*rows, strict=False))
    tags = [i for i, cells in enumerate(columns) if all(map(_is_tag_list, cells))]
    texts = [header.index(name) for name in names.matching(header, names.TEXT)][:1] or [
        i for i, cells in enumerate(columns) if i not in tags and "".join(cells).strip(_NUMERALS)
    ]
    roles = {found[0]: role for role, found in (("text", texts), ("tags", tags)) if len(found) == 1}
    return [roles.get(i, f"column {i + 1}") for i in range(len(columns))]


def _tags_in(cell: str) -> list[str]:
    return [tag.strip("[]'\"") for tag in split_tags(cell[:2000])]


def _is_tag_list(cell: str) -> bool:
    tags = _tags_in(cell)
    return len(tags) > 1 and sum(parse_tag(tag) is not None for tag in tags) > 0.7 * len(tags)
