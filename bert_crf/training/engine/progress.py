"""A run's speed and time left: a bar on a terminal, and occasional lines in a log."""

import logging
import time
from collections.abc import Sequence
from datetime import timedelta
from typing import Self

import rich.progress
from rich.console import Console

from bert_crf.progress import LOG_SECONDS
from bert_crf.training.engine.checkpoint import Position
from bert_crf.training.engine.recipe import Stage

logger = logging.getLogger(__name__)


class Progress:
    """One display for all stages. Their steps differ in size, so it counts planned tokens."""

    def __init__(self, stages: Sequence[Stage]) -> None:
        self._stages = stages
        self._sizes = [stage.recipe.steps * stage.recipe.batch_tokens for stage in stages]
        console = Console(stderr=True)
        self._has_bar = console.is_terminal and logger.isEnabledFor(logging.INFO)
        self._bar = rich.progress.Progress(
            rich.progress.BarColumn(bar_width=20),
            rich.progress.TextColumn("{task.description}"),
            console=console,
            disable=not self._has_bar,
            transient=True,
        )
        self._line = self._bar.add_task("starting", total=sum(self._sizes))
        self._seconds, self._tokens, self._planned_tokens = 0.0, 0, 0  # of this process's steps
        self._logged_at = self._advanced_at = time.monotonic()

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.stop()

    def start_stage(self) -> None:
        """Restarts the clock, so that the time between stages does not count in the speed."""
        self._advanced_at = time.monotonic()

    def steps_in_all(self, position: Position) -> int:
        """The steps taken so far, over all stages."""
        earlier = self._stages[: position.stage]
        return sum(stage.recipe.steps for stage in earlier) + position.step

    def advance(self, position: Position, steps: int, tokens: int) -> None:
        """Shows ``position``, which these new ``steps`` and ``tokens`` have reached."""
        stage, now = self._stages[position.stage], time.monotonic()
        self._seconds += now - self._advanced_at
        self._advanced_at = now
        self._tokens += tokens
        self._planned_tokens += steps * stage.recipe.batch_tokens

        done = sum(self._sizes[: position.stage]) + position.step * stage.recipe.batch_tokens
        seconds_left = (sum(self._sizes) - done) * self._seconds / self._planned_tokens
        parts = [
            stage.name,
            f"step {position.step}/{stage.recipe.steps}",
            f"loss {position.loss_sum / position.batch:.4f}",
            f"{self._tokens / self._seconds:,.0f} tokens/s",
            f"{timedelta(seconds=round(seconds_left))} left",
        ]
        status = ", ".join(filter(None, parts))
        self._bar.update(self._line, completed=done, description=status)
        is_due = now - self._logged_at > LOG_SECONDS or position.step == stage.recipe.steps
        if is_due and not self._has_bar:
            logger.info(status)
            self._logged_at = now


class ReadingProgress:
    """Logs now and then how much of the corpus a model has read."""

    def __init__(self, what: str, tokens: int) -> None:
        self._what, self._tokens, self._done = what, tokens, 0
        self._logged_at = time.monotonic()

    def advance(self, tokens: int) -> None:
        self._done += tokens
        if time.monotonic() - self._logged_at > LOG_SECONDS:
            logger.info(f"{self._what}: {self._done / self._tokens:.0%}")
            self._logged_at = time.monotonic()
