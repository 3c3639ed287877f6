"""CSV and TSV files with a sentence on each row: a text column and a column of tags or spans."""

import ast
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.cells import CsvError, cells_of, row_reader
from bert_crf.corpus.parsing.source import Line, Source
from bert_crf.corpus.parsing.tags import parse_tag, split_tags

DELIMITERS = "\t,;|"
_NUMERALS = "0123456789.- "


class Table(NamedTuple):
    delimiter: str
    columns: list[str]
    header_line: int  # 0 if the file has no header
    has_tag_lists: bool


def find_table(head: Sequence[Line]) -> Table | None:
    """By its header, or else by a column that holds several tags to a cell."""
    tables = filter(None, (_table(head[:50], delimiter) for delimiter in DELIMITERS))
    return max(tables, key=lambda t: (names.is_header(t.columns), len(t.columns) > 1), default=None)


def _table(head: Sequence[Line], delimiter: str) -> Table | None:
    rows = [(number, cells_of(line, delimiter)) for number, line in head]
    tagged = [row for _, row in rows if len(row) > 1 and any(map(_is_tag_list, row))]
    for number, row in rows[:10]:
        if names.is_header(row):
            return Table(delimiter, row, number, bool(tagged))
    number, first = rows[0]
    if len(tagged) * 2 < len(rows):
        return Table(delimiter, first, number, False) if names.matching(first, names.TEXT) else None
    if any(parse_tag(tag) for cell in first for tag in split_tags(cell)):
        number, first = 0, []  # it is data, not a header with names that we do not know
    return Table(delimiter, _columns_by_content(tagged, first), number, True)


def _columns_by_content(rows: list[list[str]], header: list[str]) -> list[str]:
    """Names for the columns. A role that two of them could fill is left open, not guessed."""
    columns = list(zip(*rows, strict=False))
    tags = [i for i, cells in enumerate(columns) if all(map(_is_tag_list, cells))]
    texts = [header.index(name) for name in names.matching(header, names.TEXT)][:1] or [
        i for i, cells in enumerate(columns) if i not in tags and "".join(cells).strip(_NUMERALS)
    ]
    roles = {found[0]: role for role, found in (("text", texts), ("tags", tags)) if len(found) == 1}
    return [roles.get(i, f"column {i + 1}") for i in range(len(columns))]


def _is_tag_list(cell: str) -> bool:
    tags = [tag.strip("[]'\"") for tag in split_tags(cell[:2000])]
    return len(tags) > 1 and sum(parse_tag(tag) is not None for tag in tags) > 0.7 * len(tags)


def table_records(source: Source) -> Iterator[tuple[int, dict[str, Any]]]:
    table = find_table(source.head) if source.head else None
    is_unclear = table and table.has_tag_lists and not names.is_header(table.columns)
    if table is None or is_unclear:
        raise source.error(1, 'cannot tell the columns apart. Head them "text" and "tags".')
    if source.head[0][0] < table.header_line:
        source.note(source.head[0][0], "titles above a header, skipped")
    columns = table.columns
    listed = names.matching(columns, names.LABELS + names.TEXT)
    for number, row in _rows(source, table):
        if not "".join(row).strip() or row == columns:
            continue
        if "".join(row[len(columns) :]).strip():
            raise source.error(
                number,
                f"{len(row)} cells in a table of {len(columns)} columns. "
                f"Put quotes around a cell that contains {table.delimiter!r}.",
            )
        cells = dict(zip(columns, row + [""] * (len(columns) - len(row)), strict=False))
        yield number, cells | {name: _cell_value(name, cells[name]) for name in listed}


def _rows(source: Source, table: Table) -> Iterator[tuple[int, list[str]]]:
    lines = (line for _, line in islice(source.lines(), table.header_line, None))
    if table.delimiter == "\t" and not _is_quoted(source):
        for number, line in enumerate(lines, table.header_line + 1):
            yield number, line.rstrip("\n").split("\t")
        return
    reader = row_reader(lines, table.delimiter)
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


def _cell_value(column: str, cell: str) -> Any:
    """A list as JSON or pandas writes it, or else the cell itself."""
    is_labels = bool(names.matching([column], names.LABELS))
    if cell.lstrip().startswith(("[", "{") if is_labels else ("['", '["')):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
                value = parse(cell.strip())
                if isinstance(value, list):
                    return [list(item) if isinstance(item, tuple) else item for item in value]
                return value
    return cell
