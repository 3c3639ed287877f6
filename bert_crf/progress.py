"""How far long work has come, and the time left: one line on a terminal, and several in a log."""

import logging
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import NamedTuple

QUIET_SECONDS = 3.0  # shorter work shows nothing
LOG_SECONDS = 15.0

logger = logging.getLogger(__name__)


class _Moment(NamedTuple):
    seconds: float
    share: float  # of the work that is done


def with_progress[T](
    chunks: Iterable[list[T]], share_done: Callable[[int, T], float | None]
) -> Iterator[list[T]]:
    """Passes the chunks on, and shows progress. Each counts as done when the next is asked for.

    ``share_done`` gets the number of texts so far and the last one. It may give None.
    """
    started = time.monotonic()
    count = 0
    first = None  # the pace is taken from here on, since the first chunk waited for the reading
    display = _live_line() if sys.stderr.isatty() else _log_lines()
    with display as show:
        for chunk in chunks:
            if not chunk:
                continue
            yield chunk
            count += len(chunk)
            now = _Moment(time.monotonic(), share_done(count, chunk[-1]) or 0)
            if first is None:
                first = now
            elif now.seconds - started >= QUIET_SECONDS:
                show(f"{count:,} texts done{_time_left(first, now)}")


def with_progress_to[T](total: int, chunks: Iterable[list[T]]) -> Iterator[list[T]]:
    """``with_progress`` for chunks that hold ``total`` texts in all."""
    return with_progress(chunks, lambda count, _: count / total)


def _time_left(first: _Moment, now: _Moment) -> str:
    """Such as ``, 40%, 0:01:30 left``, or nothing if the pace is unknown or the work is done."""
    if not first.share < now.share < 1:
        return ""
    seconds_for_all = (now.seconds - first.seconds) / (now.share - first.share)
    left = timedelta(seconds=round(seconds_for_all * (1 - now.share)))
    return f", {now.share:.0%}, {left} left"


@contextmanager
def _live_line() -> Iterator[Callable[[str], None]]:
    """Gives a function that shows a status on one line, which is wiped at the end."""
    from rich.console import Console
    from rich.live import Live

    console = Console(stderr=True, highlight=False)
    line = Live(console=console, transient=True, redirect_stdout=False)

    def show(status: str) -> None:
        line.update(status)
        line.start()

    try:
        yield show
    finally:
        line.stop()


@contextmanager
def _log_lines() -> Iterator[Callable[[str], None]]:
    """Gives a function that logs a status, at most once in ``LOG_SECONDS``."""
    due = time.monotonic()

    def show(status: str) -> None:
        nonlocal due
        if time.monotonic() >= due:
            logger.info("%s", status)
            due = time.monotonic() + LOG_SECONDS

    yield show
