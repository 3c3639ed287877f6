"""A run's settings as they are recorded: to compare a rerun with, and to repeat the run."""

from collections.abc import Mapping
from typing import Any

from bert_crf.training.config.keys import RunConfig
from bert_crf.training.config.settings import dotted, plain_values
from bert_crf.training.engine.recipe import Recipe

# These do not change what is learnt, so they may differ when a run resumes.
INCIDENTAL = (
    "output_dir",
    "overwrite",
    "data.name",
    "hub.",
    "model.nested",  # the chains that it leads to are compared instead
    "train.accumulation_steps",
    "train.checkpoint_steps",
    "train.cuda_graphs",
    "train.trackers",
)
# 0.1.0 lacked these keys. Their defaults leave no entry, so that its runs still match.
UNRECORDED_DEFAULTS = {"model.frozen_layers": "auto", "data.unlabelled": []}


def inputs_of(config: RunConfig, digests: Mapping[str, Any]) -> dict[str, Any]:
    """Everything that decides what is learnt. ``digests`` take the place of files' names."""
    inputs = {}
    for key, value in dotted(plain_values(config)).items():
        is_unrecorded = key in UNRECORDED_DEFAULTS and value == UNRECORDED_DEFAULTS[key]
        if not key.startswith(INCIDENTAL) and not is_unrecorded:
            inputs[key] = value
    return inputs | dict(digests)


def resolved_settings(config: RunConfig, recipe: Recipe) -> dict[str, Any]:
    """The config, with the recipe's choices filled in."""
    values = plain_values(config)
    del values["overwrite"]
    for name in ("epochs", "batch_tokens", "learning_rate"):
        values["train"][name] = getattr(recipe, name)
    if "frozen_layers" in values["model"]:
        values["model"]["frozen_layers"] = recipe.frozen_layers
    return values
