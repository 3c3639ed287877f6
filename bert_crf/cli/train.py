"""The commands that train. Each checks its settings before PyTorch's slow import."""

from pathlib import Path
from typing import Annotated

import typer

from bert_crf.core.runtime import quick_imports

Config = Annotated[Path | None, typer.Option(help="A YAML file; see configs/.")]
Overrides = Annotated[
    list[str] | None,
    typer.Argument(metavar="[KEY=VALUE]...", help="Settings, such as train.epochs=3."),
]


def train(overrides: Overrides = None, config: Config = None) -> None:
    """Train a tagger. The same command resumes a run that was stopped."""
    from bert_crf.training.config import TrainConfig
    from bert_crf.training.settings import load_config

    settings = load_config(TrainConfig, config, overrides or ())
    with quick_imports():
        from bert_crf.training import tagging
    tagging.train(settings)


def pretrain(overrides: Overrides = None, config: Config = None) -> None:
    """Train BERT's masked-token and next-sentence objectives on plain text."""
    from bert_crf.training.config import PretrainConfig
    from bert_crf.training.settings import load_config

    settings = load_config(PretrainConfig, config, overrides or ())
    with quick_imports():
        from bert_crf.training import pretraining
    pretraining.pretrain(settings)


def distill(overrides: Overrides = None, config: Config = None) -> None:
    """Train a smaller, faster tagger from a trained one."""
    from bert_crf.training.config import DistillConfig
    from bert_crf.training.settings import load_config

    settings = load_config(DistillConfig, config, overrides or ())
    with quick_imports():
        from bert_crf.training import distilling
    distilling.distill(settings)
