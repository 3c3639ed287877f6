"""How many threads prediction may use, without a lasting change to the caller's setting."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

_FIRST_PROCESS = os.getpid()


def is_forked() -> bool:
    """Whether this is a fork, which lacks its parent's worker threads and would wait for them."""
    return os.getpid() != _FIRST_PROCESS


@contextmanager
def torch_threads(at_most: int) -> Iterator[None]:
    """Inside, PyTorch runs at most this many threads, and only one in a forked process."""
    import torch  # here, because an export runs without it

    before = torch.get_num_threads()
    wanted = 1 if is_forked() else min(before, at_most)
    if wanted == before:
        yield
        return
    torch.set_num_threads(wanted)
    try:
        yield
    finally:
        torch.set_num_threads(before)
