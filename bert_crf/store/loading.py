"""Loads weights from disk or the Hub, and refuses any that are damaged, missing or unsafe."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import PreTrainedModel
from transformers.utils import logging

from bert_crf.core.errors import UserError
from bert_crf.core.model import BertCrfModel
from bert_crf.store.folders import model_folder

_transformers_in_use = threading.RLock()


def load_model(folder: Path) -> BertCrfModel:
    """One of our trained models, in float32 and on the CPU."""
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
    folder = model_folder(name, ["config.json", "model*.safetensors"])
    is_from_hub = not Path(name).expanduser().is_dir()
    if is_from_hub:
        _require_safetensors(str(name), folder)
        options["use_safetensors"] = True
    try:
        with quiet_transformers():
            model, report = model_class.from_pretrained(
                folder,
                dtype=torch.float32,
                output_loading_info=True,
                ignore_mismatched_sizes=True,  # to refuse them below, in fewer words
                trust_remote_code=False,
                use_kernels=False,  # or on a GPU it would fetch native code from the Hub
                **options,
            )
    except (UnpicklingError, EOFError) as error:
        raise UserError(
            f"{name}: its weights are damaged, or hold more than tensors. Download them again; "
            "a clone needs `git lfs pull`."
        ) from error
    except (OSError, RuntimeError, SafetensorError, TypeError) as error:
        raise UserError(f"{name}: the model cannot be loaded: {error}") from error
    _require_every_weight(name, report, optional)
    # Weights that stayed mapped to their file would change with it, and lock it on Windows.
    for tensor in (*model.parameters(), *model.buffers()):
        tensor.data = tensor.data.clone()
    return model


def _require_every_weight(
    name: str | Path, report: dict[str, Any], optional: tuple[str, ...]
) -> None:
    """Refuses a model in which transformers has filled a gap with random weights."""
    if report["mismatched_keys"]:
        raise UserError(f"{name}: config.json does not describe these weights; copy both again")
    missing = []
    for key in report["missing_keys"]:
        if not any(part in key for part in optional):
            missing.append(key)
    if missing:
        raise UserError(f"{name}: {len(missing)} weights are missing, such as {min(missing)}")


def _require_safetensors(name: str, folder: Path) -> None:
    """Refuses a download without safetensors. Only a folder that the user made may be unpickled."""
    if not any(folder.glob("model*.safetensors")):
        copy = "encoders/" + name.split("/")[-1]
        raise UserError(
            f"{name} has no model.safetensors, and weights of other kinds are not fetched. If you "
            f"trust it, download it, and then pass model.encoder={copy}:\n"
            f"  hf download {name} --local-dir {copy}"
        )


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Inside, transformers shows no progress bars, and no reports on heads that an encoder sheds.

    One thread enters at a time: to load a model, transformers patches its own classes and PyTorch.
    """
    with _transformers_in_use:
        library_logger = logging.get_logger()
        level = library_logger.level
        library_logger.setLevel(logging.ERROR)
        earlier_hook = logging.set_tqdm_hook(_hidden_bar)
        try:
            yield
        finally:
            logging.set_tqdm_hook(earlier_hook)
            library_logger.setLevel(level)


def _hidden_bar(_make_bar: Any, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    # Even a disabled tqdm makes a semaphore, which Python warns of when a signal ends the process.
    return logging.EmptyTqdm(*args, **options)
