"""The engine's arithmetic, and what it leaves behind in its caller's process."""

import platform
from pathlib import Path

import numpy as np
import pytest
import torch
from accelerate import Accelerator
from accelerate.state import AcceleratorState
from safetensors.torch import load_file

from bert_crf.training.engine.stepper import Stepper


def test_the_saved_weights_are_a_mean_and_then_a_running_average(run, output, monkeypatch):
    real, seen = Stepper.step, []

    def step(self, number, items):
        loss = real(self, number, items)
        seen.append(self.weights["classifier.bias"].detach().clone())
        return loss

    monkeypatch.setattr(Stepper, "step", step)
    run("train.max_steps=6", "train.averaging=0.5")  # a horizon of three steps
    expected = sum(seen[:3]) / 3
    for weights in seen[3:]:
        expected = 2 / 3 * expected + weights / 3
    torch.testing.assert_close(load_file(output / "model.safetensors")["classifier.bias"], expected)


def test_the_callers_accelerator_and_random_numbers_are_left_alone(run):
    accelerator = Accelerator(cpu=True, mixed_precision="bf16", gradient_accumulation_steps=4)
    try:
        random_state = torch.get_rng_state()
        run("train.max_steps=1")
        assert torch.equal(torch.get_rng_state(), random_state)
        assert accelerator.mixed_precision == "bf16"
        assert accelerator.gradient_accumulation_steps == 4
    finally:
        AcceleratorState._reset_state(reset_partial_state=True)


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc's allocator is tuned")
def test_memory_freed_after_training_goes_back_to_the_system(run):
    def resident_megabytes():
        return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 2**20

    run("train.max_steps=1")
    before = resident_megabytes()
    np.ones(400 * 2**20, np.uint8)
    assert resident_megabytes() - before < 200
