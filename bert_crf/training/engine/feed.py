"""The host's half of a step: from its number to this process's batches."""

from collections.abc import Sized
from typing import Any

import numpy as np
from accelerate import PartialState

from bert_crf.core.arrays import Ints
from bert_crf.core.batches import Batch
from bert_crf.machine import layouts
from bert_crf.machine.layouts import FixedRows, Layout, SingleRow
from bert_crf.training.engine.recipe import Stage, epoch_batches
from bert_crf.training.engine.task import Task

SURVEYED_STEPS = 32  # to choose the shape of fixed rows


class Feed:
    """Makes a stage's batches. Every process draws the same step, and collates its own shares.

    Randomness depends on the seed and the step alone, so a resumed run needs no saved generator.
    """

    def __init__(self, task: Task[Any], stage: Stage) -> None:
        self.task, self.stage = task, stage
        state = PartialState()
        self.device, self.processes = state.device, state.num_processes
        self.rank = state.process_index
        self.layout = self._choose_layout(task.config.train.accumulation_steps)

    @property
    def has_one_shape(self) -> bool:
        return isinstance(self.layout, FixedRows)

    def epoch(self, number: int) -> list[list[int]]:
        """The items of each step."""
        stage = self.stage
        lengths = self.task.lengths[stage.items]
        steps = epoch_batches(lengths, stage.recipe.batch_tokens, stage.seed, number)
        return [stage.items[indices].tolist() for indices in steps]

    def step(self, number: int, items: list[int]) -> tuple[list[Batch], int]:
        """This process's batch for each pass, still on the host, and its seed for dropout."""
        rng = self._generator(number)
        whole_step = self.task.samples(items, rng)
        # A skipped item still counts in the loss's divisor, as one whose loss is nothing.
        practised = self.task.items_to_practise(items, rng)
        samples = whole_step if practised == items else self.task.samples(practised, rng)
        shares = self.layout.shares(_lengths_of(samples), self.processes)
        batches = []
        for share in shares[self.rank :: self.processes]:
            own = [samples[index] for index in share]
            batches.append(self.task.collate(own, whole_step, self.layout))
        dropout_seed = int(rng.integers(2**62)) + self.rank
        return batches, dropout_seed

    def example(self, number: int) -> Batch:
        """A batch on the device that is never empty, and differs from number to number."""
        steps = self.epoch(0)
        samples = self.task.samples(steps[number % len(steps)], self._generator(number))
        share = self.layout.shares(_lengths_of(samples), self.processes)[0]
        own = [samples[index] for index in share]
        return self.task.collate(own, samples, self.layout).to(self.device)

    def _choose_layout(self, passes: int) -> Layout:
        widest = self.task.widest_sample(self.stage.recipe.batch_tokens)
        if widest is None or not layouts.wants_fixed_rows(self.device):
            return SingleRow(passes, self.task.is_packed and self.device.type == "cpu")
        steps = []
        for number, items in enumerate(self.epoch(0)[:SURVEYED_STEPS]):
            steps.append(_lengths_of(self.task.samples(items, self._generator(number))))
        return FixedRows.fitting(steps, widest, self.processes * passes)

    def _generator(self, step: int) -> np.random.Generator:
        return np.random.default_rng([self.stage.seed, step, 1])


def _lengths_of(samples: list[Sized]) -> Ints:
    return np.array([len(sample) for sample in samples])
