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

# Does one round of work, given its number, and returns how many characters that was.
Work = Callable[[int], int]

_work: list[Work] = []
_lasting = ExitStack()


@dataclass(frozen=True)
class Result:
    speed: float  # characters a second, the median over the rounds
    gigabytes: float  # peak resident memory


def race(setups: Mapping[str, Callable[[], Work]], rounds: int) -> dict[str, Result]:
    """Each setup loads its model and warms up, untimed."""
    pools = {name: ProcessPoolExecutor(1, get_context("spawn")) for name in setups}
    for name, pool in pools.items():
        pool.submit(_set_up, setups[name]).result()
    laps = [
        {name: pool.submit(_lap, i).result() for name, pool in pools.items()} for i in range(rounds)
    ]
    for pool in pools.values():
        pool.shutdown()
    return {
        name: Result(median(lap[name].speed for lap in laps), laps[-1][name].gigabytes)
        for name in setups
    }


def report(title: str, results: Mapping[str, Result]) -> None:
    print(f"\n{title}")
    for name, result in results.items():
        ratio = results["ours"].speed / result.speed
        print(
            f"  {name:9}{result.speed:10,.0f} characters/s{result.gigabytes:6.1f} GB"
            f"   ours is {ratio:.2f} times as fast",
            flush=True,
        )


def seconds(function: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    function(*arguments)
    wait_for_device()
    return time.perf_counter() - started


def wait_for_device() -> None:
    torch = sys.modules.get("torch")
    if torch and torch.cuda.is_initialized():
        torch.cuda.synchronize()


def run_command(*words: object) -> tuple[float, float]:
    """The seconds and peak megabytes of ``bert-crf WORDS``, start-up included."""
    command, started = [sys.executable, "-m", "bert_crf", *map(str, words)], time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def _set_up(setup: Callable[[], Work]) -> None:
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    _lasting.enter_context(keeping_freed_memory())  # every contender gets our allocator setting
    _work.append(setup())
    wait_for_device()


def _lap(number: int) -> Result:
    started = time.perf_counter()
    characters = _work[0](number)
    wait_for_device()
    speed = characters / (time.perf_counter() - started)
    return Result(speed, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20)
