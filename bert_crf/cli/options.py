"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from bert_crf.corpus import Format, Offsets

FormatOption = Annotated[
    Format | None,
    typer.Option("--format", help="The input's format, where its content leaves a doubt."),
]
EncodingOption = Annotated[
    str, typer.Option("--encoding", help="The input's encoding, such as gb18030 for GBK.")
]
OffsetsOption = Annotated[
    Offsets | None,
    typer.Option("--offsets", help="How the input counts offsets, if it quotes no entities."),
]
SplitOption = Annotated[
    str | None,
    typer.Option("--split", "--sheet", help="A dataset's split, or a workbook's sheet."),
]
TextColumnOption = Annotated[
    str | None,
    typer.Option("--text-column", help="The column or field of the text, if several could be."),
]
OutputOption = Annotated[
    Path | None,
    typer.Option("--output", "-o", help="Write to this file instead of standard output."),
]
