"""Keeps glibc from returning each freed tensor to the system, only to fault it back in."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

# The option numbers of mallopt.
TRIM_THRESHOLD, MAPPING_THRESHOLD, MOST_MAPPINGS = -1, -3, -4


@contextmanager
def keeping_freed_memory() -> Iterator[None]:
    """Afterwards the memory is returned, and so is whatever large block is freed later."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(MOST_MAPPINGS, 0)
    libc.mallopt(TRIM_THRESHOLD, 2**31 - 1)
    try:
        yield
    finally:
        # The settings cannot be read. These are what glibc moves to by itself under such loads.
        libc.mallopt(MOST_MAPPINGS, 65_536)
        libc.mallopt(MAPPING_THRESHOLD, 32 * 2**20)
        libc.mallopt(TRIM_THRESHOLD, 64 * 2**20)
        libc.malloc_trim(0)
