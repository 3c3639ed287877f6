"""Writes what ``predict`` found, in the format that was asked for."""

import sys
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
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
    with open_output(output) as stream:
        results = _flushing(chunks, stream)
        if to == "html":
            from bert_crf.pages.html import write_html

            write_html(_for_a_page(results), stream)
        elif to == "colour":
            from bert_crf.cli.colour import write_in_colour

            write_in_colour(_for_a_terminal(results, inputs, stream), stream)
        else:
            write(_with_places(results, inputs), OutputFormat(to), stream)


def _flushing(chunks: Iterable[list[Result]], stream: TextIO) -> Iterator[Result]:
    for chunk in chunks:
        yield from chunk
        stream.flush()


def _with_places(results: Iterable[Result], inputs: Inputs) -> Iterator[Record]:
    for item, entities in results:
        fields = item.other_fields()
        if place := inputs.place_of(item):
            fields = {unused(name, fields): value for name, value in place.items()} | fields
        yield Record(item.text, entities, fields)


def _for_a_page(results: Iterable[Result]) -> Iterator[Record]:
    """A text that shares its line with the one before, as in a JSON array, is numbered too."""
    for (file, line), of_line in groupby(results, lambda result: (result[0].file, result[0].line)):
        for number, (item, entities) in enumerate(of_line, 1):
            place = f"{file}:{line}" if number == 1 else f"{file}:{line}, text {number}"
            yield Record(item.text, entities, item.other_fields() | {PLACE_FIELD: place})


def _for_a_terminal(results: Iterable[Result], inputs: Inputs, stream: TextIO) -> Iterator[Record]:
    """A terminal shows no fields, so a line starts with its place, as grep's do."""
    from bert_crf.cli.colour import CONTROL

    for item, entities in results:
        if inputs.are_several:
            place = ":".join(map(str, inputs.place_of(item).values()))
            stream.write(CONTROL.sub("\ufffd", place) + ": ")
        yield Record(item.text, entities)
