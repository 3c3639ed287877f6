"""``bert-crf convert``"""

from typing import Annotated

import typer

from bert_crf.cli.options import (
    EncodingOption,
    FormatOption,
    OffsetsOption,
    OutputOption,
    SplitOption,
    TextColumnOption,
)
from bert_crf.cli.suffixes import format_named_by
from bert_crf.corpus import Notes, OutputFormat, ReadOptions, open_output, read_whole, write
from bert_crf.corpus.notes import REJECTED, UNLABELLED

ANNOTATION_TOOLS = (OutputFormat.DOCCANO, OutputFormat.LABEL_STUDIO)  # hold unlabelled texts too


def convert(
    file: Annotated[str, typer.Argument(help="A labelled file, a folder or a Hub dataset.")],
    to: Annotated[
        OutputFormat | None,
        typer.Option(help="By default as --output is named, or jsonl."),
    ] = None,
    output: OutputOption = None,
    format: FormatOption = None,
    encoding: EncodingOption = "utf-8",
    offsets: OffsetsOption = None,
    split: SplitOption = None,
    text_column: TextColumnOption = None,
) -> None:
    """Write labelled data in another format."""
    to = to or format_named_by(output, list(OutputFormat))
    options = ReadOptions(format, encoding, offsets, split=split, text_column=text_column)
    notes = Notes()
    records = read_whole(file, options, notes)
    if to not in ANNOTATION_TOOLS:
        records = (record for record in records if record.is_labelled)
    with open_output(output) as stream:
        write(records, to, stream, annotated=True)
    if to in ANNOTATION_TOOLS:  # nothing was skipped
        del notes.counts[UNLABELLED], notes.counts[REJECTED]
    notes.log()
