"""The files that a push uploads. None of them holds a local path."""

import json
import re
from pathlib import Path
from typing import Any

from bert_crf import core
from bert_crf.core.errors import UserError
from bert_crf.hub.card import CARD, card_for
from bert_crf.store.folders import read_tagger_config

MODEL = {"tokenizer.json", "model.safetensors"}
EXPORT = {"tokenizer.json", "model.onnx", "crf.json"}
# The only record of training that goes: the others hold local paths.
METRICS = "metrics.json"
# The code that lets transformers run a model without bert-crf, and the keys that point to it.
SOURCES = {path.name: path for path in Path(core.__file__).parent.glob("[a-z]*.py")}
REMOTE_CODE = {
    "auto_map": {"AutoConfig": "pipeline.EntityConfig", "AutoModel": "pipeline.EntityModel"},
    "custom_pipelines": {"bert-crf-ner": {"impl": "pipeline.EntityPipeline", "pt": ["AutoModel"]}},
}
# What one push may upload and the next may lack.
OPTIONAL_FILES = {*MODEL, *EXPORT, METRICS, *SOURCES}


def files_to_push(folder: Path, repo_id: str) -> dict[str, Path | bytes]:
    """Each file's name in the repository, with its path or its content."""
    config = _public_config(read_tagger_config(folder))
    # An export beside PyTorch's weights is left from an earlier model.
    is_export = (folder / "model.onnx").is_file() and not (folder / "model.safetensors").is_file()

    files: dict[str, Path | bytes] = {}
    for name in sorted(EXPORT if is_export else MODEL):
        if not (folder / name).is_file():
            raise UserError(f"{folder} lacks {name}; copy or make the model again.")
        files[name] = folder / name
    if (folder / METRICS).is_file():
        files[METRICS] = folder / METRICS
    if not is_export:
        config |= REMOTE_CODE
        files |= SOURCES
    files["config.json"] = json.dumps(config, ensure_ascii=False, indent=2).encode()
    files[CARD] = card_for(folder, repo_id).encode()
    return files


def _public_config(saved: dict[str, Any]) -> dict[str, Any]:
    """The saved config without paths, and without an earlier push's keys for remote code."""
    config = {key: value for key, value in _without_paths(saved).items() if key not in REMOTE_CODE}
    # These may look like paths, but are a Hub id and the names of types.
    config["started_from"] = saved.get("started_from")
    if "renamed" in saved:
        config["renamed"] = saved["renamed"]
    return config


def _without_paths(config: dict[str, Any]) -> dict[str, Any]:
    """Drops paths at any depth. An encoder's config may say where it or its vocabulary once lay."""
    kept = {}
    for key, value in config.items():
        if isinstance(value, dict):
            kept[key] = _without_paths(value)
        elif not _is_path(key, value):
            kept[key] = value
    return kept


def _is_path(key: str, value: object) -> bool:
    if not isinstance(value, str):
        return False
    has_separator = re.search(r"[/\\]", key + value) is not None
    return has_separator or key.endswith(("_path", "_file", "_dir"))
