"""The commands that train."""

from pathlib import Path
from typing import Annotated

import typer

Config = Annotated[Path | None, typer.Option(help="A YAML file; see configs/.")]
Overrides = Annotated[
    list[str] | None,
    typer.Argument(metavar="[KEY=VALUE]...", help="Settings, such as train.epochs=3."),
]


def train(overrides: Overrides = None, config: Config = None) -> None:
    """Train a tagger. The same command resumes a run that was stopped."""
    from bert_crf.training.config import TrainConfig
    from bert_crf.training.settings import load_config

    settings = load_config(TrainConfig, config, overrides or ())  # before torch's slow import

    from bert_crf.training import tagging

    tagging.train(settings)


def pretrain(overrides: Overrides = None, config: Config = None) -> None:
    """Train BERT's masked-token and next-sentence objectives on plain text."""
    from bert_crf.training import pretraining

    pretraining.pretrain(config, *overrides or ())


def distill(overrides: Overrides = None, config: Config = None) -> None:
    """Train a smaller, faster tagger from a trained one."""
    from bert_crf.training import distilling

    distilling.distill(config, *overrides or ())
