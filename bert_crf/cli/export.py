"""``bert-crf export``"""

from pathlib import Path
from typing import Annotated

import typer


def export(
    model: Annotated[str, typer.Option(help="A trained model's folder, or a Hub id.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A new or empty folder.")],
    int8: Annotated[
        bool, typer.Option("--int8", help="Quantise: a quarter of the size, and faster.")
    ] = False,
) -> None:
    """Write a model as ONNX, to tag on a CPU without PyTorch or from another language."""
    from bert_crf.onnx import export as exporting

    exporting.export(model, output, int8=int8)
