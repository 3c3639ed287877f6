"""Texts to tag, each with its place and all else that its line, row or record holds."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple

from bert_crf.core.spans import MAX_TEXT_LENGTH
from bert_crf.corpus.formats import label_studio
from bert_crf.corpus.formats.brat import documents, text_of
from bert_crf.corpus.formats.entries import Fields
from bert_crf.corpus.formats.tables import check_width, is_filler, table_rows, text_or_tokens
from bert_crf.corpus.formats.text_tables import find_text_table
from bert_crf.corpus.notes import Notes
from bert_crf.corpus.options import Format, ReadOptions
from bert_crf.corpus.parsing.cleaning import check_text
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.names import unused
from bert_crf.corpus.parsing.text_fields import find_text, is_tokens, refuse_rival_texts
from bert_crf.corpus.parsing.words import join_tokens
from bert_crf.corpus.parsing.workbooks import SUFFIXES, as_text
from bert_crf.corpus.reading import EXAMPLE_READERS, RECORD_READERS
from bert_crf.corpus.writers import Record

FORMAT_OF_SUFFIX = dict.fromkeys((".csv", ".tsv", *SUFFIXES), Format.CSV) | {".jsonl": Format.JSONL}

_DEFAULTS = ReadOptions()


class Role(Enum):
    TEXT = auto()
    HEADER = auto()
    FILLER = auto()  # a table's title or empty row, which only a result table keeps


class InputText(NamedTuple):
    text: str
    file: str
    line: int
    record: Fields | None = None  # as it was read; a plain line has none
    key: str = "text"  # of the text in the record
    role: Role = Role.TEXT
    is_csv: bool = False  # so its numbers are strings

    def other_fields(self) -> dict[str, Any]:
        """The record without its text. Another field called ``text`` becomes ``text_2``."""
        if self.record is None:
            return {}
        fields = dict(self.record)
        fields.pop(self.key, None)
        if "text" in fields:
            fields[unused("text", self.record)] = fields.pop("text")
        return fields


def read_texts(path: Path | None, options: ReadOptions = _DEFAULTS) -> Iterator[Record]:
    """Read texts to tag, lazily, from a file or from standard input. Labels are left out."""
    for item in texts_in(open_input(path, options)):
        if item.role is Role.TEXT:
            yield Record(item.text, (), item.other_fields())


def open_input(path: Path | None, options: ReadOptions) -> InputFile:
    return InputFile(path or Path("<stdin>"), options, Notes(), is_standard_input=path is None)


def texts_in(source: InputFile) -> Iterator[InputText]:
    """Each line is a text, unless a format is given or the file's suffix names one."""
    family = source.options.format or FORMAT_OF_SUFFIX.get(source.path.suffix.lower())
    name = source.name
    texts: Iterator[InputText]
    if family is None:
        texts = (InputText(line, name, number) for number, line in source.plain_lines())
    elif family == Format.CSV:
        texts = _rows(source)
    elif family == Format.BRAT:
        texts = (InputText(text_of(file), file.name, 1) for file in documents(source))
    elif family in RECORD_READERS:
        texts = (_from_record(*numbered, source) for numbered in RECORD_READERS[family](source))
    else:
        texts = (InputText(e.text, name, e.line) for e in EXAMPLE_READERS[family](source))
    for item in texts:
        check_text(item.text, f"{name}:{item.line}")
        yield item


def whole_text(source: InputFile) -> Iterator[InputText]:
    """The file as one text, with its line ends as they are."""
    if source.is_workbook:
        raise source.error(1, "a workbook is not one text. Tag it without --documents.")
    lines, length = [], 0
    for _, line in source.stream(newline=""):
        lines.append(line)
        length += len(line)
        if length > MAX_TEXT_LENGTH:
            break  # enough to be refused
    text = "".join(lines)
    check_text(text, f"{source.name}:1")
    yield InputText(text, source.name, 1)


def _from_record(line: int, record: Fields, source: InputFile) -> InputText:
    if label_studio.is_task(record):
        record = label_studio.task_fields(record)
    key, text = find_text(record, source, line)
    refuse_rival_texts(record, key, source, line)
    return InputText(text, source.name, line, record, key)


def _rows(source: InputFile) -> Iterator[InputText]:
    """Every row of a table, its titles and header included."""
    if not source.head:
        return
    table, text_index = find_text_table(source)
    keys = _distinct(table.columns)
    text_key, name, is_csv = keys[text_index], source.name, not source.is_workbook
    unnamed = [key for key, column in zip(keys, table.columns, strict=True) if not column.strip()]
    for number, row in table_rows(source, table):
        if number <= table.header_line or is_filler(row, table):
            role = Role.HEADER if number == table.header_line else Role.FILLER
            wider = _distinct([*keys, *[""] * (len(row) - len(keys))])  # as a title may be
            yield InputText("", name, number, dict(zip(wider, row, strict=False)), text_key, role)
            continue
        if len(row) != len(keys):
            check_width(row, table, source, number)
            row += [""] * (len(keys) - len(row))
        record = dict(zip(keys, row, strict=False))
        for key in unnamed:
            if record[key] == "":
                del record[key]
        text = _joined(as_text(row[text_index]), source, number)
        yield InputText(text, name, number, record, text_key, Role.TEXT, is_csv)


def _distinct(columns: Sequence[str]) -> list[str]:
    """A key for each column, so that none is lost under another's name or for lack of one."""
    keys: dict[str, None] = {}
    for index, column in enumerate(columns):
        name = column if column.strip() or index == 0 else f"column {index + 1}"
        keys[unused(name, keys)] = None
    return list(keys)


def _joined(cell: str, source: InputFile, number: int) -> str:
    tokens = text_or_tokens(cell, source, number)
    return join_tokens(tokens)[0] if is_tokens(tokens) else cell
