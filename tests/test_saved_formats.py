"""What each released format holds, spelt out, so that no change can drop support unnoticed."""

import json
import shutil

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from bert_crf import Tagger, train
from bert_crf.training.tasks.tagging import Tagging

HEAD_1 = ("classifier.weight", "classifier.bias", "crf.start_transitions", "crf.end_transitions")
CONFIG_1 = ("model_type", "backbone", "types", "window", "bilstm", "crf_temperature")
HEADER_1 = {"format_version", "inputs", "step", "batch", "loss_sum", "history", "scaler"}
GROUPS_1 = {"weights", "averaged", "best", "step", "exp_avg", "exp_avg_sq"}
# A run resumes only if these are equal, so a later setting must leave no entry by default.
INPUTS_1 = {
    "seed": 0,
    "data.encoding": "utf-8",
    "data.rename": {},
    "model.dropout": 0.1,
    "model.tokens": "auto",
    "model.bilstm": 0,
    "train.weight_decay": 0.01,
    "train.warmup": 0.1,
    "train.averaging": 0.15,
    "train.joined": 0.25,
}


def test_a_version_1_model_opens(tiny_model, tmp_path):
    saved = json.loads((tiny_model / "config.json").read_bytes())
    config = {key: saved[key] for key in CONFIG_1} | {"format_version": 1}
    (tmp_path / "config.json").write_text(json.dumps(config))
    shutil.copy(tiny_model / "tokenizer.json", tmp_path)
    weights = load_file(tiny_model / "model.safetensors")
    weights = {name: w for name, w in weights.items() if name.startswith("encoder.")}
    weights |= {name: torch.zeros(13) for name in HEAD_1} | {"crf.transitions": torch.zeros(13, 13)}
    weights["classifier.weight"] = torch.zeros(13, 32)
    weights["classifier.bias"][5:8] = 9  # B, I and E of the second type
    weights["crf.transitions"][7, 5] = -9
    save_file(weights, tmp_path / "model.safetensors")
    [entity] = Tagger.from_pretrained(tmp_path).predict("小周在杭州")
    assert (entity.text, entity.label) == ("小周在杭州", "ORG")


def test_checkpoints_still_have_the_layout_of_version_1(toy_settings, tmp_path, monkeypatch):
    monkeypatch.setattr(Tagging, "conclude", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        train({"output_dir": tmp_path}, *toy_settings, "train.epochs=1")
    with safe_open(tmp_path / ".training/checkpoint.safetensors", "pt") as file:
        header, names = json.loads(file.metadata()["run"]), file.keys()
    assert set(header) == HEADER_1
    assert {name.partition("/")[0] for name in names} == GROUPS_1
    given = {word.partition("=")[0] for word in toy_settings}
    assert {k: v for k, v in header["inputs"].items() if k not in given} == INPUTS_1
