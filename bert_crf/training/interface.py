"""The public function for training."""

from pathlib import Path
from typing import Any

from bert_crf.corpus.formats.in_memory import is_dataset, is_pandas
from bert_crf.training.config.keys import TrainConfig
from bert_crf.training.config.settings import load_config
from bert_crf.training.engine.task import Metrics
from bert_crf.training.tasks import tagging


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
    return tagging.train(settings)
