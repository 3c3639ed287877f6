"""Finds a table's delimiter, header and columns, from its first lines."""

from collections.abc import Sequence
from typing import NamedTuple

from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.cells import cells_of
from bert_crf.corpus.parsing.input_file import InputFile, Line
from bert_crf.corpus.parsing.tags import SAMPLE_CHARACTERS, parse_tag, split_tags

SAMPLE_LINES = 50
TAG_SHARE = 0.7  # of a cell's parts, for it to count as a list of tags

_NUMERALS = "0123456789.- "

NumberedRow = tuple[int, list[str]]  # a line, and its cells


class Table(NamedTuple):
    delimiter: str
    columns: list[str]  # their names
    header_line: int  # 0 if the file has no header
    has_tag_lists: bool


def delimiters_of(file: InputFile) -> str:
    """Returns those that the file may have. A workbook's lines have tabs."""
    return "\t" if file.is_workbook else "\t,;|"


def find_table(file: InputFile) -> Table | None:
    """Recognises a table by its header, or else by a column that holds several tags to a cell."""
    tables = []
    for delimiter in delimiters_of(file):
        table = _table_with(delimiter, file.head[:SAMPLE_LINES], file.options.text_column)
        if table:
            tables.append(table)
    return max(tables, key=_likelihood, default=None)


def _likelihood(table: Table) -> tuple[bool, bool]:
    return names.is_header(table.columns), len(table.columns) > 1


def _table_with(delimiter: str, head: Sequence[Line], text_column: str | None) -> Table | None:
    rows = [(number, cells_of(line, delimiter)) for number, line in head]
    tagged_rows = [row for _, row in rows if _has_tag_list(row)]
    for number, row in rows[: names.HEADER_WITHIN]:
        is_header = names.matching(row, (text_column,)) if text_column else names.is_header(row)
        if is_header:
            return Table(delimiter, row, number, has_tag_lists=bool(tagged_rows))
    if len(tagged_rows) < len(rows) / 2:
        return _table_without_labels(rows, delimiter)
    header_line, header = rows[0]  # with names that we do not know, unless it is data
    if _has_any_tag(header):
        header_line, header = 0, []
    columns = _columns_by_content(tagged_rows, header)
    return Table(delimiter, columns, header_line, has_tag_lists=True)


def _table_without_labels(rows: list[NumberedRow], delimiter: str) -> Table | None:
    """Its header names a text, and is the first row or the first with more than a title."""
    for index, (number, row) in enumerate(rows[: names.HEADER_WITHIN]):
        filled_cells = [cell for cell in row if cell.strip()]
        is_title = len(filled_cells) < 2
        may_be_header = index == 0 or not is_title
        if may_be_header and names.matching(row, names.TEXT):
            return Table(delimiter, row, number, has_tag_lists=False)
        if not is_title:
            break
    return None


def _columns_by_content(rows: list[list[str]], header: list[str]) -> list[str]:
    """Names the columns. A role that two of them could fill is left open, and not guessed."""
    columns = list(zip(*rows, strict=False))
    tag_columns = []
    text_columns = []
    for index, cells in enumerate(columns):
        if all(_is_tag_list(cell) for cell in cells):
            tag_columns.append(index)
        elif "".join(cells).strip(_NUMERALS):
            text_columns.append(index)
    named = names.indices(header, names.TEXT)
    if named:
        text_columns = [named[0]]

    column_names = []
    for index in range(len(columns)):
        if tag_columns == [index]:
            column_names.append("tags")
        elif text_columns == [index]:
            column_names.append("text")
        else:
            column_names.append(f"column {index + 1}")
    return column_names


def _has_tag_list(row: list[str]) -> bool:
    return len(row) > 1 and any(_is_tag_list(cell) for cell in row)


def _has_any_tag(row: list[str]) -> bool:
    parts = []
    for cell in row:
        parts += _parts_of(cell)
    return any(parse_tag(part) for part in parts)


def _is_tag_list(cell: str) -> bool:
    parts = _parts_of(cell)
    tags = [part for part in parts if parse_tag(part)]
    return len(parts) > 1 and len(tags) > TAG_SHARE * len(parts)


def _parts_of(cell: str) -> list[str]:
    """Splits the start of a cell as if it held tags, perhaps as a Python or JSON list."""
    return [part.strip("[]'\"") for part in split_tags(cell[:SAMPLE_CHARACTERS])]
