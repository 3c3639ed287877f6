"""Labelled tables: a column of texts, beside a column of tags or spans or those of one entity."""

from collections.abc import Iterator, Sequence
from typing import Any

from bert_crf.core.errors import UserError
from bert_crf.corpus.formats.table_finding import Table, delimiters_of, find_table
from bert_crf.corpus.formats.table_rows import RowRecords, is_data, table_rows, text_or_tokens
from bert_crf.corpus.notes import TITLES
from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.cells import cells_of
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.text_fields import ask_for_text
from bert_crf.corpus.parsing.workbooks import as_text

_NUMBERING = "0123456789._- "


def table_records(file: InputFile) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yields the rows below the header. A workbook's cells become strings, as in a CSV file."""
    file.is_table = True
    table = _labelled_table(file)
    if file.first_line_number < table.header_line:
        file.note(file.first_line_number, TITLES)
    records = RowRecords(table, file)
    text_keys = names.matching(records.keys, _text_names(file))
    for number, row in table_rows(file, table):
        if not is_data(row, number, table):
            continue
        record = records.record([as_text(cell) for cell in row], number)
        for key in text_keys:
            record[key] = text_or_tokens(record.get(key, ""), file, number)
        yield number, record


def check_table(table: Table, file: InputFile) -> None:
    """Raises if the table leaves a doubt about which column holds the text or the labels."""
    text_column = file.options.text_column
    if text_column and not names.matching(table.columns, (text_column,)):
        raise _ask_for_column(f"no text called {text_column!r}", table.columns, file)
    if table.has_tag_lists and not text_column and not names.is_header(table.columns):
        raise file.error(1, 'cannot tell the columns apart. Head them "text" and "tags".')
    _refuse_repeated(_text_names(file) + names.LABELS, table, file)


def _labelled_table(file: InputFile) -> Table:
    if not file.head:
        raise file.error(1, "the file is empty.")
    table = find_table(file)
    if table is None:
        _, first_line = file.head[0]
        splittings = [cells_of(first_line, delimiter) for delimiter in delimiters_of(file)]
        raise _ask_for_column("no text", max(splittings, key=len), file)
    _refuse_several_entities_a_row(table, file)
    check_table(table, file)
    return table


def _refuse_several_entities_a_row(table: Table, file: InputFile) -> None:
    """Under ``text,entity,type,entity2,type2``, only a row's first entity would be read."""
    columns = table.columns
    entities = names.matching(columns, names.ENTITY) or names.matching(columns, names.START)
    if not entities or not names.matching(columns, names.TYPE):
        return
    unnumbered = [column.rstrip(_NUMBERING) for column in columns]
    if unnumbered.count(entities[0]) > 1:
        problem = f"several columns are called {entities[0]!r}"
        raise file.error(table.header_line, f"{problem}. Give each entity a row of its own.")
    _refuse_repeated(names.ENTITY_FIELDS, table, file)


def _text_names(file: InputFile) -> tuple[str, ...]:
    """Returns the chosen name of the text, if any, and the usual ones."""
    return names.of_text(file.options.text_column) + names.TEXT


def _refuse_repeated(wanted: tuple[str, ...], table: Table, file: InputFile) -> None:
    for name in names.matching(table.columns, wanted):
        if table.columns.count(name) > 1:
            raise file.error(table.header_line, f"two columns are called {name!r}. Rename one.")


def _ask_for_column(problem: str, columns: Sequence[str], file: InputFile) -> UserError:
    return ask_for_text(f"{problem} among the columns", columns, file, file.first_line_number)
