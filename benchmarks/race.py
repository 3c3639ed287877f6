"""Times contenders in turn, each in a process of its own, so that none shares an allocator."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from multiprocessing import get_context
from statistics import median

from bert_crf.machine.allocator import keeping_freed_memory

# Does one round of work, and returns how many characters that was.
Work = Callable[[], int]

# The state of a contender's own process.
_work: Work | None = None
_for_the_whole_process = ExitStack()


@dataclass(frozen=True)
class Result:
    speed: float  # characters a second, the median over the rounds
    gigabytes: float  # peak resident memory


def race(setups: Mapping[str, Callable[[], Work]], rounds: int) -> dict[str, Result]:
    """Each contender's result. Its setup loads its model and warms up, untimed."""
    processes = {}
    for name, setup in setups.items():
        processes[name] = ProcessPoolExecutor(1, get_context("spawn"))
        processes[name].submit(_set_up, setup).result()

    laps: dict[str, list[Result]] = {name: [] for name in setups}
    for _ in range(rounds):
        for name, process in processes.items():
            laps[name].append(process.submit(_lap).result())

    results = {}
    for name, process in processes.items():
        process.shutdown()
        speed = median(lap.speed for lap in laps[name])
        results[name] = Result(speed, laps[name][-1].gigabytes)
    return results


def report(title: str, results: Mapping[str, Result]) -> None:
    """Prints each contender's result beside that of ``ours``."""
    print(f"\n{title}")
    for name, result in results.items():
        ratio = results["ours"].speed / result.speed
        print(
            f"  {name:9}{result.speed:10,.0f} characters/s{result.gigabytes:6.1f} GB"
            f"   ours is {ratio:.2f} times as fast",
            flush=True,
        )


def seconds(function: Callable[..., object], *arguments: object) -> float:
    """How long the call takes, with whatever it leaves queued on a GPU."""
    started = time.perf_counter()
    function(*arguments)
    wait_for_device()
    return time.perf_counter() - started


def wait_for_device() -> None:
    torch = sys.modules.get("torch")  # a benchmark that has no use for it does not import it
    if torch and torch.cuda.is_initialized():
        torch.cuda.synchronize()


def run_command(*words: object) -> tuple[float, float]:
    """The seconds and peak megabytes of ``bert-crf WORDS``, start-up included."""
    command = [sys.executable, "-m", "bert_crf", *map(str, words)]
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def peak_gigabytes() -> float:
    """The most resident memory that this process has had."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def _set_up(setup: Callable[[], Work]) -> None:
    global _work
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    _for_the_whole_process.enter_context(keeping_freed_memory())  # every contender gets this
    _work = setup()
    wait_for_device()


def _lap() -> Result:
    started = time.perf_counter()
    characters = _work()
    wait_for_device()
    speed = characters / (time.perf_counter() - started)
    return Result(speed, peak_gigabytes())
