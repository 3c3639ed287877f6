"""CSV and TSV files with a sentence on each row: a text column and a column of tags or spans."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.cells import CsvError, cells_of, row_reader
from bert_crf.corpus.parsing.literals import decoded
from bert_crf.corpus.parsing.source import Line, Source, is_fence
from bert_crf.corpus.parsing.tags import parse_tag, split_tags
from bert_crf.corpus.parsing.text_fields import ask_for_text

DELIMITERS = "\t,;|"
_NUMERALS = "0123456789.- "


class Table(NamedTuple):
    delimiter: str
    columns: list[str]
    header_line: int  # 0 if the file has no header
    has_tag_lists: bool


def find_table(head: Sequence[Line], text_column: str | None = None) -> Table | None:
    """By its header, or else by a column that holds several tags to a cell."""
    tables = filter(None, (_table(head[:50], mark, text_column) for mark in DELIMITERS))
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


def table_records(source: Source) -> Iterator[tuple[int, dict[str, Any]]]:
    text_column, source.is_table = source.options.text_column, True
    table = find_table(source.head, text_column) if source.head else None
    if table is None and source.head:
        number, first_line = source.head[0]
        columns = max((cells_of(first_line, mark) for mark in DELIMITERS), key=len)
        raise ask_for_text("no text among the columns", columns, source, number)
    is_named = table and (text_column or names.is_header(table.columns))
    if table is None or (table.has_tag_lists and not is_named):
        raise source.error(1, 'cannot tell the columns apart. Head them "text" and "tags".')
    if source.head[0][0] < table.header_line:
        source.note(source.head[0][0], "titles above a header, skipped")
    columns = table.columns
    for name in names.matching(columns, (text_column or "text", *names.TEXT, *names.LABELS)):
        if columns.count(name) > 1:
            raise source.error(table.header_line, f"two columns are called {name!r}. Rename one.")
    texts = names.matching(columns, names.TEXT)
    for number, row in _rows(source, table):
        if not "".join(row).strip() or row == columns or is_fence("".join(row)):
            continue
        if "".join(row[len(columns) :]).strip():
            raise source.error(
                number,
                f"{len(row)} cells in a table of {len(columns)} columns. "
                f"Put quotes around a cell that contains {table.delimiter!r}.",
            )
        cells = dict(zip(columns, row + [""] * (len(columns) - len(row)), strict=False))
        tokens = {name: _text_or_tokens(cells[name]) for name in texts}
        if any(isinstance(value, list) and ... in value for value in tokens.values()):
            raise source.error(number, "NumPy cut this list short. Save it with to_json instead.")
        yield number, cells | tokens


def _rows(source: Source, table: Table) -> Iterator[tuple[int, list[str]]]:
    lines = (line for _, line in islice(source.lines(keep_ends=True), table.header_line, None))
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


def _is_quoted(source: Source) -> bool:
    """Spreadsheets quote TSV cells. Scripts do not, and then a quotation mark is just text."""
    raw = (line for _, line in source.lines())
    try:
        rows = row_reader(raw, "\t")
        return not any("\t" in cell and "\n" in cell for row in rows for cell in row)
    except CsvError:
        return False


def _text_or_tokens(cell: str) -> Any:
    """A list of tokens as JSON or pandas writes it, or else the cell itself."""
    return decoded(cell) if cell.lstrip().startswith(("['", '["')) else cell
