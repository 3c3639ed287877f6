"""Where a model's files are, and what its ``config.json`` says."""

import json
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from bert_crf.core.errors import UserError
from bert_crf.core.versions import FORMAT_VERSION, MODEL_TYPE
from bert_crf.store.guard import note_read

SHARD_INDEX = "model.safetensors.index.json"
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
        pending = folder / PENDING
        return pending if pending.is_dir() else folder
    if folder.is_file():
        raise UserError(f"{name} is a file. Give the model's folder.")
    if isinstance(name, Path) or folder.is_absolute() or name.startswith((".", "~")):  # no Hub id
        raise UserError(f"{name}: no such model folder.{_did_you_mean(folder.parent)}")

    from bert_crf.store.snapshots import snapshot  # here, as the Hub's client is slow to import

    try:
        cached = snapshot(name, [*patterns, SHARD_INDEX])  # read_config checks the index
    except Exception as error:  # the client raises many unrelated kinds
        raise UserError(
            f"{name} is not a local folder, and could not be fetched from the Hub "
            f"({type(error).__name__}). Check the name, or run `hf auth login` for a private "
            "model. If the Hub is out of reach, docs/offline.md shows how to point HF_ENDPOINT "
            f"at a mirror, or get a local folder.{_did_you_mean(folder.parent)}"
        ) from error
    note_read(cached)
    return cached


def read_config(folder: Path) -> dict[str, Any]:
    """The settings of any transformers model. Refuses one that cannot be loaded, or not safely."""
    _refuse_other_frameworks(folder)
    path = folder / "config.json"
    if not path.is_file():
        path = folder / "bert_config.json"  # as Google and HFL name it
    if not path.is_file():
        raise UserError(f"{folder} holds no model: config.json is missing.{_did_you_mean(folder)}")
    config = _read_json_object(path)
    config.setdefault("model_type", "bert")  # early BERTs name none
    if config["model_type"] == MODEL_TYPE and config["format_version"] > FORMAT_VERSION:
        raise UserError(f"{folder} was saved by a newer bert-crf; upgrade to open it")
    _refuse_named_pickles(folder, config)
    return config


def read_tagger_config(folder: Path) -> dict[str, Any]:
    """The settings of one of our trained models."""
    config = read_config(folder)
    if config["model_type"] != MODEL_TYPE:
        raise UserError(
            f"{folder} is a {config['model_type']} model, not a trained tagger. Train first: "
            "bert-crf train data.train=FILE model.encoder=NAME output_dir=runs/my"
        )
    return config


def _did_you_mean(parent: Path) -> str:
    """A sentence to add to an error, naming a few model folders in ``parent``; or nothing."""
    weights = islice(parent.glob("*/model.*"), 5)
    folders = sorted({str(file.parent) for file in weights})
    return f" Did you mean {' or '.join(folders)}?" if folders else ""


def _read_json_object(path: Path) -> dict[str, Any]:
    try:
        return {**json.loads(path.read_bytes())}  # a TypeError if it is any other JSON value
    except (TypeError, ValueError) as error:
        raise UserError(f"{path}: damaged ({error}); copy or download it again") from error


def _refuse_other_frameworks(folder: Path) -> None:
    if any(_has_file(folder, pattern) for pattern in USABLE_WEIGHTS):
        return
    for pattern, framework in OTHER_WEIGHTS.items():
        if _has_file(folder, pattern):
            raise UserError(
                f"{folder} holds {framework} weights, which transformers cannot load. Use the "
                "model's PyTorch release, which has model.safetensors or pytorch_model.bin. "
                "Google's Chinese BERT is google-bert/bert-base-chinese on the Hub."
            )


def _refuse_named_pickles(folder: Path, config: dict[str, Any]) -> None:
    """transformers would follow these names to a pickle, even when told to use safetensors."""
    names = [config.get("transformers_weights")]
    if (folder / SHARD_INDEX).is_file():
        index = _read_json_object(folder / SHARD_INDEX)
        names += index.get("weight_map", {}).values()
    if any(name and not name.endswith(".safetensors") for name in names):
        raise UserError(f"{folder} names pickled weights, which are unsafe; use a safetensors copy")


def _has_file(folder: Path, pattern: str) -> bool:
    return any(folder.glob(pattern))
