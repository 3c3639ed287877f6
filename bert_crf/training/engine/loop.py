"""The one training loop."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch

from bert_crf.core.errors import UserError
from bert_crf.training.engine.checkpoint import Checkpoint, Position
from bert_crf.training.engine.progress import progress_display
from bert_crf.training.engine.stepper import Stepper
from bert_crf.training.engine.stopping import StopRequests

logger = logging.getLogger(__name__)

CHECKPOINT_SECONDS = 300


class Loop:
    """Trains, scores the averaged weights after each epoch, and leaves the best in the model."""

    def __init__(self, stepper: Stepper, checkpoint: Checkpoint) -> None:
        self.stepper, self.checkpoint = stepper, checkpoint
        self.accelerator, self.metric = stepper.accelerator, stepper.objective.metric
        self.position = Position()
        self.stops = StopRequests()
        self.saved_at = time.monotonic()

    @contextmanager
    def run(self, *, resume: bool) -> Iterator[list[dict[str, Any]]]:
        """Yields each epoch's loss and dev score. If the block fails, the run is saved."""
        if resume:
            self._resume()
        with self.stops:
            with progress_display(self.position.step, self.stepper.recipe.steps) as advance:
                while not self._is_done():
                    self._train_epoch(advance)
                    self._end_epoch()
            with self._saved_if_stopped():
                self.accelerator.wait_for_everyone()
                self.stepper.objective.model.load_state_dict(self.checkpoint.best(), strict=False)
                yield self.position.history

    def _train_epoch(self, advance: Callable[[int, float], None]) -> None:
        position, recipe = self.position, self.stepper.recipe
        batches = recipe.batches(len(position.history))[position.batch :]
        for items in batches[: recipe.steps - position.step]:
            loss = self.stepper.step(position.step, items)
            loss, is_stopping, is_due = self._agree(loss, self.stops.is_waiting, self._is_due())
            self._record(loss)
            if is_stopping:
                with self._saved_if_stopped():
                    raise KeyboardInterrupt
            advance(int(recipe.lengths[items].sum()), position.loss_sum / position.batch)
            if is_due:
                self._save()

    @contextmanager
    def _saved_if_stopped(self) -> Iterator[None]:
        """For work that leaves the training state alone, and so can be dropped at any moment."""
        try:
            with self.stops.at_once():
                yield
        except BaseException:
            self._save()
            logger.warning("Saved at step %d; the same command resumes.", self.position.step)
            raise

    def _agree(self, loss: torch.Tensor, *flags: bool) -> list[Any]:
        """Sums over processes, so that all of them stop, save or fail at the same step."""
        own = torch.cat([loss[None], loss.new_tensor(flags)])
        return self.accelerator.reduce(own, "sum").tolist()

    def _record(self, loss: float) -> None:
        if not math.isfinite(loss):
            raise UserError(
                f"the loss is not finite at step {self.position.step + 1}; no model was saved. "
                "Lower train.learning_rate, or set train.precision=float32"
            )
        self.position.step += 1
        self.position.batch += 1
        self.position.loss_sum += loss
        self.accelerator.log({"train/loss": loss}, step=self.position.step)

    def _end_epoch(self) -> None:
        position, averaged = self.position, self.stepper.averaged
        with self._saved_if_stopped():
            value = self.stepper.objective.evaluate(averaged)[self.metric]
        epoch, loss = len(position.history) + 1, position.loss_sum / position.batch
        position.history.append(
            {"step": position.step, "epoch": epoch, "loss": loss, self.metric: value}
        )
        position.batch, position.loss_sum = 0, 0.0
        if value == max(self._scores()) and self.accelerator.is_main_process:  # later wins a tie
            self.checkpoint.keep_best(averaged)
        self.accelerator.log({f"dev/{self.metric}": value}, step=position.step)
        logger.info("Epoch %d: loss %.4f, dev %s %.4f", epoch, loss, self.metric, value)

    def _scores(self) -> list[float]:
        return [epoch[self.metric] for epoch in self.position.history]

    def _is_done(self) -> bool:
        if self.position.batch or not (scores := self._scores()):
            return False  # an epoch is still to be scored
        epochs_without_gain = len(scores) - 1 - scores.index(max(scores))
        is_stale = epochs_without_gain >= (self.stepper.schedule.patience or math.inf)
        return is_stale or self.position.step == self.stepper.recipe.steps

    def _is_due(self) -> bool:
        if every := self.stepper.schedule.checkpoint_steps:
            return (self.position.step + 1) % every == 0
        return time.monotonic() - self.saved_at > CHECKPOINT_SECONDS

    def _save(self) -> None:
        if self.accelerator.is_main_process:
            if scaler := self.accelerator.scaler:
                self.position.scaler = scaler.state_dict()
            groups = self.stepper.state().items()
            state = {kind: {k: v.cpu() for k, v in group.items()} for kind, group in groups}
            self.stops.finish(lambda: self.checkpoint.save(self.position, state))
        self.saved_at = time.monotonic()

    def _resume(self) -> None:
        self.position, groups = self.checkpoint.load()
        if (best := groups.pop("best", None)) and self.accelerator.is_main_process:
            self.checkpoint.keep_best(best)
        self.stepper.restore(groups)
        if self.accelerator.scaler and self.position.scaler:
            self.accelerator.scaler.load_state_dict(self.position.scaler)
        logger.info("Resuming from step %d.", self.position.step)
