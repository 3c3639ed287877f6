"""A GPU against the CPU. Skipped where there is none."""

import json
import logging
import os
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file

import bert_crf
from bert_crf import Tagger
from tests import toy

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

RECORDED = "x cuda as a CUDA graph"


def train(words, folder, *launch):
    """Trains in a process of its own, on the GPU, and returns its log."""
    environment = os.environ | {"ACCELERATE_USE_CPU": "false"}
    command = [sys.executable, *launch, "-m", "bert_crf", *words, f"output_dir={folder}"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stderr


def assert_same_weights(*folders):
    weights = [load_file(folder / "model.safetensors") for folder in folders]
    torch.testing.assert_close(*weights, atol=2e-3, rtol=0)


@pytest.fixture(scope="module")
def short_run(toy_settings):
    return [*toy_settings, "model.dropout=0", "train.max_steps=6"]


@pytest.fixture(scope="module")
def on_the_cpu(short_run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cpu")
    bert_crf.train({"output_dir": folder}, *short_run)
    return folder


@pytest.mark.parametrize("setting", ["train.cuda_graphs=false", "train.accumulation_steps=2"])
def test_the_weights_equal_the_cpus(short_run, on_the_cpu, tmp_path, setting):
    log = train(["train", *short_run, setting], tmp_path)
    assert (RECORDED in log) == (setting != "train.cuda_graphs=false"), log
    assert_same_weights(tmp_path, on_the_cpu)


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
def test_two_gpus_learn_the_same_weights(short_run, on_the_cpu, tmp_path):
    launch = ["-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes=2"]
    assert RECORDED in train(["train", *short_run], tmp_path, *launch)
    assert_same_weights(tmp_path, on_the_cpu)


@pytest.mark.parametrize("precision", ["float32", "float16", "auto"])
def test_entities_equal_the_cpus(tiny_model, precision, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("bert_crf"), "propagate", True)
    texts = [record["text"] for record in toy.sentences(50, 9)]
    cpu = Tagger.from_pretrained(tiny_model, device="cpu", precision="float32")
    gpu = Tagger.from_pretrained(tiny_model, device="cuda", precision=precision)
    expected, actual = ([[e.text for e in found] for found in t.predict(texts)] for t in (cpu, gpu))
    assert actual == expected
    assert [[e.text for e in gpu.predict(text)] for text in texts] == expected
    assert "without a CUDA graph" not in caplog.text


@pytest.mark.parametrize("precision", ["float16", "auto"])
def test_training_learns(toy_settings, tmp_path, precision):
    assert RECORDED in train(["train", *toy_settings, f"train.precision={precision}"], tmp_path)
    assert json.loads((tmp_path / "metrics.json").read_bytes())["test"]["f1"] > 0.9


def test_distilling_is_recorded_and_learns(tiny_model, toy_corpus, tmp_path):
    words = [f"teacher={tiny_model}", f"data.train={toy_corpus}/train.jsonl", "model.layers=1"]
    assert RECORDED in train(["distill", *words, "train.learning_rate=3e-3"], tmp_path)
    assert json.loads((tmp_path / "metrics.json").read_bytes())["dev"]["f1"] > 0.9


def test_pretraining_is_recorded_and_learns(tiny_encoder, tmp_path):
    text = tmp_path / "text.txt"
    text.write_text("\n\n".join(r["text"] + "。" for r in toy.sentences(400, 0)), "utf-8")
    words = [f"model.encoder={tiny_encoder}", f"data.train={text}", "train.learning_rate=3e-3"]
    assert RECORDED in train(["pretrain", *words, "train.epochs=3"], tmp_path / "model")
    metrics = json.loads((tmp_path / "model/metrics.json").read_bytes())
    assert metrics["dev"]["mlm_loss"] < metrics["before"]["mlm_loss"] - 0.3
