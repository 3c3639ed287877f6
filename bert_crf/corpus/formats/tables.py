"""CSV and TSV files with a sentence on each row: a text column and a column of tags or spans."""

import ast
import csv
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from bert_crf.corpus.formats import names
from bert_crf.corpus.source import MAX_LINE_LENGTH, Line, Source
from bert_crf.corpus.tags import parse_tag, split_tags

DELIMITERS = "\t,;|"


class Table(NamedTuple):
    delimiter: str
    columns: list[str]
    header_line: int  # 0 if the file has no header
    has_tag_lists: bool


def find_table(head: Sequence[Line]) -> Table | None:
    """By its header, or else by a column that holds several tags to a cell."""
    csv.field_size_limit(MAX_LINE_LENGTH)
    found = []
    for delimiter in DELIMITERS:
        rows = [(n, next(csv.reader([line], delimiter=delimiter))) for n, line in head[:50]]
        shapes = [columns for _, row in rows if (columns := _columns_by_content(row))]
        has_tag_lists = len(shapes) * 2 >= len(rows)
        headers = [(n, row) for n, row in rows[:10] if names.is_header(row)]
        headers += [(n, row) for n, row in rows[:1] if names.matching(row, names.TEXT)]
        if headers and (names.is_header(headers[0][1]) or not has_tag_lists):
            found.append(Table(delimiter, headers[0][1], headers[0][0], has_tag_lists))
        elif has_tag_lists:
            is_headed = not any(parse_tag(t) for cell in rows[0][1] for t in split_tags(cell))
            found.append(Table(delimiter, shapes[0], rows[0][0] if is_headed else 0, True))
    return max(found, key=lambda t: (names.is_header(t.columns), len(t.columns) > 1), default=None)


def _columns_by_content(row: list[str]) -> list[str] | None:
    tags = [i for i, cell in enumerate(row) if _is_tag_list(cell)]
    texts = [i for i, cell in enumerate(row) if cell.strip() and not cell.isdigit()]
    texts = [i for i in texts if i not in tags]
    if len(tags) != 1 or len(texts) != 1:
        return None
    return [{texts[0]: "text", tags[0]: "tags"}.get(i, f"column {i + 1}") for i in range(len(row))]


def _is_tag_list(cell: str) -> bool:
    tags = [tag.strip("[]'\"") for tag in split_tags(cell[:2000])]
    return len(tags) > 1 and sum(parse_tag(tag) is not None for tag in tags) > 0.7 * len(tags)


def table_records(source: Source) -> Iterator[tuple[int, dict[str, Any]]]:
    table = find_table(source.head) if source.head else None
    if table is None:
        raise source.error(1, 'found no text column. Add a header such as "text,tags".')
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
    reader = csv.reader(lines, delimiter=table.delimiter, strict=True)
    number = table.header_line + 1
    try:
        for row in reader:
            yield number, row
            number = table.header_line + reader.line_num + 1
    except csv.Error as error:
        raise source.error(number, f"invalid CSV: {error}. Check the row's quotes.") from None


def _is_quoted(source: Source) -> bool:
    """Spreadsheets quote TSV cells. Scripts do not, and then a quotation mark is just text."""
    raw = (line for _, line in source.lines())
    try:
        rows = csv.reader(raw, delimiter="\t", strict=True)
        return not any("\t" in cell and "\n" in cell for row in rows for cell in row)
    except csv.Error:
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
