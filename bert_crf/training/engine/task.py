"""What the engine needs to know of a task."""

from abc import ABC, abstractmethod
from collections.abc import Sequence, Sized
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from torch import Tensor, nn

from bert_crf.core.arrays import Ints
from bert_crf.core.batches import Batch
from bert_crf.machine.layouts import Layout
from bert_crf.training.config.keys import RunConfig
from bert_crf.training.engine.recipe import Recipe, Stage, plan

Metrics = dict[str, Any]


class Task[Sample: Sized](nn.Module, ABC):
    """A model with its data and its loss. Every process makes each call.

    A ``Sample`` is one sequence to learn from. Its length counts its special tokens.

    A step has two halves. ``samples`` and ``collate`` run in NumPy, and make every decision that
    depends on the data. ``loss`` is then tensor operations alone, so a GPU can record it.
    """

    metric: ClassVar[str]  # the dev metric that is shown after each epoch; higher is better
    config: RunConfig
    model: Any
    lengths: Ints  # of each training item, in tokens
    is_packed: bool  # whether the encoder takes several sequences in a row

    @abstractmethod
    def widest_sample(self, step_tokens: int) -> int | None:
        """The most tokens that a sample can have, or ``None`` if fixed rows cannot hold them."""

    @abstractmethod
    def samples(self, items: list[int], rng: np.random.Generator) -> list[Sample]:
        """A whole step's sequences, the same in every process."""

    @abstractmethod
    def collate(self, share: Sequence[Sample], step: Sequence[Sample], layout: Layout) -> Batch:
        """One share of a step, as a batch. An empty share is a batch of padding."""

    @abstractmethod
    def loss(self, batch: Batch) -> Tensor:
        """What the batch adds to its step's mean loss. On fixed rows it reads no value back."""

    @abstractmethod
    def evaluate(self, weights: dict[str, Tensor]) -> Metrics:
        """Dev metrics of the model with these parameters."""

    @abstractmethod
    def conclude(self) -> Metrics:
        """The final metrics, once the model holds its final weights."""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Writes the finished model's files."""

    def learning_weights(self) -> dict[str, Tensor]:
        """The model's parameters that are not frozen."""
        weights = self.model.named_parameters()
        return {name: weight for name, weight in weights if weight.requires_grad}

    # The rest have defaults, which suit a task that trains once, on all of its items.

    def plan(self, processes: int) -> Recipe:
        """The recipe of a new run."""
        return plan(self.config.train, self.lengths, self.config.seed, processes)

    def stages(self, recipe: Recipe) -> list[Stage]:
        """The trainings that the run goes through, in order."""
        return [Stage(recipe, np.arange(len(self.lengths)), self.config.seed)]

    def set_up(self, recipe: Recipe, scratch: Path) -> None:
        """Called once, in a resumed run too. ``scratch`` is a folder that lasts for the run."""

    def begin(self, stage: int) -> None:
        """Called before a stage's steps, and again when a run resumes in that stage."""

    def end(self, stage: int) -> None:
        """Called after each stage but the last, when the model holds that stage's final weights."""

    def state(self) -> dict[str, Tensor]:
        """What the task remembers between steps, apart from weights. Checkpoints keep it."""
        return {}

    def restore(self, state: dict[str, Tensor]) -> None:
        """Takes back what ``state`` gave."""

    def items_to_practise(self, items: list[int], rng: np.random.Generator) -> list[int]:
        """Those of a step's items that are worth its time: at least one."""
        return items

    def is_head(self, parameter_name: str) -> bool:
        """Whether a parameter of the model is new, and so learns at the higher rate."""
        return False
