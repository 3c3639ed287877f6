"""Working as one of several processes, under a launcher."""

import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import torch
from accelerate import PartialState
from accelerate.utils import gather_object, parse_flag_from_env

T = TypeVar("T")
R = TypeVar("R")

_IS_LAUNCHED = "ACCELERATE_MIXED_PRECISION" in os.environ  # accelerate launch always sets it
_LAUNCHER = os.getppid()


def join_processes() -> PartialState:
    """Find the other processes, if any, and take this one's share of the cores."""
    # accelerate launch sets one thread, which would leave all other cores idle.
    if _IS_LAUNCHED and os.environ.get("OMP_NUM_THREADS") == "1":
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        torch.set_num_threads(max(1, (cores or 1) // int(os.environ.get("LOCAL_WORLD_SIZE", 1))))
    # Unless told that they are on CPUs, several processes would each train alone.
    is_on_cpu = parse_flag_from_env("ACCELERATE_USE_CPU") or not torch.accelerator.is_available()
    return PartialState(cpu=is_on_cpu)


def on_main(compute: Callable[[], T]) -> T:
    """Compute in the main process alone, and hand the result to all."""
    return gather_object([compute()] if PartialState().is_main_process else [])[0]


def map_shared(function: Callable[[Sequence[T]], Sequence[R]], items: Sequence[T]) -> list[R]:
    """Each item's result, in order and in every process, with each computed exactly once."""
    state = PartialState()
    count = state.num_processes
    parts = gather_object([function(items[state.process_index :: count])])
    return [parts[index % count][index // count] for index in range(len(items))]


@contextmanager
def stop_requests() -> Iterator[Callable[[], bool]]:
    """Turn Ctrl-C and SIGTERM into a question, so that the caller can save first."""
    received: list[int] = []
    is_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if is_main_thread else ()
    previous = {n: signal.signal(n, lambda number, _: received.append(number)) for n in numbers}
    try:
        # With one process, accelerate launch dies of SIGTERM without passing it on.
        yield lambda: bool(received) or (_IS_LAUNCHED and os.getppid() != _LAUNCHER)
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
