"""Working as one of several processes, under a launcher."""

import atexit
import gc
import os
import sys
from collections.abc import Callable, Sequence
from datetime import timedelta

import torch
from accelerate import PartialState
from accelerate.utils import gather_object, parse_flag_from_env

from bert_crf.machine.hardware import best_device, fit_threads_to_cores

# The others wait while the main process downloads, encodes or listens for input, and NCCL would
# give up after ten minutes. A process that dies is noticed by the launcher, not by this.
PATIENCE = timedelta(days=7)


def join_processes() -> PartialState:
    """Find the other processes, if any, and take this one's share of the cores."""
    fit_threads_to_cores()
    # Unless told that they are on CPUs, several processes would each train alone.
    is_on_cpu = parse_flag_from_env("ACCELERATE_USE_CPU") or best_device().type == "cpu"
    if int(os.environ.get("WORLD_SIZE", 1)) == 1 or torch.distributed.is_initialized():
        return PartialState(cpu=is_on_cpu)
    lacks_nccl = torch.cuda.is_available() and not torch.distributed.is_nccl_available()  # Windows
    state = PartialState(cpu=is_on_cpu, timeout=PATIENCE, backend="gloo" if lacks_nccl else None)
    # After one process's failure, leaving NCCL would wait for the others, who wait for it.
    if state.backend != "nccl":
        atexit.register(leave_processes)
    return state


def leave_processes() -> None:
    """Stops the group's threads, one of which could otherwise abort the exiting interpreter."""
    gc.collect()  # a finished run's DDP wrapper would keep the group alive
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()


def on_main[T](compute: Callable[[], T]) -> T:
    """Computes in the main process alone, and returns the result in every process."""
    results: list[T] = []  # stays empty if compute raises, which tells the others
    if PartialState().is_main_process:
        try:
            results.append(compute())
        finally:
            gather_object(results)
    else:
        results = gather_object([])
        if not results:
            sys.exit(1)  # the main process says why
    return results[0]


def map_shared[T, R](function: Callable[[Sequence[T]], Sequence[R]], items: Sequence[T]) -> list[R]:
    """Each item's result, in order and in every process, with each computed exactly once."""
    state = PartialState()
    # The items are dealt out in turn, like cards, and the results are collected in the same way.
    own_items = items[state.process_index :: state.num_processes]
    by_process = gather_object([function(own_items)])
    results = []
    for index in range(len(items)):
        turn, process = divmod(index, state.num_processes)
        results.append(by_process[process][turn])
    return results
