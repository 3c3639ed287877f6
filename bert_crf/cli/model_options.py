"""Options of the commands that run a trained model."""

import gc
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bert_crf.machine.precision import Precision

if TYPE_CHECKING:
    from bert_crf.tagger import Tagger

ModelOption = Annotated[str, typer.Option("--model", help="A model folder, an export or a Hub id.")]
PrecisionOption = Annotated[
    Precision, typer.Option("--precision", help="auto takes half precision where it is native.")
]
DictionaryOption = Annotated[
    list[Path] | None,
    typer.Option("--dictionary", help="Phrases and the types to force. Several add up."),
]
ForceDictionaryOption = Annotated[
    bool, typer.Option("--force-dictionary", help="Let entries break up longer, sure entities.")
]


def open_tagger(
    model: str,
    precision: Precision,
    dictionary: list[Path] | None,
    force_dictionary: bool,
    encoding: str,
    device: str | None = None,
) -> "Tagger":
    from bert_crf.tagger import Tagger

    tagger = Tagger.from_pretrained(model, device=device, precision=precision)
    if dictionary:
        tagger.use_dictionary(dictionary, force=force_dictionary, encoding=encoding)
    gc.freeze()  # or every few thousand results would start a scan of all that was imported
    return tagger
