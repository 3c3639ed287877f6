import logging
import shutil

import pytest
import torch

from bert_crf import UserError
from bert_crf.machine import hardware, kernels

CUDA = torch.device("cuda")


@pytest.mark.parametrize(
    ("capability", "dtype"),
    [((6, 1), torch.float32), ((7, 5), torch.float16), ((9, 0), torch.bfloat16)],
)
def test_a_gpu_gets_the_half_precision_that_it_has(monkeypatch, capability, dtype):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_60", "sm_90a", "sm_100"])
    assert hardware.choose_dtype("auto", CUDA) == dtype


def test_a_gpu_older_than_the_build_is_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (7, 0))
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_100", "compute_120"])
    with pytest.raises(UserError, match=r"capability 7\.0\. docs/install\.md"):
        hardware.choose_dtype("float16", CUDA)


@pytest.mark.parametrize("is_hidden", [False, True])
def test_a_gpu_that_pytorch_overlooks_is_pointed_out(monkeypatch, caplog, is_hidden):
    monkeypatch.setattr(logging.getLogger("bert_crf"), "propagate", True)
    monkeypatch.setattr(shutil, "which", lambda name: f"/usr/bin/{name}")
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: None)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    if not is_hidden:
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    hardware._warn_of_an_unused_gpu.cache_clear()
    assert hardware.best_device().type == "cpu"
    assert ("finds no GPU" in caplog.text) != is_hidden


@pytest.mark.parametrize(
    "broken", [lambda *_: torch.zeros(8, 8), lambda: None], ids=["wrong", "changed"]
)
def test_a_private_kernel_that_fails_its_check_is_not_used(monkeypatch, broken):
    monkeypatch.setattr(torch.ops.mkldnn, "_linear_pointwise", broken, raising=False)
    monkeypatch.setattr(kernels, "_can_prepack", kernels._can_prepack.__wrapped__)
    layers = torch.nn.Sequential(torch.nn.Linear(4, 4))
    kernels.prepack(layers, torch.float32)
    assert type(layers[0]) is torch.nn.Linear


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs oneDNN")
@torch.no_grad()
def test_prepacked_layers_compute_the_same():
    layers, states = torch.nn.Sequential(torch.nn.Linear(4, 4)), torch.randn(3, 4)
    expected = layers(states)
    kernels.prepack(layers, torch.float32)
    assert type(layers[0]) is not torch.nn.Linear
    torch.testing.assert_close(layers(states), expected)


@pytest.mark.skipif(not torch.backends.mkl.is_available(), reason="needs MKL")
@pytest.mark.parametrize("bias", [True, False])
@torch.no_grad()
def test_only_a_short_call_makes_a_prepacked_copy_and_both_compute_the_same(bias):
    torch.manual_seed(0)
    linear = torch.nn.Linear(16, 8, bias=bias)
    layers = torch.nn.Sequential(linear)
    kernels.prepack_short_calls(layers)
    long = torch.randn(2, kernels.SHORT_CALL_TOKENS, 16)
    short = long[:, ::2]

    torch.testing.assert_close(layers(long), linear(long))
    assert "prepacked" not in vars(layers[0])
    torch.testing.assert_close(layers(short), linear(short))
    assert "prepacked" in vars(layers[0])


def test_short_calls_in_half_precision_keep_their_layers():
    layers = torch.nn.Sequential(torch.nn.Linear(4, 4, dtype=torch.float16))
    kernels.prepack_short_calls(layers)
    assert type(layers[0]) is torch.nn.Linear
