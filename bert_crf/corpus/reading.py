"""The ways in: labelled examples, and records to rewrite."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from bert_crf.core.errors import Option, UserError
from bert_crf.core.spans import Example, Span
from bert_crf.corpus.detection import detect_format, resolve_folder
from bert_crf.corpus.formats.brat import read_brat
from bert_crf.corpus.formats.columns import read_columns
from bert_crf.corpus.formats.entries import Entry, Fields
from bert_crf.corpus.formats.hub import dataset_records, is_hub_id, load_dataset
from bert_crf.corpus.formats.in_memory import Records, is_dataset
from bert_crf.corpus.formats.inline import read_inline
from bert_crf.corpus.formats.parallel import read_parallel
from bert_crf.corpus.formats.records import read_entries
from bert_crf.corpus.formats.slash import read_slashed
from bert_crf.corpus.formats.tables import table_records
from bert_crf.corpus.notes import Notes
from bert_crf.corpus.options import Format, ReadOptions
from bert_crf.corpus.parsing.cleaning import Cleaner, check_text, cleaned
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.json_values import json_records
from bert_crf.corpus.parsing.signs import refuse_unread_lines
from bert_crf.corpus.parsing.tags import refuse_begins_only
from bert_crf.corpus.writers import Record

if TYPE_CHECKING:
    from datasets import Dataset

    Labelled: TypeAlias = str | os.PathLike[str] | Dataset | Records | Iterable[Mapping[str, Any]]

_DEFAULTS = ReadOptions()
EXAMPLE_READERS = {
    Format.CONLL: read_columns,
    Format.SLASH: read_slashed,
    Format.INLINE: read_inline,
    Format.PARALLEL: read_parallel,
    Format.BRAT: read_brat,
}
RECORD_READERS: dict[Format, Callable[[InputFile], Iterator[tuple[int, Fields]]]] = {
    Format.JSON: json_records,
    Format.JSONL: json_records,
    Format.DOCCANO: json_records,
    Format.LABEL_STUDIO: json_records,
    Format.CSV: table_records,
    Format.DATASETS: lambda source: dataset_records(load_dataset(source), source),
}


class UnlabelledError(UserError):
    """The source has text, but no labels."""


def read_examples(
    source: "Labelled",
    options: ReadOptions = _DEFAULTS,
    notes: Notes | None = None,
) -> Iterator[Example]:
    """Read a file, a folder, a Hub dataset, a ``datasets.Dataset`` or records, lazily.

    Repairs and skipped records are counted in ``notes``, or logged at the end if there is none.
    """
    tally = Notes() if notes is None else notes
    examples = (entry.example for entry in _entries(source, options, tally) if entry.is_labelled)
    yield from cleaned(examples, options.rename, tally)
    if notes is None:
        tally.log()


def read_whole(source: str, options: ReadOptions, notes: Notes) -> Iterator[Record]:
    """Read a source in order to rewrite it: with its unlabelled records, and its spans' ids."""
    cleaner = Cleaner(options.rename, notes)
    for entry in _entries(source, options, notes):
        example = entry.example
        spans: list[Span] = []
        ids = []
        if entry.span_ids:  # relations point to these, so repeats stay
            check_text(example.text, example.place)
            for span, span_id in zip(example.spans, entry.span_ids, strict=True):
                if tidy := cleaner.clean_span(span, example):
                    spans.append(tidy)
                    ids.append(span_id)
        else:
            spans += cleaner.clean(example).spans
        yield Record(example.text, spans, example.fields, ids, entry.is_labelled, entry.task)


def _identify(
    name: str | os.PathLike[str], options: ReadOptions, notes: Notes
) -> tuple[InputFile, Format | None]:
    path, family = Path(os.path.expanduser(name)), options.format  # noqa: PTH111 (never raises)
    if path.is_dir():
        if family not in (Format.BRAT, Format.DATASETS):
            path, family = resolve_folder(path)
    elif not path.exists():
        if not (family == Format.DATASETS or (isinstance(name, str) and is_hub_id(name))):
            raise UserError(f"{path}: no such file or folder. Check the path.")
        family = Format.DATASETS
    return InputFile(path, options, notes), family


def _entries(source: "Labelled", options: ReadOptions, notes: Notes) -> Iterator[Entry]:
    entries: Iterable[Entry] = ()
    if isinstance(source, str | os.PathLike):
        file, family = _identify(source, options, notes)
        family = family or detect_format(file)
        if family is None:
            refuse_unread_lines(file)
        elif family in RECORD_READERS:
            entries = read_entries(RECORD_READERS[family](file), file)
        else:
            entries = map(Entry, EXAMPLE_READERS[family](file))
    elif is_dataset(source):
        file = InputFile(Path("dataset"), options, notes)
        entries = read_entries(dataset_records(source, file), file)
    else:
        records = source if isinstance(source, Records) else Records(source)
        file = InputFile(Path("records"), options, notes)
        entries = read_entries(enumerate(records.rows, 1), file)
    has_labels = False
    for entry in entries:
        has_labels = has_labels or entry.is_labelled
        yield entry
    refuse_begins_only(file)
    if not has_labels:
        raise UnlabelledError(
            f"{file.name}:1: found no labels. If there are some, name the format with ",
            Option("format"),
            ', and call a field of spans "entities" or a field of tags "tags".',
        )
