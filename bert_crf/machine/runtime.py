"""This Python process: its launcher, its cores and its start-up. Nothing here needs PyTorch."""

import gc
import math
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

IS_LAUNCHED = "ACCELERATE_MIXED_PRECISION" in os.environ  # accelerate launch always sets it
CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def usable_cores() -> int:
    """How many threads this process should run: as many as were asked for, or else its share."""
    cores = _available_cores()
    asked = _threads_asked_for()
    if asked is not None:
        return min(cores, asked)
    processes_here = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    return max(1, cores // processes_here)


def _available_cores() -> int:
    """The cores that the process's affinity and a container's quota leave."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    try:
        quota, period = CPU_QUOTA.read_text().split()
        return min(cores, math.ceil(int(quota) / int(period)))
    except (OSError, ValueError):  # there is no such file, or the quota is "max"
        return cores


def _threads_asked_for() -> int | None:
    """The first number in ``OMP_NUM_THREADS``, if it is one that the user may have chosen."""
    try:
        asked = int(os.environ["OMP_NUM_THREADS"].split(",")[0])
    except (KeyError, ValueError):
        return None
    # accelerate launch asks for one thread by itself, which would leave the other cores idle.
    if asked < 1 or (asked == 1 and IS_LAUNCHED):
        return None
    return asked


@contextmanager
def quick_imports() -> Iterator[None]:
    """Inside, the garbage collector is off.

    Importing a large library makes a million lasting objects, which it would scan again and again.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
