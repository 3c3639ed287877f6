"""This Python process: its launcher, its cores and its start-up. Nothing here needs PyTorch."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

IS_LAUNCHED = "ACCELERATE_MIXED_PRECISION" in os.environ  # accelerate launch always sets it
CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def usable_cores() -> int:
    """This process's share of what affinity and a container's quota leave, or what was asked."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # no quota is written "max"
        quota, period = map(int, CPU_QUOTA.read_text().split())
        cores = min(cores, -(-quota // period))
    with suppress(KeyError, ValueError):
        asked = int(os.environ["OMP_NUM_THREADS"].partition(",")[0])
        # accelerate launch asks for one thread by itself, which would leave the other cores idle.
        if asked > (1 if IS_LAUNCHED else 0):
            return min(cores, asked)
    return max(1, cores // int(os.environ.get("LOCAL_WORLD_SIZE", 1)))


@contextmanager
def quick_imports() -> Iterator[None]:
    """Large libraries make a million lasting objects, which the collector would scan repeatedly."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
