"""Reads texts to tag, each with its place and all else that its line, row or record holds."""

from collections.abc import Iterator
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple

from bert_crf.core.spans import MAX_TEXT_LENGTH
from bert_crf.corpus.formats import label_studio
from bert_crf.corpus.formats.brat import documents, text_of
from bert_crf.corpus.formats.table_rows import (
    RowRecords,
    distinct_keys,
    is_data,
    table_rows,
    text_or_tokens,
)
from bert_crf.corpus.formats.text_tables import find_text_table
from bert_crf.corpus.notes import Notes
from bert_crf.corpus.options import DEFAULT_OPTIONS, Format, ReadOptions
from bert_crf.corpus.parsing import workbooks
from bert_crf.corpus.parsing.cleaning import check_text
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.names import Fields
from bert_crf.corpus.parsing.text_fields import (
    fields_beside_text,
    find_text,
    is_tokens,
    refuse_rival_texts,
)
from bert_crf.corpus.parsing.words import join_tokens
from bert_crf.corpus.reading import EXAMPLE_READERS, RECORD_READERS
from bert_crf.corpus.record import Record

FORMAT_OF_SUFFIX = {".jsonl": Format.JSONL, ".csv": Format.CSV, ".tsv": Format.CSV}
FORMAT_OF_SUFFIX |= dict.fromkeys(workbooks.SUFFIXES, Format.CSV)


class Role(Enum):
    TEXT = auto()
    HEADER = auto()
    FILLER = auto()  # a table's title or empty row, which only a result table keeps


class InputText(NamedTuple):
    """A text to tag, or a row of a table that holds none, and where it was read."""

    text: str
    file: str
    line: int
    record: Fields | None = None  # as it was read; a plain line has none
    key: str = "text"  # of the text in the record
    role: Role = Role.TEXT
    is_csv: bool = False  # so its numbers are strings

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"

    def other_fields(self) -> dict[str, Any]:
        """Returns the record without its text."""
        return {} if self.record is None else fields_beside_text(self.record, self.key)


def read_texts(path: Path | None, options: ReadOptions = DEFAULT_OPTIONS) -> Iterator[Record]:
    """Reads texts to tag, lazily, from a file or from standard input. Labels are left out."""
    for input_text in texts_in(open_input(path, options)):
        if input_text.role is Role.TEXT:
            yield Record(input_text.text, (), input_text.other_fields())


def open_input(path: Path | None, options: ReadOptions) -> InputFile:
    """Returns the file or, for None, standard input."""
    return InputFile(path or Path("<stdin>"), options, Notes(), is_standard_input=path is None)


def texts_in(file: InputFile) -> Iterator[InputText]:
    """Each line is a text, unless a format is given or the file's suffix names one."""
    file_format = file.options.format or FORMAT_OF_SUFFIX.get(file.path.suffix.lower())
    for input_text in _unchecked_texts(file, file_format):
        check_text(input_text.text, file.place(input_text.line))
        yield input_text


def whole_text(file: InputFile) -> InputText:
    """Returns the file as one text, with its line ends as they are."""
    if file.is_workbook:
        raise file.error(1, "a workbook is not one text. Tag it without --documents.")
    lines = []
    length = 0
    for _, line in file.stream(newline=""):
        lines.append(line)
        length += len(line)
        if length > MAX_TEXT_LENGTH:
            break  # enough to be refused
    text = "".join(lines)
    check_text(text, file.place(1))
    return InputText(text, file.name, 1)


def _unchecked_texts(file: InputFile, file_format: Format | None) -> Iterator[InputText]:
    if file_format is None:
        for number, line in file.plain_lines():
            yield InputText(line, file.name, number)
    elif file_format == Format.CSV:
        yield from _from_table(file)
    elif file_format == Format.BRAT:  # whose reader would skip the unlabelled documents
        for document in documents(file):
            yield InputText(text_of(document), document.name, 1)
    elif file_format in RECORD_READERS:
        for number, record in RECORD_READERS[file_format](file):
            yield _from_record(record, file, number)
    else:
        for example in EXAMPLE_READERS[file_format](file):
            yield InputText(example.text, file.name, example.line)


def _from_record(record: Fields, file: InputFile, line: int) -> InputText:
    if label_studio.is_task(record):
        record = label_studio.task_fields(record, file.options.text_column)
    text_key, text = find_text(record, file, line)
    refuse_rival_texts(record, text_key, file, line)
    return InputText(text, file.name, line, record, text_key)


def _from_table(file: InputFile) -> Iterator[InputText]:
    """Yields every row of a table, its titles and header included."""
    if not file.head:
        return
    table, text_index = find_text_table(file)
    records = RowRecords(table, file)
    text_key = records.keys[text_index]
    is_csv = not file.is_workbook
    for number, row in table_rows(file, table):
        if is_data(row, number, table):
            record = records.record(row, number)
            text = _text_in(record.get(text_key, ""), file, number)
            yield InputText(text, file.name, number, record, text_key, Role.TEXT, is_csv)
        else:
            more_columns = [""] * (len(row) - len(records.keys))  # a title may be wider
            record = dict(zip(distinct_keys(records.keys + more_columns), row, strict=False))
            role = Role.HEADER if number == table.header_line else Role.FILLER
            yield InputText("", file.name, number, record, text_key, role)


def _text_in(cell: workbooks.Cell, file: InputFile, number: int) -> str:
    """Returns the cell as a string or, if it holds a list of tokens, the text that they spell."""
    text = workbooks.as_text(cell)
    tokens = text_or_tokens(text, file, number)
    return join_tokens(tokens) if is_tokens(tokens) else text
