"""Records a module as a CUDA graph, and proves the recording before it is used.

A GPU runs this model faster than Python can launch its operations. A graph is launched once.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from bert_crf.core.batches import Batch

# Sums on a GPU come in any order, so two right results differ by half precision's rounding.
TOLERANCE = 0.03
NEGLIGIBLE = 0.03  # of all the gradients together; some gradients are nothing but rounding


class RecordingError(Exception):
    """The module could not be recorded, or its recording is wrong. The module is unharmed."""


class Recording(nn.Module):
    """Stands in for a module on batches of one shape, with the same parameters.

    Its result and its gradients are overwritten by the next call.
    """

    def __init__(self, module: nn.Module, example: Batch) -> None:
        super().__init__()
        inputs: Any = {name: tensor.clone() for name, tensor in example.tensors.items()}
        self.graphed: Any = torch.cuda.make_graphed_callables(_OnTensors(module), (inputs,))
        self._addresses = [(weight, weight.data_ptr()) for weight in module.parameters()]

    def forward(self, batch: Batch) -> Tensor:
        for weight, address in self._addresses:
            if weight.data_ptr() != address:
                raise RuntimeError(
                    "a weight has moved, and the CUDA graph would read its old place"
                )
        return self.graphed(batch.tensors)


class _OnTensors(nn.Module):
    """PyTorch records modules that take only tensors, and replaces their ``forward``."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, tensors: dict[str, Tensor]) -> Tensor:
        return self.module(Batch(tensors))


def record(module: nn.Module, example: Batch, check: Batch) -> Recording:
    """Records ``module`` on ``example``, and compares the two on ``check``, gradients included."""
    try:
        with _own_cuda_state(example["input_ids"].device):
            _outcome(module, example)  # the first call may wait for the device, to set itself up
            with _refusing_to_wait():
                expected = _outcome(module, check)
            recording = Recording(module, example)
            actual = _outcome(recording, check)
            is_right = _are_close(actual[:1], expected[:1]) and _are_close(actual[1:], expected[1:])
    except Exception as error:  # CUDA's errors share nothing narrower
        reason = str(error).strip().partition("\n")[0]
        raise RecordingError(f"{type(error).__name__}: {reason}") from error
    if not is_right:
        raise RecordingError("its replay gave other results")
    return recording


def _outcome(module: nn.Module, batch: Batch) -> list[Tensor]:
    """The module's result, then its gradients, always with the same dropout."""
    parameters = [parameter for parameter in module.parameters() if parameter.requires_grad]
    if parameters:
        torch.manual_seed(0)
    result = module(batch)
    gradients = torch.autograd.grad(result, parameters) if parameters else ()
    return [result.detach(), *gradients]


def _are_close(actual: list[Tensor], expected: list[Tensor]) -> bool:
    if not expected:
        return True
    sizes = torch.stack([tensor.norm() for tensor in expected])
    errors = torch.stack([(a - e).norm() for a, e in zip(actual, expected, strict=True)])
    return bool((errors <= TOLERANCE * (sizes + NEGLIGIBLE * sizes.norm())).all())


@contextmanager
def _refusing_to_wait() -> Iterator[None]:
    """Reading a value back raises here, harmlessly. During a capture it could spoil the process."""
    mode = torch.cuda.get_sync_debug_mode()
    with warnings.catch_warnings(action="ignore"):  # that this mode is a prototype
        torch.cuda.set_sync_debug_mode("error")
    try:
        yield
    finally:
        torch.cuda.set_sync_debug_mode(mode)


@contextmanager
def _own_cuda_state(device: torch.device) -> Iterator[None]:
    """Makes ``device`` current, and undoes what a failed capture leaves behind.

    That is its own stream as the current one, and a generator that expects a capture.
    """
    with torch.cuda.device(device):
        torch.cuda.graph.default_capture_stream = None  # it may be another device's
        stream = torch.cuda.current_stream()
        generator = torch.cuda.default_generators[torch.cuda.current_device()]
        unspoilt = generator.clone_state()
        try:
            yield
        except Exception:
            torch.cuda.set_stream(stream)
            generator.graphsafe_set_state(unspoilt)
            raise
