"""The commands that train. Each checks its settings before PyTorch's slow import."""

from pathlib import Path
from typing import Annotated

import typer

from bert_crf.core.errors import UserError
from bert_crf.machine.runtime import quick_imports

SOURCE_KEYS = ("data.train", "data.dev", "data.test", "data.unlabelled")


def _one_of_each_source(overrides: list[str] | None) -> list[str] | None:
    """Refuses a repeated data key: its last value would win, and drop a file without a word."""
    keys = [override.partition("=")[0] for override in overrides or ()]
    for key in SOURCE_KEYS:
        if keys.count(key) > 1:
            raise UserError(f"{key} is given twice. For several files: '{key}=[a.txt, b.txt]'")
    return overrides


Config = Annotated[Path | None, typer.Option(help="A YAML file of the same settings.")]
Overrides = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[KEY=VALUE]...",
        help="Such as data.train=my.txt output_dir=runs/my train.epochs=3.",
        callback=_one_of_each_source,
    ),
]


def train(overrides: Overrides = None, config: Config = None) -> None:
    """Train a tagger. The same command resumes a run that was stopped."""
    from bert_crf.training.config.keys import TrainConfig
    from bert_crf.training.config.settings import load_config

    settings = load_config(TrainConfig, config, overrides or ())
    with quick_imports():
        from bert_crf.training import interface
    interface.train(settings)


def pretrain(overrides: Overrides = None, config: Config = None) -> None:
    """Train BERT's masked-token and next-sentence objectives on plain text."""
    from bert_crf.training.config.keys import PretrainConfig
    from bert_crf.training.config.settings import load_config

    settings = load_config(PretrainConfig, config, overrides or ())
    with quick_imports():
        from bert_crf.training import interface
    interface.pretrain(settings)


def distill(overrides: Overrides = None, config: Config = None) -> None:
    """Train a smaller, faster tagger from a trained one, given as teacher=MODEL."""
    from bert_crf.training.config.keys import DistillConfig
    from bert_crf.training.config.settings import load_config

    settings = load_config(DistillConfig, config, overrides or ())
    with quick_imports():
        from bert_crf.training import interface
    interface.distill(settings)
