"""The one training loop."""

import logging
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

from bert_crf.core.errors import UserError
from bert_crf.training.engine.checkpoint import TASK, Checkpoint, Position, Sections
from bert_crf.training.engine.progress import Progress
from bert_crf.training.engine.stepper import Stepper
from bert_crf.training.engine.stopping import StopRequests

logger = logging.getLogger(__name__)

CHECKPOINT_SECONDS = 300
STEPS_AHEAD = 16  # how far the host may run ahead of a GPU before it reads the losses

History = list[dict[str, Any]]  # each epoch's step, loss and dev score


class Loop:
    """Trains one stage, and scores the averaged weights after each epoch.

    It leaves the last of them in the model or, with ``train.patience``, the best.
    """

    def __init__(
        self,
        stepper: Stepper,
        checkpoint: Checkpoint,
        position: Position,
        stops: StopRequests,
        progress: Progress,
    ) -> None:
        self.stepper, self.checkpoint, self.position = stepper, checkpoint, position
        self.stops, self.progress = stops, progress
        self.accelerator, self.metric = stepper.accelerator, stepper.task.metric
        self.patience = stepper.schedule.patience
        self.saved_at = time.monotonic()

    def train(self) -> History:
        """Trains from the position to the stage's end, and returns the stage's history."""
        if self.accelerator.scaler and self.position.scaler:  # it carries on from stage to stage
            self.accelerator.scaler.load_state_dict(self.position.scaler)
        if self.position.step:
            self._resume()
        self.progress.start_stage()
        while not self._is_done():
            self._train_epoch()
            self._end_epoch()
        with self.saved_if_stopped():
            self.accelerator.wait_for_everyone()
            final = self.checkpoint.best() if self.patience else self.stepper.averaged
            self.stepper.task.model.load_state_dict(final, strict=False)
        return self.position.history

    def save_for_next_stage(self) -> Position:
        """Replaces the checkpoint with the start of the next stage, and returns that position."""
        self.accelerator.wait_for_everyone()  # until all have read the best weights
        position = Position(stage=self.position.stage + 1, recipe=self.position.recipe)
        if self.accelerator.is_main_process:
            self.checkpoint.forget_best()
        self._write(position, {})
        return position

    @contextmanager
    def saved_if_stopped(self) -> Iterator[None]:
        """Saves the run if the block fails or is stopped, which may happen at any moment.

        So the block must leave the training state alone.
        """
        try:
            with self.stops.at_once():
                yield
        except BaseException:
            self._save()
            logger.warning("Saved at step %d; the same command resumes.", self.position.step)
            raise

    def _resume(self) -> None:
        sections = self.checkpoint.sections()
        best = sections.pop("best", None)
        if best and self.patience and self.accelerator.is_main_process:
            self.checkpoint.keep_best(best)
        sections.pop(TASK, None)
        self.stepper.restore(sections)
        logger.info("Resuming from step %d.", self.position.step)

    def _train_epoch(self) -> None:
        position, stepper = self.position, self.stepper
        steps = stepper.feed.epoch(len(position.history))[position.batch :]
        steps = steps[: stepper.recipe.steps - position.step]
        unread: list[Tensor] = []  # losses that the device may still be computing
        tokens = 0
        for index, items in enumerate(steps):
            number = position.step + len(unread)
            unread.append(stepper.step(number, items))
            tokens += int(stepper.task.lengths[items].sum())
            if index == len(steps) - 1 or self._must_read(number + 1, len(unread)):
                self._read(unread)
                self.progress.advance(position, len(unread), tokens)
                unread, tokens = [], 0

    def _must_read(self, steps_taken: int, unread: int) -> bool:
        """Whether to wait for the unread losses now.

        Several processes must all read together, so there this depends on the step alone.
        """
        if unread == STEPS_AHEAD or not self.stepper.feed.has_one_shape:
            return True
        is_alone = self.accelerator.num_processes == 1
        return self._is_checkpoint_step(steps_taken) or (is_alone and self.stops.is_waiting)

    def _read(self, losses: list[Tensor]) -> None:
        """Waits for the steps taken so far. All processes then fail, stop or save together.

        Nothing is saved or scored between two reads, so a diverged step reaches no checkpoint.
        """
        is_late = time.monotonic() - self.saved_at > CHECKPOINT_SECONDS
        flags = torch.tensor([self.stops.is_waiting, is_late], dtype=torch.float32)
        own = torch.cat([torch.stack(losses), flags.to(self.accelerator.device)])
        *summed, any_stopping, any_late = self.accelerator.reduce(own, "sum").tolist()
        for loss in summed:
            self._record(loss)
        if any_stopping:
            with self.saved_if_stopped():
                raise KeyboardInterrupt
        is_by_time = self.stepper.schedule.checkpoint_steps is None
        if self._is_checkpoint_step(self.position.step) or (is_by_time and any_late):
            self._save()

    def _is_checkpoint_step(self, steps_taken: int) -> bool:
        every = self.stepper.schedule.checkpoint_steps
        return every is not None and steps_taken % every == 0

    def _record(self, loss: float) -> None:
        if not math.isfinite(loss):
            raise UserError(
                f"the loss is not finite at step {self.position.step + 1}; no model was saved. "
                "Lower train.learning_rate, or set train.precision=float32"
            )
        self.position.step += 1
        self.position.batch += 1
        self.position.loss_sum += loss
        self._track("train/loss", loss)

    def _track(self, name: str, value: float) -> None:
        self.accelerator.log({name: value}, step=self.progress.steps_in_all(self.position))

    def _end_epoch(self) -> None:
        position, averaged = self.position, self.stepper.averaged
        with self.saved_if_stopped():
            value = self.stepper.task.evaluate(averaged)[self.metric]
        epoch = len(position.history) + 1
        loss = position.loss_sum / position.batch
        position.history.append(
            {"step": position.step, "epoch": epoch, "loss": loss, self.metric: value}
        )
        position.batch, position.loss_sum = 0, 0.0
        is_best = value == max(self._scores())  # the later epoch wins a tie
        if self.patience and is_best and self.accelerator.is_main_process:
            self.checkpoint.keep_best(averaged)
        self._track(f"dev/{self.metric}", value)
        logger.info("Epoch %d: loss %.4f, dev %s %.4f", epoch, loss, self.metric, value)

    def _scores(self) -> list[float]:
        return [epoch[self.metric] for epoch in self.position.history]

    def _is_done(self) -> bool:
        scores = self._scores()
        if self.position.batch or not scores:
            return False  # an epoch is still to be scored
        epochs_without_gain = len(scores) - 1 - scores.index(max(scores))
        is_stale = self.patience is not None and epochs_without_gain >= self.patience
        return is_stale or self.position.step == self.stepper.recipe.steps

    def _save(self) -> None:
        self._write(self.position, self.stepper.state())

    def _write(self, position: Position, sections: Sections) -> None:
        if self.accelerator.is_main_process:
            if self.accelerator.scaler:
                position.scaler = self.accelerator.scaler.state_dict()
            on_cpu = {}
            for kind, section in (sections | {TASK: self.stepper.task.state()}).items():
                on_cpu[kind] = {name: tensor.cpu() for name, tensor in section.items()}
            self.stops.finish(lambda: self.checkpoint.save(position, on_cpu))
        self.saved_at = time.monotonic()
