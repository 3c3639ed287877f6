"""The one training loop."""

import logging
import math
import time
from typing import Any

import torch

from bert_crf.core.errors import UserError
from bert_crf.training.checkpoint import Checkpoint, Position
from bert_crf.training.processes import stop_requests
from bert_crf.training.progress import progress_display
from bert_crf.training.stepper import Stepper

logger = logging.getLogger(__name__)

CHECKPOINT_SECONDS = 300


class Loop:
    """Trains, scores the averaged weights after each epoch, and leaves the best in the model."""

    def __init__(self, stepper: Stepper, checkpoint: Checkpoint) -> None:
        self.stepper, self.checkpoint = stepper, checkpoint
        self.accelerator, self.metric = stepper.accelerator, stepper.objective.metric
        self.position = Position()
        self.saved_at = time.monotonic()

    def run(self, *, resume: bool) -> list[dict[str, Any]]:
        """Returns each epoch's loss and dev score."""
        if resume:
            self._resume()
        position, recipe = self.position, self.stepper.recipe
        with (
            stop_requests() as must_stop,
            progress_display(position.step, recipe.steps) as advance,
        ):
            while not self._is_done():
                batches = recipe.batches(len(position.history))
                for items in batches[position.batch :]:
                    loss = self.stepper.step(position.step, items)
                    loss, is_stopping, is_due = self._agree(loss, must_stop(), self._is_due())
                    self._record(loss)
                    advance(int(recipe.lengths[items].sum()), position.loss_sum / position.batch)
                    if position.batch == len(batches) or position.step == recipe.steps:
                        self._end_epoch()
                    if is_stopping or is_due:
                        self._save()
                    if is_stopping:
                        logger.warning("Saved at step %d; the same command resumes.", position.step)
                        raise KeyboardInterrupt
                    if self._is_done():
                        break
        self.accelerator.wait_for_everyone()
        self.stepper.objective.model.load_state_dict(self.checkpoint.best(), strict=False)
        return position.history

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
        value = self.stepper.objective.evaluate(averaged)[self.metric]
        epoch, loss = len(position.history) + 1, position.loss_sum / position.batch
        position.history.append(
            {"step": position.step, "epoch": epoch, "loss": loss, self.metric: value}
        )
        position.batch, position.loss_sum = 0, 0.0
        if not self._epochs_since_best() and self.accelerator.is_main_process:
            self.checkpoint.keep_best(averaged)
        self.accelerator.log({f"dev/{self.metric}": value}, step=position.step)
        logger.info("Epoch %d: loss %.4f, dev %s %.4f", epoch, loss, self.metric, value)

    def _epochs_since_best(self) -> int:
        """A tie goes to the later epoch."""
        latest_first = [epoch[self.metric] for epoch in reversed(self.position.history)]
        return latest_first.index(max(latest_first)) if latest_first else 0

    def _is_done(self) -> bool:
        patience = self.stepper.schedule.patience or math.inf
        return (
            self.position.step >= self.stepper.recipe.steps or self._epochs_since_best() >= patience
        )

    def _is_due(self) -> bool:
        if every := self.stepper.schedule.checkpoint_steps:
            return (self.position.step + 1) % every == 0
        return time.monotonic() - self.saved_at > CHECKPOINT_SECONDS

    def _save(self) -> None:
        if self.accelerator.is_main_process:
            if scaler := self.accelerator.scaler:
                self.position.scaler = scaler.state_dict()
            self.checkpoint.save(self.position, self.stepper.state())
        self.accelerator.wait_for_everyone()
        self.saved_at = time.monotonic()

    def _resume(self) -> None:
        self.position, groups = self.checkpoint.load()
        if (best := groups.pop("best", None)) and self.accelerator.is_main_process:
            self.checkpoint.keep_best(best)
        self.stepper.restore(groups)
        if self.accelerator.scaler and self.position.scaler:
            self.accelerator.scaler.load_state_dict(self.position.scaler)
        logger.info("Resuming from step %d.", self.position.step)
