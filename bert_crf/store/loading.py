"""Weights from disk or the Hub: whole, or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import PreTrainedModel
from transformers.utils import logging

from bert_crf.core.errors import UserError
from bert_crf.core.model import BertCrfModel


def load_model(folder: Path) -> BertCrfModel:
    if not (folder / "model.safetensors").is_file():
        raise UserError(
            f"{folder} has no model.safetensors. If it is an export, give the trained model that "
            "it came from; if not, copy it again."
        )
    return load_weights(BertCrfModel, folder, use_safetensors=True)


def load_weights(
    model_class: Any, name: str | Path, optional: tuple[str, ...] = (), **options: Any
) -> PreTrainedModel:
    """A float32 model. Only weights whose names contain one of ``optional`` may be missing."""
    if (folder := Path(name).expanduser()).is_dir():
        name = folder
    else:
        options["use_safetensors"] = True  # a download is never unpickled
    try:
        with quiet_transformers():
            model, report = model_class.from_pretrained(
                name,
                dtype=torch.float32,
                output_loading_info=True,
                ignore_mismatched_sizes=True,  # to refuse them below, in fewer words
                trust_remote_code=False,
                **options,
            )
    except (OSError, SafetensorError, TypeError) as error:
        raise UserError(f"{name}: the model cannot be loaded: {error}") from error
    if report["mismatched_keys"]:
        raise UserError(f"{name}: config.json does not describe these weights; copy both again")
    missing = [key for key in report["missing_keys"] if not any(part in key for part in optional)]
    if missing:
        raise UserError(f"{name}: {len(missing)} weights are missing, such as {min(missing)}")
    return model


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Without progress bars, or reports on the heads that an encoder is expected to shed."""
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
