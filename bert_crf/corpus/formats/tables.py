"""Tables with a sentence on each row: a text column and a column of tags or spans."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from bert_crf.core.errors import UserError
from bert_crf.corpus.formats.table_finding import Table, delimiters_of, find_table
from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.cells import CsvError, cells_of, row_reader
from bert_crf.corpus.parsing.input_file import InputFile, is_fence
from bert_crf.corpus.parsing.literals import decoded
from bert_crf.corpus.parsing.text_fields import ask_for_text
from bert_crf.corpus.parsing.workbooks import Cell, as_text, rows_of


def table_records(source: InputFile) -> Iterator[tuple[int, dict[str, Any]]]:
    """The rows below the header. A workbook's cells are strings too, as in a CSV file."""
    if not source.head:
        raise source.error(1, "the file is empty.")
    source.is_table = True
    table = find_table(source)
    if table is None:
        first_line = source.head[0][1]
        columns = max((cells_of(first_line, mark) for mark in delimiters_of(source)), key=len)
        raise ask_for_column("no text", columns, source)
    check_table(table, source)
    if source.head[0][0] < table.header_line:
        source.note(source.head[0][0], "titles above a header, skipped")
    texts = names.matching(table.columns, names.TEXT)
    for number, row in table_rows(source, table):
        if number <= table.header_line or is_filler(row, table):
            continue
        check_width(row, table, source, number)
        row += [""] * (len(table.columns) - len(row))
        cells = dict(zip(table.columns, map(as_text, row), strict=False))
        yield number, cells | {name: text_or_tokens(cells[name], source, number) for name in texts}


def ask_for_column(problem: str, columns: Sequence[str], source: InputFile) -> UserError:
    return ask_for_text(f"{problem} among the columns", columns, source, source.head[0][0])


def check_table(table: Table, source: InputFile) -> None:
    text_column, columns = source.options.text_column, table.columns
    if text_column and not names.matching(columns, (text_column,)):
        raise ask_for_column(f"no text called {text_column!r}", columns, source)
    if table.has_tag_lists and not text_column and not names.is_header(columns):
        raise source.error(1, 'cannot tell the columns apart. Head them "text" and "tags".')
    for name in names.matching(columns, (text_column or "text", *names.TEXT, *names.LABELS)):
        if columns.count(name) > 1:
            raise source.error(table.header_line, f"two columns are called {name!r}. Rename one.")


def is_filler(row: Sequence[Cell], table: Table) -> bool:
    """Whether the row is empty, a code fence, or the header again."""
    content = "".join(map(str, row))
    return not content.strip() or row == table.columns or is_fence(content)


def check_width(row: Sequence[Cell], table: Table, source: InputFile, number: int) -> None:
    if "".join(map(str, row[len(table.columns) :])).strip():
        raise source.error(
            number,
            f"{len(row)} cells in a table of {len(table.columns)} columns. "
            f"Put quotes around a cell that contains {table.delimiter!r}.",
        )


def table_rows(source: InputFile, table: Table) -> Iterator[tuple[int, list[Any]]]:
    """Every row with its line, from the top of the file."""
    if source.is_workbook:
        yield from enumerate(rows_of(source.sheet), 1)
        return
    lines = (line for _, line in source.lines(keep_ends=True))
    for number, line in enumerate(islice(lines, table.header_line), 1):
        yield number, cells_of(line.rstrip("\r\n"), table.delimiter)  # a title's quotes may be odd
    if table.delimiter == "\t" and not _is_quoted(source):
        for number, line in enumerate(lines, table.header_line + 1):
            yield number, line.rstrip("\r\n").split("\t")
        return
    header = dict(source.head).get(table.header_line, "")
    reader = row_reader(lines, table.delimiter, is_spaced=f"{table.delimiter} " in header)
    number = table.header_line + 1
    try:
        for row in reader:
            yield number, row
            number = table.header_line + reader.line_num + 1
    except CsvError as error:
        raise source.error(number, f"invalid CSV: {error}. Check the row's quotes.") from None


def _is_quoted(source: InputFile) -> bool:
    """Spreadsheets quote TSV cells. Scripts do not, and then a quotation mark is just text."""
    raw = (line for _, line in source.lines())
    try:
        rows = row_reader(raw, "\t")
        return not any("\t" in cell and "\n" in cell for row in rows for cell in row)
    except CsvError:
        return False


def text_or_tokens(cell: str, source: InputFile, number: int) -> Any:
    """A list of tokens as JSON or pandas writes it, or else the cell itself."""
    if not cell.lstrip().startswith(("['", '["')):
        return cell
    tokens = decoded(cell)
    if isinstance(tokens, list) and ... in tokens:
        raise source.error(number, "NumPy cut this list short. Save it with to_json instead.")
    return tokens
