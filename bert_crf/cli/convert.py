"""``bert-crf convert``"""

from typing import Annotated

import typer

from bert_crf.cli.options import (
    EncodingOption,
    FormatOption,
    OffsetsOption,
    OutputOption,
    SplitOption,
)
from bert_crf.cli.suffixes import format_named_by
from bert_crf.corpus import OutputFormat, ReadOptions, Record, open_output, read_examples, write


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
) -> None:
    """Write labelled data in another format."""
    to = to or format_named_by(output, list(OutputFormat))
    examples = read_examples(file, ReadOptions(format, encoding, offsets, split=split))
    with open_output(output) as stream:
        write((Record(e.text, e.spans, e.fields) for e in examples), to, stream, annotated=True)
