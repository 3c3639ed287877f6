"""The three kinds of run, as functions. ``train`` is the public one."""

import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bert_crf.corpus.formats.in_memory import is_dataset, is_pandas
from bert_crf.hub.pushing import check_access, push
from bert_crf.training.config.keys import DistillConfig, PretrainConfig, TrainConfig
from bert_crf.training.config.settings import ConfigLike, load_config
from bert_crf.training.engine.run import run
from bert_crf.training.engine.task import Metrics
from bert_crf.training.tasks import distilling, preparing, preparing_passages, pretraining
from bert_crf.training.tasks.preparing import TaggingData
from bert_crf.training.tasks.self_training import SelfTraining
from bert_crf.training.tasks.tagging import Tagging

logger = logging.getLogger(__name__)


def train(config: Any = None, *overrides: str, output_dir: str | Path | None = None) -> Metrics:
    """Train a tagger, save it in ``output_dir``, and return its dev and test scores.

    ``config`` is a YAML file, a mapping of the same settings, or just the training data: a list of
    dicts, a DataFrame or a ``datasets.Dataset``. ``overrides`` are ``key=value`` words, as on the
    command line.

    >>> records = [{"text": "小周在杭州", "entities": {"PER": ["小周"], "LOC": ["杭州"]}}, ...]
    >>> train(records, "train.epochs=3", output_dir="runs/my")["dev"]["f1"]
    0.93
    """
    if isinstance(config, list | tuple) or is_pandas(config) or is_dataset(config):
        config = {"data": {"train": config}}
    settings = load_config(TrainConfig, config, overrides)
    if output_dir is not None:
        settings = settings.model_copy(update={"output_dir": Path(output_dir).expanduser()})
    task = SelfTraining if settings.data.unlabelled else Tagging
    return _run_and_push(settings, preparing.prepare, task)


def distill(config: ConfigLike = None, *overrides: str) -> Metrics:
    """Train a smaller tagger from the model that ``teacher`` names."""
    settings = load_config(DistillConfig, config, overrides)
    return _run_and_push(settings, distilling.prepare, distilling.Distilling)


def pretrain(config: ConfigLike = None, *overrides: str) -> Metrics:
    """Train BERT's own objectives on plain text."""
    settings = load_config(PretrainConfig, config, overrides)
    return run(settings, preparing_passages.prepare, pretraining.Pretraining)


def _run_and_push[C: TrainConfig](
    config: C, prepare: Callable[[C], TaggingData], build: Callable[[C, TaggingData], Tagging]
) -> Metrics:
    """A run, then an upload if ``hub.repo_id`` asks for one. A finished run is pushed too."""
    hub = config.hub
    if not hub.repo_id or os.environ.get("RANK", "0") != "0":
        return run(config, prepare, build)
    check_access(hub.repo_id, public=hub.public, endpoint=hub.endpoint)
    metrics = run(config, prepare, build)
    address = push(config.output_dir, hub.repo_id, public=hub.public, endpoint=hub.endpoint)
    logger.info("Pushed the model to %s", address)
    return metrics
