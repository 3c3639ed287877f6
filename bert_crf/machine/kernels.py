"""Faster kernels for tagging on a CPU, and the attention kernels that suit a GPU."""

from contextlib import AbstractContextManager
from functools import cache, cached_property

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers.activations import GELUActivation

USUAL_TOKENS = 2048  # oneDNN lays a weight out for calls of about this size
SHORT_CALL_TOKENS = 128  # in float32, a longer call is as fast or faster without prepacking


def attention_for_any_shape() -> AbstractContextManager[None]:
    """Inside, attention does not use cuDNN.

    PyTorch prefers it on an H100, but it stops to make a plan for every new shape.
    """
    others = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
    return sdpa_kernel(others)


def prepack(encoder: nn.Module, dtype: torch.dtype) -> None:
    """Swaps the encoder's linear layers for prepacked ones, if this PyTorch has working ones."""
    if not _can_prepack(dtype):
        return
    for name, module in list(encoder.named_modules()):
        if type(module) is not nn.Linear:
            continue
        parent_name, _, _ = name.rpartition(".")
        parent = encoder.get_submodule(parent_name)
        activation = getattr(parent, "intermediate_act_fn", None)
        if name.endswith(".intermediate.dense") and type(activation) is GELUActivation:
            # The kernel applies the GELU that follows this layer, so its parent no longer does.
            encoder.set_submodule(name, _PrepackedLinear(module, "gelu"))
            parent.intermediate_act_fn = nn.Identity()
        else:
            encoder.set_submodule(name, _PrepackedLinear(module, "none"))


def prepack_short_calls(encoder: nn.Module) -> None:
    """Lets the float32 linear layers on a CPU use prepacked weights for a sentence or two.

    MKL lays each weight out anew at every call, which is a third of a short call's time.
    """
    if not torch.backends.mkl.is_available() or not _can_prepack(torch.float32):
        return
    for name, module in list(encoder.named_modules()):
        if type(module) is not nn.Linear:
            continue
        if module.weight.is_cpu and module.weight.dtype == torch.float32:
            encoder.set_submodule(name, _PrepackedWhenShort(module))


@cache
@torch.no_grad()
def _can_prepack(dtype: torch.dtype) -> bool:
    """Whether the operations, which are private to PyTorch, exist and match the public ones."""
    linear = nn.utils.skip_init(nn.Linear, 8, 8, dtype=dtype)
    states = torch.linspace(-1, 1, 64).view(8, 8).to(dtype)
    linear.load_state_dict({"weight": states, "bias": states[0]})
    try:
        actual = _PrepackedLinear(linear, "gelu")(states)
        expected = nn.functional.gelu(linear(states))
        return torch.allclose(actual, expected, rtol=0.02, atol=0.02)
    except (AttributeError, RuntimeError, TypeError):
        return False


class _PrepackedLinear(nn.Module):
    """Holds its weight in oneDNN's own layout, which ``nn.Linear`` rebuilds at every call."""

    def __init__(self, linear: nn.Module, activation: str) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight, USUAL_TOKENS)
        self.bias = linear.bias
        self.activation = activation  # "gelu" or "none"

    def forward(self, states: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(
            states, self.packed, self.bias, self.activation, [], "none"
        )


class _PrepackedWhenShort(nn.Module):
    """A linear layer that makes a prepacked copy of itself at its first short call."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias

    @cached_property
    def prepacked(self) -> _PrepackedLinear:
        return _PrepackedLinear(self, "none")

    def forward(self, states: Tensor) -> Tensor:
        tokens = states.shape[:-1].numel()
        if tokens <= SHORT_CALL_TOKENS:
            return self.prepacked(states)
        return nn.functional.linear(states, self.weight, self.bias)
