"""The files of an export, and the decoder that they make without PyTorch."""

import json
from pathlib import Path

import numpy as np

from bert_crf.core.chains import Chains
from bert_crf.core.decoder import Decoder, by_sequence
from bert_crf.core.errors import UserError
from bert_crf.core.tags import Transitions
from bert_crf.core.tokens import TextEncoder
from bert_crf.onnx.session import Sessions
from bert_crf.store.folders import read_tagger_config

ONNX_FILE = "model.onnx"
CRF_FILE = "crf.json"
TABLES = ("start", "between", "end")
FORBIDDEN = -1e9  # JSON has no infinity


def is_export(folder: Path) -> bool:
    """Whether it has a graph and no weights. A graph beside weights may be an earlier model's."""
    return (folder / ONNX_FILE).is_file() and not (folder / "model.safetensors").exists()


def load_decoder(folder: Path) -> Decoder:
    """The export in ``folder``, running on ONNX Runtime."""
    config = read_tagger_config(folder)
    chains = Chains.of_config(config)
    return Decoder(
        TextEncoder.load(folder),
        chains,
        _load_transitions(folder, chains),
        by_sequence(Sessions(folder / ONNX_FILE).emit),
        config["window"],
        config["crf_temperature"],
        min_score=config.get("min_score", 0.0),
    )


def save_transitions(folder: Path, decoder: Decoder) -> None:
    """Write crf.json: each chain's tags, and the scores of its moves between them."""
    described = []
    for tag_set, transitions in zip(decoder.chains.tag_sets, decoder.transitions, strict=True):
        tables = {name: getattr(transitions, name).clip(min=FORBIDDEN).tolist() for name in TABLES}
        described.append({"tags": tag_set.names, **tables})
    content = {"chains": described} if decoder.chains.is_nested else described[0]
    (folder / CRF_FILE).write_text(json.dumps(content, ensure_ascii=False), "utf-8")


def _load_transitions(folder: Path, chains: Chains) -> list[Transitions]:
    path = folder / CRF_FILE
    try:
        content = json.loads(path.read_bytes())
        described = content["chains"] if chains.is_nested else [content]
        transitions = []
        for tag_set, saved in zip(chains.tag_sets, described, strict=True):
            if saved["tags"] != tag_set.names:
                raise ValueError("its tags are not those of config.json")
            tables = [np.array(saved[name], np.float64) for name in TABLES]
            transitions.append(tag_set.constrain(*tables))
        return transitions
    except (FileNotFoundError, ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path}: missing or damaged ({error}); copy or export it again") from error
