"""Records a module as a CUDA graph, and proves the recording before it is used.

A GPU runs this model faster than Python can launch its operations. A graph is launched once.
"""

import warnings
from collections.abc import Iterator, Sequence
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
    """The module as a function of plain tensors, which is all that PyTorch can record.

    PyTorch replaces the ``forward`` of what it records, so this also leaves the module's own alone.
    """

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, tensors: dict[str, Tensor]) -> Tensor:
        return self.module(Batch(tensors))


def record(module: nn.Module, example: Batch, check: Batch) -> Recording:
    """Records ``module`` on ``example``, and compares the two on ``check``, gradients included.

    Any failure raises ``RecordingError``.
    """
    try:
        with _own_cuda_state(example["input_ids"].device):
            _outcome(module, example)  # the first call may wait for the device, to set itself up
            with _refusing_to_wait():
                expected, expected_gradients = _outcome(module, check)
            recording = Recording(module, example)
            actual, gradients = _outcome(recording, check)
            is_right = _are_close([actual], [expected])
            is_right = is_right and _are_close(gradients, expected_gradients)
    except Exception as error:  # CUDA's errors share nothing narrower
        reason = str(error).strip().partition("\n")[0]
        raise RecordingError(f"{type(error).__name__}: {reason}") from error
    if not is_right:
        raise RecordingError("its replay gave other results")
    return recording


def _outcome(module: nn.Module, batch: Batch) -> tuple[Tensor, Sequence[Tensor]]:
    """The module's result, and the gradients of its trained weights, always with one dropout."""
    trained = [weight for weight in module.parameters() if weight.requires_grad]
    if not trained:
        return module(batch).detach(), ()
    torch.manual_seed(0)
    result = module(batch)
    gradients = torch.autograd.grad(result, trained)
    return result.detach(), gradients


def _are_close(actual: Sequence[Tensor], expected: Sequence[Tensor]) -> bool:
    """Whether each tensor's error is small beside its own size, or beside that of them all."""
    if not expected:
        return True
    sizes = torch.stack([tensor.norm() for tensor in expected])
    errors = torch.stack([(a - e).norm() for a, e in zip(actual, expected, strict=True)])
    allowed_errors = TOLERANCE * (sizes + NEGLIGIBLE * sizes.norm())
    return bool((errors <= allowed_errors).all())


@contextmanager
def _refusing_to_wait() -> Iterator[None]:
    """Inside, reading a value back is a harmless error. In a capture it could spoil the process."""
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
