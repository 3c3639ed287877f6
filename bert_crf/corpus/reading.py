"""Reads labelled data of any format: as examples, or as records to rewrite."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bert_crf.core.errors import Option, UserError
from bert_crf.core.spans import Example, Span
from bert_crf.corpus.detection import detect_format, resolve_folder
from bert_crf.corpus.formats.brat import read_brat
from bert_crf.corpus.formats.columns import read_columns
from bert_crf.corpus.formats.hub import dataset_records, is_hub_id, load_records
from bert_crf.corpus.formats.in_memory import Records, is_dataset
from bert_crf.corpus.formats.inline import read_inline
from bert_crf.corpus.formats.json_files import json_records
from bert_crf.corpus.formats.parallel import read_parallel
from bert_crf.corpus.formats.record_parser import ParsedRecord
from bert_crf.corpus.formats.records import parse_records
from bert_crf.corpus.formats.slash import read_slashed
from bert_crf.corpus.formats.tables import table_records
from bert_crf.corpus.notes import Notes
from bert_crf.corpus.options import DEFAULT_OPTIONS, FOLDER_FORMATS, Format, ReadOptions
from bert_crf.corpus.parsing.cleaning import Cleaner, check_text, cleaned
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.names import NumberedRecord
from bert_crf.corpus.parsing.signs import refuse_unread_lines
from bert_crf.corpus.parsing.tags import refuse_begins_only
from bert_crf.corpus.record import Record

if TYPE_CHECKING:
    from datasets import Dataset

    type Labelled = str | os.PathLike[str] | Dataset | Records | Iterable[Mapping[str, Any]]

# Every format has one reader, of one of two kinds. These know where its labels are:
EXAMPLE_READERS: dict[Format, Callable[[InputFile], Iterator[Example]]] = {
    Format.CONLL: read_columns,
    Format.SLASH: read_slashed,
    Format.INLINE: read_inline,
    Format.PARALLEL: read_parallel,
    Format.BRAT: read_brat,
}
# These yield records of named fields, among which parse_records finds the text and the labels:
RECORD_READERS: dict[Format, Callable[[InputFile], Iterator[NumberedRecord]]] = {
    Format.JSON: json_records,
    Format.JSONL: json_records,
    Format.DOCCANO: json_records,
    Format.LABEL_STUDIO: json_records,
    Format.CSV: table_records,
    Format.DATASETS: load_records,
}


class UnlabelledError(UserError):
    """The source has text, but no labels."""


def read_examples(
    source: "Labelled",
    options: ReadOptions = DEFAULT_OPTIONS,
    notes: Notes | None = None,
) -> Iterator[Example]:
    """Reads a file, a folder, a Hub dataset, a ``datasets.Dataset`` or records, lazily.

    Repairs and skipped records are counted in ``notes``, or logged at the end if there is none.
    """
    tally = Notes() if notes is None else notes
    records = _parsed_records(source, options, tally)
    examples = (record.example for record in records if record.is_labelled)
    yield from cleaned(examples, options.rename, tally)
    if notes is None:
        tally.log()


def read_whole(source: str, options: ReadOptions, notes: Notes) -> Iterator[Record]:
    """Reads a source in order to rewrite it: with its unlabelled records, and its spans' ids."""
    cleaner = Cleaner(options.rename, notes)
    for parsed in _parsed_records(source, options, notes):
        example = parsed.example
        spans: list[Span] = []
        span_ids = []
        if parsed.span_ids:  # relations point to these, so repeats stay
            check_text(example.text, example.place)
            for span, span_id in zip(example.spans, parsed.span_ids, strict=True):
                tidy = cleaner.clean_span(span, example)
                if tidy:
                    spans.append(tidy)
                    span_ids.append(span_id)
        else:
            spans += cleaner.clean(example).spans
        yield Record(example.text, spans, example.fields, span_ids, parsed.is_labelled, parsed.task)


def _parsed_records(
    source: "Labelled", options: ReadOptions, notes: Notes
) -> Iterator[ParsedRecord]:
    """Yields all of the source's records, and raises at the end if none was labelled."""
    if isinstance(source, str | os.PathLike):
        path, file_format = _resolve(source, options.format)
        file = InputFile(path, options, notes)
        records = _read_file(file, file_format or detect_format(file))
    elif is_dataset(source):
        file = InputFile(Path("dataset"), options, notes)
        records = parse_records(dataset_records(source, file), file)
    else:
        in_memory = source if isinstance(source, Records) else Records(source)
        file = InputFile(Path("records"), options, notes)
        records = parse_records(enumerate(in_memory.rows, 1), file)

    has_labels = False
    for record in records:
        has_labels = has_labels or record.is_labelled
        yield record
    refuse_begins_only(file)
    if not has_labels:
        raise UnlabelledError(
            f"{file.place(1)}: found no labels. If there are some, name the format with ",
            Option("format"),
            ', and call a field of spans "entities" or a field of tags "tags".',
        )


def _resolve(name: str | os.PathLike[str], stated: Format | None) -> tuple[Path, Format | None]:
    """Returns the path to read, and its format if that is known without opening it."""
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (never raises)
    if path.is_dir() and stated not in FOLDER_FORMATS:
        return resolve_folder(path)
    if path.exists():
        return path, stated
    if stated == Format.DATASETS or (isinstance(name, str) and is_hub_id(name)):
        return path, Format.DATASETS
    raise UserError(f"{path}: no such file or folder. Check the path.")


def _read_file(file: InputFile, file_format: Format | None) -> Iterator[ParsedRecord]:
    if file_format is None:
        refuse_unread_lines(file)
    elif file_format in RECORD_READERS:
        yield from parse_records(RECORD_READERS[file_format](file), file)
    else:
        for example in EXAMPLE_READERS[file_format](file):
            yield ParsedRecord(example)
