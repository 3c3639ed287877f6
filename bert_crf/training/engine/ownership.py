"""Which files in ``output_dir`` a run wrote, and so may replace, and which are the user's."""

import json
import logging
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import Any

from bert_crf.core.versions import MODEL_TYPE
from bert_crf.hub.card import CARD, UNNAMED
from bert_crf.onnx.folder import CRF_FILE, ONNX_FILE
from bert_crf.store.folders import INPUTS

logger = logging.getLogger(__name__)


def finished_inputs(folder: Path) -> dict[str, Any] | None:
    """The inputs of the run that wrote this folder, if one did."""
    inputs = _json_object(folder / INPUTS)
    return inputs if {"seed", "data.train"} <= inputs.keys() else None


def users_files(folder: Path, names: Iterable[str]) -> list[Path]:
    """Those of ``names`` that are in the folder, but no part of a model of ours."""
    model_type = _json_object(folder / "config.json").get("model_type")
    holds_run = finished_inputs(folder) is not None
    holds_model = holds_run or model_type == MODEL_TYPE

    def is_ours(path: Path) -> bool:
        if not holds_model or not path.is_file():
            return False
        if path.name == INPUTS:
            return holds_run
        if path.name == "config.json":
            return model_type is not None
        if path.name == CARD:
            return UNNAMED.encode() in path.read_bytes()
        if path.name == ONNX_FILE:
            return (folder / CRF_FILE).exists()
        return True

    paths = [folder / name for name in names]
    return [path for path in paths if path.exists() and not is_ours(path)]


def set_aside(path: Path) -> None:
    """Keeps a file under the first free name of ``NAME.1``, ``NAME.2`` and so on."""
    for number in count(1):
        other = path.with_name(f"{path.name}.{number}")
        if not other.exists():
            path.rename(other)
            logger.warning("%s was in the model's way, and is now %s.", path, other.name)
            return


def _json_object(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}
