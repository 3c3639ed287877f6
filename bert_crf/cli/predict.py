"""``bert-crf predict``"""

import logging
import os
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Literal, TextIO, get_args

import typer

from bert_crf.cli.model_options import (
    DictionaryOption,
    ForceDictionaryOption,
    ModelOption,
    PrecisionOption,
    open_tagger,
)
from bert_crf.cli.options import EncodingOption, FormatOption, OutputOption, TextColumnOption
from bert_crf.cli.suffixes import format_named_by, refuse_column_of_lines
from bert_crf.core.errors import UserError
from bert_crf.corpus import (
    OutputFormat,
    ReadOptions,
    Record,
    open_output,
    read_texts,
    write,
)
from bert_crf.machine.runtime import IS_LAUNCHED
from bert_crf.pages.places import numbered_records
from bert_crf.store.guard import note_read

To = Literal["jsonl", "conll", "doccano", "label-studio", "html", "colour"]
RECORD_SUFFIXES = {".json": "json", ".csv": "csv", ".tsv": "csv"}

logger = logging.getLogger(__name__)


def predict(
    model: ModelOption,
    files: Annotated[
        list[Path] | None, typer.Argument(help="Text, one item a line; by default standard input.")
    ] = None,
    to: Annotated[
        To | None, typer.Option(help="By default as --output is named; on a terminal, colour.")
    ] = None,
    output: OutputOption = None,
    min_score: Annotated[float, typer.Option(min=0, max=1, help="Drop less likely entities.")] = 0,
    dictionary: DictionaryOption = None,
    force_dictionary: ForceDictionaryOption = False,
    format: FormatOption = None,
    encoding: EncodingOption = "utf-8",
    text_column: TextColumnOption = None,
    precision: PrecisionOption = "auto",
) -> None:
    """Tag text, and write one result for each line, in order."""
    from bert_crf.cli.streams import as_they_arrive, shared_between_processes

    to = to or _usual_format(output)
    options = ReadOptions(format, encoding, text_column=text_column)
    files = files or [Path("-")]
    for file in files:
        refuse_column_of_lines(file, options)
        if not file.exists() and str(file) != "-":
            raise UserError(f"{file}: no such file. Check the path, or pipe the text in.")
        note_read(file)  # now, and not after the files before it have been tagged
        if not format and (kind := RECORD_SUFFIXES.get(file.suffix.lower())):
            logger.warning("%s is read as plain lines. For records, pass --format %s.", file, kind)
    device, is_shared = None, int(os.environ.get("WORLD_SIZE", 1)) > 1
    if is_shared or IS_LAUNCHED:
        from bert_crf.machine.processes import join_processes

        device = str(join_processes().device)
    tagger = open_tagger(model, precision, dictionary, force_dictionary, encoding, device)

    text_of = attrgetter("text")

    def tag_all(batches: Iterable[list[Record]]) -> Iterator[list[Record]]:
        for batch, found in tagger.predict_chunks(batches, text_of, min_score):
            yield [Record(r.text, spans, r.fields) for r, spans in zip(batch, found, strict=True)]

    def tag(batch: list[Record]) -> list[Record]:
        return next(tag_all([batch]))

    def read(path: Path | None) -> Iterator[Record]:
        texts = read_texts(path, options)
        return numbered_records(texts, str(path or "<stdin>")) if to == "html" else texts

    paths = [None if str(file) == "-" else file for file in files]
    records = chain.from_iterable(map(read, paths))
    is_live = None in paths  # reading ahead would hold back the answer to a typed line
    batches = as_they_arrive(records) if is_live else tagger.chunks(records, text_of)
    if is_shared:
        tagged = shared_between_processes(tag, batches)
    else:
        tagged = map(tag, batches) if is_live else tag_all(batches)
    if is_shared and os.environ.get("RANK") != "0":
        output = Path(os.devnull)
    with open_output(output) as stream:
        _write(_flushing(tagged, stream), to, stream)


def _usual_format(output: Path | None) -> To:
    if output:
        return format_named_by(output, get_args(To))
    return "colour" if sys.stdout.isatty() else "jsonl"


def _flushing(batches: Iterable[list[Record]], stream: TextIO) -> Iterator[Record]:
    for batch in batches:
        yield from batch
        stream.flush()


def _write(records: Iterable[Record], to: To, stream: TextIO) -> None:
    if to == "html":
        from bert_crf.pages.html import write_html

        write_html(records, stream)
    elif to == "colour":
        from bert_crf.cli.colour import write_in_colour

        write_in_colour(records, stream)
    else:
        write(records, OutputFormat(to), stream)
