"""Keeps glibc from returning each freed tensor to the system, only to fault it back in."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

# The options of mallopt.
TRIM_THRESHOLD = -1  # more free memory than this at the heap's end goes back to the system
MAPPING_THRESHOLD = -3  # a larger block gets a mapping of its own, which ends when it is freed
MOST_MAPPINGS = -4

MEGABYTE = 2**20
LARGEST_C_INT = 2**31 - 1


@contextmanager
def keeping_freed_memory() -> Iterator[None]:
    """Inside, freed memory stays with the process. Afterwards glibc returns it as usual."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(MOST_MAPPINGS, 0)
    libc.mallopt(TRIM_THRESHOLD, LARGEST_C_INT)
    try:
        yield
    finally:
        # The settings cannot be read. These are what glibc moves to by itself under such loads.
        libc.mallopt(MOST_MAPPINGS, 65_536)
        libc.mallopt(MAPPING_THRESHOLD, 32 * MEGABYTE)
        libc.mallopt(TRIM_THRESHOLD, 64 * MEGABYTE)
        libc.malloc_trim(0)


def keep_blocks_between_calls() -> None:
    """Frees one large block. From then on, glibc keeps smaller ones for the model's next call."""
    np.empty(31 * MEGABYTE, np.uint8)  # just under the most that glibc adapts to
