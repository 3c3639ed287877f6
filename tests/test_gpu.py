"""A GPU against the CPU. Skipped where there is none."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
import torch

from bert_crf import Tagger
from bert_crf.store.loading import load_model
from tests import toy

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def test_loss_and_gradients_equal_the_cpus(tiny_model):
    lengths, results = [5, 40, 1, 17], []
    ids = torch.randint(6, 50, (sum(lengths),), generator=torch.Generator().manual_seed(0))
    for device in ("cpu", "cuda"):
        model = load_model(tiny_model).to(device)
        allowed = torch.from_numpy(model.crf.tag_set.allowed(np.zeros(len(ids), int))).to(device)
        loss = model.crf.loss(model(ids.to(device), lengths), lengths, allowed)
        results.append([loss, *torch.autograd.grad(loss, list(model.parameters()))])
    torch.testing.assert_close(*results, atol=1e-2, rtol=1e-3, check_device=False)


@pytest.mark.parametrize("precision", ["float32", "float16", "auto"])
def test_entities_equal_the_cpus(tiny_model, precision):
    texts = [record["text"] for record in toy.sentences(50, 9)]
    cpu = Tagger.from_pretrained(tiny_model, device="cpu", precision="float32")
    gpu = Tagger.from_pretrained(tiny_model, device="cuda", precision=precision)
    expected, actual = ([[e.text for e in found] for found in t.predict(texts)] for t in (cpu, gpu))
    assert actual == expected


@pytest.mark.parametrize("precision", ["float16", "auto"])
def test_training_learns(toy_settings, tmp_path, precision):
    words = [*toy_settings, f"train.precision={precision}", f"output_dir={tmp_path}"]
    environment = os.environ | {"ACCELERATE_USE_CPU": "false"}
    subprocess.run([sys.executable, "-m", "bert_crf", "train", *words], env=environment, check=True)
    assert json.loads((tmp_path / "metrics.json").read_text("utf-8"))["test"]["f1"] > 0.9
