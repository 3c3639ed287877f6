"""The ways in: labelled examples, records to rewrite, and texts to tag."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from bert_crf.core.errors import Option, UserError
from bert_crf.core.spans import Example, Span
from bert_crf.corpus.detection import detect_format, resolve_folder
from bert_crf.corpus.formats.brat import documents, read_brat, text_of
from bert_crf.corpus.formats.columns import read_columns
from bert_crf.corpus.formats.entries import Entry, Fields
from bert_crf.corpus.formats.hub import dataset_records, is_hub_id, load_dataset
from bert_crf.corpus.formats.inline import read_inline
from bert_crf.corpus.formats.parallel import read_parallel
from bert_crf.corpus.formats.records import read_entries, text_and_fields
from bert_crf.corpus.formats.slash import read_slashed
from bert_crf.corpus.formats.tables import table_records
from bert_crf.corpus.notes import Notes
from bert_crf.corpus.options import Format, ReadOptions
from bert_crf.corpus.parsing.cleaning import Cleaner, check_text, cleaned
from bert_crf.corpus.parsing.json_values import json_records
from bert_crf.corpus.parsing.signs import refuse_unread_lines
from bert_crf.corpus.parsing.source import Source
from bert_crf.corpus.parsing.tags import refuse_begins_only
from bert_crf.corpus.writers import Record

if TYPE_CHECKING:
    from datasets import Dataset

_DEFAULTS = ReadOptions()
_EXAMPLE_READERS = {
    Format.CONLL: read_columns,
    Format.SLASH: read_slashed,
    Format.INLINE: read_inline,
    Format.PARALLEL: read_parallel,
    Format.BRAT: read_brat,
}
_RECORD_READERS: dict[Format, Callable[[Source], Iterator[tuple[int, Fields]]]] = {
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
    source: "str | os.PathLike[str] | Dataset",
    options: ReadOptions = _DEFAULTS,
    notes: Notes | None = None,
) -> Iterator[Example]:
    """Read a file, a folder, a Hub dataset or a ``datasets.Dataset``, lazily.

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


def read_texts(path: Path | None, options: ReadOptions = _DEFAULTS) -> Iterator[Record]:
    """Read texts to tag, lazily, from a file or from standard input. Labels are left out.

    Each line is a text, unless the file is named ``.jsonl`` or a format is given.
    """
    source = Source(path or Path("<stdin>"), options, Notes(), is_standard_input=path is None)
    family = options.format or (Format.JSONL if source.path.suffix.lower() == ".jsonl" else None)
    texts: Iterator[tuple[int, str, Fields]]
    if family is None:
        texts = ((number, line, {}) for number, line in source.plain_lines())
    elif family == Format.BRAT:
        texts = ((1, text_of(document), {}) for document in documents(source))
    elif family in _RECORD_READERS:
        records = _RECORD_READERS[family](source)
        texts = ((line, *text_and_fields(record, source, line)) for line, record in records)
    else:
        texts = ((example.line, example.text, {}) for example in _EXAMPLE_READERS[family](source))
    for line, text, fields in texts:
        check_text(text, f"{source.name}:{line}")
        yield Record(text, (), fields)


def _identify(
    name: str | os.PathLike[str], options: ReadOptions, notes: Notes
) -> tuple[Source, Format | None]:
    path, family = Path(os.path.expanduser(name)), options.format  # noqa: PTH111 (never raises)
    if path.is_dir():
        if family not in (Format.BRAT, Format.DATASETS):
            path, family = resolve_folder(path)
    elif not path.exists():
        if not (family == Format.DATASETS or (isinstance(name, str) and is_hub_id(name))):
            raise UserError(f"{path}: no such file or folder. Check the path.")
        family = Format.DATASETS
    return Source(path, options, notes), family


def _entries(
    source: "str | os.PathLike[str] | Dataset", options: ReadOptions, notes: Notes
) -> Iterator[Entry]:
    entries: Iterable[Entry] = ()
    if isinstance(source, str | os.PathLike):
        file, family = _identify(source, options, notes)
        family = family or detect_format(file)
        if family is None:
            refuse_unread_lines(file)
        elif family in _RECORD_READERS:
            entries = read_entries(_RECORD_READERS[family](file), file)
        else:
            entries = map(Entry, _EXAMPLE_READERS[family](file))
    else:
        file = Source(Path("dataset"), options, notes)
        entries = read_entries(dataset_records(source, file), file)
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
