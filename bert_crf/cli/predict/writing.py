"""Writes what ``predict`` found, in the format that was asked for."""

import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Literal, TextIO, get_args

from bert_crf.cli.suffixes import format_named_by
from bert_crf.core.errors import UserError
from bert_crf.corpus import OutputFormat, Record, open_output, write
from bert_crf.corpus.inputs import Inputs
from bert_crf.corpus.parsing.names import unused
from bert_crf.corpus.results.csv_files import write_csv
from bert_crf.corpus.results.table import Result, ResultTable
from bert_crf.pages.places import PLACE_FIELD

To = Literal["jsonl", "csv", "tsv", "xlsx", "conll", "doccano", "label-studio", "html", "colour"]
TABLES = ("csv", "tsv", "xlsx")


def choose_format(to: To | None, output: Path | None) -> To:
    """``--to`` decides, or else the output's name, or else whether this is a terminal."""
    if to == "xlsx" and not output:
        raise UserError("A workbook needs a file. Add -o results.xlsx.")
    if to:
        return to
    if output:
        return format_named_by(output, get_args(To))
    return "colour" if sys.stdout.isatty() else "jsonl"


def write_table(
    chunks: Iterable[list[Result]], table: ResultTable, to: To, output: Path | None
) -> None:
    """Writes one of the ``TABLES``: the input's rows and columns, and a column for each type."""
    rows = table.rows(chain.from_iterable(chunks))
    if to == "xlsx" and output:
        from bert_crf.corpus.results.workbook import write_workbook

        write_workbook(rows, output)
    else:
        with open_output(output) as stream:
            write_csv(rows, stream, "\t" if to == "tsv" else ",")


def write_records(
    chunks: Iterable[list[Result]], inputs: Inputs, to: To, output: Path | None
) -> None:
    """Writes any format but the ``TABLES``, a text at a time."""
    with open_output(output) as stream:
        results = _flushing(chunks, stream)
        if to == "html":
            from bert_crf.pages.html import write_html

            write_html(_for_a_page(results), stream)
        elif to == "colour":
            from bert_crf.cli.predict.colour import write_in_colour

            write_in_colour(_for_a_terminal(results, inputs, stream), stream)
        else:
            write(_for_a_file(results, inputs), OutputFormat(to), stream)


def _flushing(chunks: Iterable[list[Result]], stream: TextIO) -> Iterator[Result]:
    """The results one by one. The stream is flushed after each chunk, for a waiting reader."""
    for chunk in chunks:
        yield from chunk
        stream.flush()


def _for_a_file(results: Iterable[Result], inputs: Inputs) -> Iterator[Record]:
    """Records with their own fields. Those that say where each came from go first, if any."""
    for text, entities in results:
        fields = text.other_fields()
        place = inputs.place_of(text)
        if place:
            place_fields = {unused(name, fields): value for name, value in place.items()}
            fields = place_fields | fields
        yield Record(text.text, entities, fields)


def _for_a_page(results: Iterable[Result]) -> Iterator[Record]:
    """Records with their places. Texts that share a line, as in a JSON array, are numbered too."""
    previous_line, number = None, 0
    for text, entities in results:
        line = f"{text.file}:{text.line}"
        number = number + 1 if line == previous_line else 1
        previous_line = line
        place = line if number == 1 else f"{line}, text {number}"
        yield Record(text.text, entities, text.other_fields() | {PLACE_FIELD: place})


def _for_a_terminal(results: Iterable[Result], inputs: Inputs, stream: TextIO) -> Iterator[Record]:
    """Records without fields. With several files, it first writes each place, as grep does."""
    from bert_crf.cli.predict.colour import harmless

    for text, entities in results:
        if inputs.are_several:
            place = ":".join(map(str, inputs.place_of(text).values()))
            stream.write(f"{harmless(place)}: ")
        yield Record(text.text, entities)
