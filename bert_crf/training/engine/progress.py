"""Speed and time left: a bar on a terminal, and occasional lines in a log."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

logger = logging.getLogger(__name__)

LOG_SECONDS = 15


@contextmanager
def progress_display(done: int, steps: int) -> Iterator[Callable[[int, int, float], None]]:
    """Yields a function to call with the steps done, the new tokens, and the loss."""
    console = Console(stderr=True)
    has_bar = console.is_terminal and logger.isEnabledFor(logging.INFO)
    bar = Progress(
        BarColumn(bar_width=20),
        TextColumn("{task.description}"),
        console=console,
        disable=not has_bar,
        transient=True,
    )
    task = bar.add_task("starting", total=steps, completed=done)
    started = logged = time.monotonic()
    all_tokens = 0

    def advance(step: int, tokens: int, loss: float) -> None:
        nonlocal logged, all_tokens
        all_tokens += tokens
        now = time.monotonic()
        left = timedelta(seconds=round((now - started) / (step - done) * (steps - step)))
        speed = all_tokens / (now - started)
        status = f"step {step}/{steps}, loss {loss:.4f}, {speed:,.0f} tokens/s, {left} left"
        bar.update(task, completed=step, description=status)
        if not has_bar and (now - logged > LOG_SECONDS or step == steps):
            logger.info(status)
            logged = now

    with bar:
        yield advance
