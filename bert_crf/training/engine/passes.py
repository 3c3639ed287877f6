"""The device's half of a step: the loss and its gradients, recorded where a GPU allows it."""

import gc
import logging
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import gather_object
from torch import Tensor, nn

from bert_crf.core.batches import Batch
from bert_crf.machine.graphs import RecordingError, record
from bert_crf.machine.kernels import attention_for_any_shape
from bert_crf.training.engine.feed import Feed
from bert_crf.training.engine.task import Task

logger = logging.getLogger(__name__)


class TaskLoss(nn.Module):
    """A task's loss in the run's precision. The plain and the recorded step both call this."""

    def __init__(self, task: Task[Any], dtype: torch.dtype) -> None:
        super().__init__()
        self.task, self.dtype = task, dtype

    def forward(self, batch: Batch) -> Tensor:
        device, is_mixed = batch["input_ids"].device, self.dtype != torch.float32
        # A recording would keep the cached half-precision weights of its first step for ever.
        precision = torch.autocast(device.type, self.dtype, is_mixed, cache_enabled=False)
        kernels = attention_for_any_shape() if batch.buckets else nullcontext()
        with precision, kernels:
            return self.task.loss(batch)


class Passes:
    """Runs forward and backward passes, and exchanges their gradients between the processes."""

    def __init__(
        self, accelerator: Accelerator, loss: TaskLoss, feed: Feed, *, may_record: bool
    ) -> None:
        self.accelerator = accelerator
        recording = _recorded(loss, feed) if may_record and feed.has_one_shape else None
        self.is_recorded = recording is not None
        # DDP must come after the recording, and the weights must stay where that reads them.
        self.module = accelerator.prepare_model(recording or loss, device_placement=False)

    def run(self, batches: Sequence[Batch]) -> Tensor:
        """Leaves the step's gradients in the parameters, and returns this process's loss."""
        accelerator = self.accelerator
        total = torch.zeros((), device=accelerator.device)
        for index, batch in enumerate(batches):
            if self.is_recorded and index == 1:
                self._copy_gradients()
            is_last = index == len(batches) - 1
            exchange_if_last = nullcontext() if is_last else accelerator.no_sync(self.module)
            with exchange_if_last:
                loss = self.module(batch.to(accelerator.device))
                accelerator.backward(loss * accelerator.num_processes)  # DDP takes the mean
            total += loss.detach()
        return total

    def _copy_gradients(self) -> None:
        """Takes the gradients out of the recording's memory, which the next pass overwrites."""
        for parameter in self.module.parameters():
            if parameter.grad is not None:
                parameter.grad = parameter.grad.clone()


def _recorded(loss: TaskLoss, feed: Feed) -> nn.Module | None:
    """The recording, if it proves right in every process."""
    gc.collect()  # an earlier run's graph would spoil this capture, if it were freed during it
    recording, failures = None, []
    try:
        recording = record(loss, feed.example(0), feed.example(1))
    except RecordingError as error:
        failures.append(str(error))
    failures = gather_object(failures)
    if failures:
        logger.warning("The step runs without a CUDA graph, which is slower (%s).", failures[0])
        return None
    return recording
