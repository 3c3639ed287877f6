"""The files of an export, and the decoder that they make without PyTorch."""

import json
from pathlib import Path

import numpy as np

from bert_crf.core.decoder import Decoder, by_sequence
from bert_crf.core.errors import UserError
from bert_crf.core.tags import TagSet, Transitions
from bert_crf.core.tokens import TextEncoder
from bert_crf.onnx.session import Sessions
from bert_crf.store.folders import read_tagger_config

ONNX_FILE = "model.onnx"
CRF_FILE = "crf.json"
TABLES = ("start", "between", "end")
FORBIDDEN = -1e9  # JSON has no infinity


def is_export(folder: Path) -> bool:
    """Weights win, because a model.onnx beside them may be left from an earlier model."""
    return (folder / ONNX_FILE).is_file() and not (folder / "model.safetensors").exists()


def load_decoder(folder: Path) -> Decoder:
    config = read_tagger_config(folder)
    tag_set = TagSet(config["types"])
    return Decoder(
        TextEncoder.load(folder),
        tag_set,
        _load_transitions(folder, tag_set),
        by_sequence(Sessions(folder / ONNX_FILE).emit),
        config["window"],
        config["crf_temperature"],
    )


def save_transitions(folder: Path, tag_set: TagSet, transitions: Transitions) -> None:
    tables = {name: getattr(transitions, name).clip(min=FORBIDDEN).tolist() for name in TABLES}
    text = json.dumps({"tags": tag_set.names, **tables}, ensure_ascii=False)
    (folder / CRF_FILE).write_text(text, "utf-8")


def _load_transitions(folder: Path, tag_set: TagSet) -> Transitions:
    path = folder / CRF_FILE
    try:
        saved = json.loads(path.read_bytes())
        if saved["tags"] != tag_set.names:
            raise ValueError("its tags are not those of config.json")
        return tag_set.constrain(*(np.array(saved[name], np.float64) for name in TABLES))
    except (FileNotFoundError, ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path}: missing or damaged ({error}); copy or export it again") from error
