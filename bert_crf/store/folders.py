"""Where a model's files are, and what its ``config.json`` says."""

import json
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from bert_crf.core.errors import UserError
from bert_crf.core.versions import FORMAT_VERSION, MODEL_TYPE
from bert_crf.store.guard import note_read

SHARDS = "model.safetensors.index.json"
INPUTS = "inputs.json"  # a run's settings, and hashes of its data
# A new model waits here, whole, while its files replace the old ones one by one.
PENDING = Path(".training", "pending")
USABLE_WEIGHTS = ("*.safetensors", "pytorch_model*.bin", "model.onnx")
OTHER_WEIGHTS = {
    "*.ckpt*.index": "TensorFlow",
    "tf_model.h5": "TensorFlow",
    "flax_model.msgpack": "Flax",
    "*.pdparams": "Paddle",
}


def model_folder(name: str | Path, patterns: Sequence[str]) -> Path:
    """The folder itself, or a Hub repository's cached files that match ``patterns``."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        note_read(folder)
        return folder / PENDING if (folder / PENDING).is_dir() else folder
    if folder.is_file():
        raise UserError(f"{name} is a file. Give the model's folder.")
    if isinstance(name, Path) or folder.is_absolute() or name.startswith((".", "~")):
        raise UserError(f"{name}: no such model folder.{_models_in(folder.parent)}")

    from bert_crf.store.snapshots import snapshot  # here, as the Hub's client is slow to import

    try:
        cached = snapshot(name, [*patterns, SHARDS])  # the latter for read_config to check
    except Exception as error:  # the client raises many unrelated kinds
        raise UserError(
            f"{name} is not a local folder, and could not be fetched from the Hub "
            f"({type(error).__name__}). Check the name, or run `hf auth login` for a private "
            "model. If the Hub is out of reach, docs/offline.md shows how to point HF_ENDPOINT "
            f"at a mirror, or get a local folder.{_models_in(folder.parent)}"
        ) from error
    note_read(cached)
    return cached


def _models_in(folder: Path) -> str:
    found = sorted(str(path.parent) for path in islice(folder.glob("*/model.*"), 5))
    return f" Did you mean {' or '.join(found)}?" if found else ""


def read_config(folder: Path) -> dict[str, Any]:
    """The settings of any transformers model."""
    _refuse_other_frameworks(folder)
    path = folder / "config.json"
    if not path.is_file():
        path = folder / "bert_config.json"  # as Google and HFL name it
    if not path.is_file():
        raise UserError(f"{folder} holds no model: config.json is missing.{_models_in(folder)}")
    try:
        config = {"model_type": "bert"} | json.loads(path.read_bytes())  # early BERTs name none
        path = folder / SHARDS
        shards = json.loads(path.read_bytes()) if path.is_file() else {}
    except (TypeError, ValueError) as error:
        raise UserError(f"{path}: damaged ({error}); copy or download it again") from error
    if config.get("model_type") == MODEL_TYPE and config["format_version"] > FORMAT_VERSION:
        raise UserError(f"{folder} was saved by a newer bert-crf; upgrade to open it")
    # transformers would follow these names to a pickle, even when told to use safetensors.
    named = [config.get("transformers_weights"), *shards.get("weight_map", {}).values()]
    if any(name and not name.endswith(".safetensors") for name in named):
        raise UserError(f"{folder} names pickled weights, which are unsafe; use a safetensors copy")
    return config


def _refuse_other_frameworks(folder: Path) -> None:
    if any(any(folder.glob(pattern)) for pattern in USABLE_WEIGHTS):
        return
    for pattern, framework in OTHER_WEIGHTS.items():
        if any(folder.glob(pattern)):
            raise UserError(
                f"{folder} holds {framework} weights, which transformers cannot load. Use the "
                "model's PyTorch release, which has model.safetensors or pytorch_model.bin. "
                "Google's Chinese BERT is google-bert/bert-base-chinese on the Hub."
            )


def read_tagger_config(folder: Path) -> dict[str, Any]:
    """The settings of one of our trained models."""
    config = read_config(folder)
    if config.get("model_type") != MODEL_TYPE:
        raise UserError(
            f"{folder} is a {config.get('model_type')} model, not a trained tagger. Train first: "
            "bert-crf train data.train=FILE model.encoder=NAME output_dir=runs/my"
        )
    return config
