"""A run's own ``Accelerator``, which leaves the calling program's process as it found it."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import torch
from accelerate import Accelerator, PartialState
from accelerate.state import AcceleratorState, GradientState
from accelerate.tracking import get_available_trackers
from accelerate.utils import DDPCommunicationHookType, DistributedDataParallelKwargs

from bert_crf.core.errors import UserError
from bert_crf.machine.hardware import choose_dtype
from bert_crf.machine.precision import Precision
from bert_crf.machine.processes import join_processes


@contextmanager
def own_process_state() -> Iterator[None]:
    """Joins the other processes. Afterwards, restores what training changes in this one."""
    with ExitStack() as stack:
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        had_state = bool(PartialState._shared_state)
        state = join_processes()
        if not had_state and state.num_processes == 1:
            stack.callback(PartialState._reset_state)
        # accelerate keeps one precision for a whole process, which may be the caller's.
        for shared in (AcceleratorState._shared_state, GradientState._shared_state):
            stack.callback(shared.update, dict(shared))
            stack.callback(shared.clear)
            shared.clear()
        has_cuda = state.device.type == "cuda" and torch.cuda.is_available()
        stack.enter_context(torch.random.fork_rng([state.device] if has_cuda else []))
        stack.enter_context(warnings.catch_warnings())
        # A recording's gradients are meant to come from another stream.
        warnings.filterwarnings("ignore", "The AccumulateGrad node's stream")
        yield


def check_trackers(names: list[str]) -> None:
    """Refuses a tracker that is not installed."""
    installed = [str(tracker) for tracker in get_available_trackers()]
    for name in names:
        if name not in installed:
            raise UserError(
                f"train.trackers: {name} is not installed. Install it with pip, or choose from "
                f"{installed}."
            )


def make_accelerator(
    precision: Precision, trackers: list[str], folder: Path, *, uses_every_weight: bool
) -> Accelerator:
    """An accelerator for the exchange, the trackers and float16's scaler."""
    state = PartialState()
    is_float16 = choose_dtype(precision, state.device) == torch.float16
    # Gradients cross between GPUs in half the bytes, unless full precision was asked for.
    is_compressed = state.backend == "nccl" and precision != "float32"
    exchange = DistributedDataParallelKwargs(
        comm_hook=DDPCommunicationHookType.BF16 if is_compressed else DDPCommunicationHookType.NO,
        find_unused_parameters=not uses_every_weight,
        gradient_as_bucket_view=True,
    )
    return Accelerator(
        cpu=state.device.type == "cpu",
        mixed_precision="fp16" if is_float16 and state.device.type != "cpu" else "no",  # a scaler
        log_with=trackers or None,
        project_dir=str(folder),
        kwargs_handlers=[exchange],
    )
