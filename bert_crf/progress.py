"""How far long work has come, and the time left: one line on a terminal, and several in a log."""

import logging
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TypeVar

T = TypeVar("T")

QUIET_SECONDS = 3.0  # shorter work shows nothing
LOG_SECONDS = 15.0

logger = logging.getLogger(__name__)


def with_progress(
    chunks: Iterable[list[T]], share_done: Callable[[int, T], float | None]
) -> Iterator[list[T]]:
    """The same chunks. Each counts as done when the next is asked for.

    ``share_done`` gets the number of items so far and the last one. It may give None.
    """
    started, count = time.monotonic(), 0
    with _live_line() if sys.stderr.isatty() else _log_lines() as show:
        for chunk in chunks:
            yield chunk
            count += len(chunk)
            seconds = time.monotonic() - started
            if chunk and seconds >= QUIET_SECONDS:
                show(_status(count, share_done(count, chunk[-1]), seconds))


def _status(count: int, share: float | None, seconds: float) -> str:
    if not share or share >= 1:
        return f"{count:,} texts done"
    left = timedelta(seconds=round(seconds * (1 - share) / share))
    return f"{count:,} texts done, {share:.0%}, {left} left"


@contextmanager
def _live_line() -> Iterator[Callable[[str], None]]:
    from rich.console import Console
    from rich.live import Live

    line = Live(console=Console(stderr=True), transient=True, redirect_stdout=False)

    def show(status: str) -> None:
        line.update(status)
        line.start()

    try:
        yield show
    finally:
        line.stop()


@contextmanager
def _log_lines() -> Iterator[Callable[[str], None]]:
    due = time.monotonic()

    def show(status: str) -> None:
        nonlocal due
        if time.monotonic() >= due:
            logger.info("%s", status)
            due = time.monotonic() + LOG_SECONDS

    yield show
