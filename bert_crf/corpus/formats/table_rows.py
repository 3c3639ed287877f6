"""Reads the rows of a CSV file or a workbook, and pairs their cells with the columns."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from bert_crf.corpus.formats.table_finding import Table
from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.cells import CsvError, cells_of, row_reader
from bert_crf.corpus.parsing.input_file import InputFile, is_blank
from bert_crf.corpus.parsing.literals import decoded
from bert_crf.corpus.parsing.workbooks import Cell, rows_of


def table_rows(file: InputFile, table: Table) -> Iterator[tuple[int, list[Any]]]:
    """Yields every row with its line, from the top of the file."""
    if file.is_workbook:
        yield from enumerate(rows_of(file.sheet), 1)
        return
    lines = (line for _, line in file.lines(keep_ends=True))
    for number, line in enumerate(islice(lines, table.header_line), 1):
        yield number, cells_of(line.rstrip("\r\n"), table.delimiter)  # a title's quotes may be odd
    if table.delimiter == "\t" and not _is_quoted(file):
        for number, line in enumerate(lines, table.header_line + 1):
            yield number, line.rstrip("\r\n").split("\t")
        return
    header = dict(file.head).get(table.header_line, "")
    reader = row_reader(lines, table.delimiter, is_spaced=f"{table.delimiter} " in header)
    number = table.header_line + 1
    try:
        for row in reader:
            yield number, row
            number = table.header_line + reader.line_num + 1  # a row may take several lines
    except CsvError as error:
        raise file.error(number, f"invalid CSV: {error}. Check the row's quotes.") from None


def is_data(row: Sequence[Cell], number: int, table: Table) -> bool:
    """Whether the row is below the header, and is neither blank nor the header again."""
    if number <= table.header_line or row == table.columns:
        return False
    return not is_blank("".join(map(str, row)))


class RowRecords:
    """Makes records of a table's rows, in which every cell has a key of its own."""

    def __init__(self, table: Table, file: InputFile) -> None:
        self.table = table
        self.file = file
        self.keys = distinct_keys(table.columns)
        self._unnamed_keys = []
        for key, column in zip(self.keys, table.columns, strict=True):
            if not column.strip():
                self._unnamed_keys.append(key)

    def record(self, row: Sequence[Cell], number: int) -> dict[str, Any]:
        """Returns the cells by their keys, less any empty one in a column with no name."""
        width = len(self.keys)
        if len(row) < width:
            row = [*row, *[""] * (width - len(row))]
        elif len(row) > width and "".join(map(str, row[width:])).strip():
            raise self.file.error(
                number,
                f"{len(row)} cells in a table of {width} columns. "
                f"Put quotes around a cell that contains {self.table.delimiter!r}.",
            )
        record = dict(zip(self.keys, row, strict=False))
        for key in self._unnamed_keys:
            if record[key] == "":
                del record[key]
        return record


def distinct_keys(columns: Sequence[str]) -> list[str]:
    """Returns a key for each column, so that none is lost under another's name or for lack of one.

    The first may stay empty, as pandas leaves the name of its index.
    """
    keys: dict[str, None] = {}  # an ordered set
    for index, column in enumerate(columns):
        name = column if column.strip() or index == 0 else f"column {index + 1}"
        keys[names.unused(name, keys)] = None
    return list(keys)


def text_or_tokens(cell: str, file: InputFile, number: int) -> Any:
    """Returns the list of tokens that JSON or pandas wrote into the cell, or else the cell."""
    if not cell.lstrip().startswith(("['", '["')):
        return cell
    tokens = decoded(cell)
    if isinstance(tokens, list) and Ellipsis in tokens:
        raise file.error(number, "NumPy cut this list short. Save it with to_json instead.")
    return tokens


def _is_quoted(file: InputFile) -> bool:
    """Spreadsheets quote TSV cells. Scripts do not, and then a quotation mark is just text."""
    lines = (line for _, line in file.lines())
    try:
        for row in row_reader(lines, "\t"):
            if any("\t" in cell and "\n" in cell for cell in row):
                return False  # a quotation mark has swallowed the rows below it
    except CsvError:
        return False
    return True
