"""The two ways in: labelled examples, and texts to tag."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from bert_crf.core.errors import Option, UserError
from bert_crf.core.spans import Example
from bert_crf.corpus.detection import detect_format, resolve_folder
from bert_crf.corpus.formats.brat import read_brat
from bert_crf.corpus.formats.columns import read_columns
from bert_crf.corpus.formats.hub import dataset_records, is_hub_id, load_dataset
from bert_crf.corpus.formats.parallel import read_parallel
from bert_crf.corpus.formats.records import Fields, read_records, text_and_fields
from bert_crf.corpus.formats.slash import read_slashed
from bert_crf.corpus.formats.tables import table_records
from bert_crf.corpus.notes import Notes
from bert_crf.corpus.options import Format, ReadOptions
from bert_crf.corpus.parsing.cleaning import check_text, cleaned
from bert_crf.corpus.parsing.json_values import json_records
from bert_crf.corpus.parsing.source import Source
from bert_crf.corpus.writers import Record

if TYPE_CHECKING:
    from datasets import Dataset

_DEFAULTS = ReadOptions()
_EXAMPLE_READERS = {
    Format.CONLL: read_columns,
    Format.SLASH: read_slashed,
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
    if isinstance(source, str | os.PathLike):
        file, family = _identify(source, options, tally)
        examples = _examples(file, family or detect_format(file))
    else:
        file = Source(Path("dataset"), options, tally)
        examples = read_records(dataset_records(source, file), file)
    is_unlabelled = True
    for example in cleaned(examples, options.rename, tally):
        is_unlabelled = False
        yield example
    if is_unlabelled:
        raise UnlabelledError(
            f"{file.name}:1: found no labels. If there are some, name the format with ",
            Option("format"),
            ', and call a field of spans "entities" or a field of tags "tags".',
        )
    if notes is None:
        tally.log()


def read_texts(path: Path | None, options: ReadOptions = _DEFAULTS) -> Iterator[Record]:
    """Read texts to tag, lazily, from a file or from standard input. Labels are left out.

    Each line is a text, unless the file is named ``.jsonl`` or a format is given.
    """
    source = Source(path or Path("<stdin>"), options, Notes(), is_standard_input=path is None)
    family = options.format or (Format.JSONL if source.path.suffix.lower() == ".jsonl" else None)
    texts: Iterator[tuple[int, str, Fields]]
    if family is None:
        texts = ((number, line.removesuffix("\n"), {}) for number, line in source.stream())
    elif family in _RECORD_READERS:
        records = _RECORD_READERS[family](source)
        texts = ((line, *text_and_fields(record, source, line)) for line, record in records)
    else:
        texts = ((example.line, example.text, {}) for example in _examples(source, family))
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


def _examples(source: Source, family: Format | None) -> Iterator[Example]:
    if family is None:
        return iter(())
    if family in _RECORD_READERS:
        return read_records(_RECORD_READERS[family](source), source)
    return _EXAMPLE_READERS[family](source)
