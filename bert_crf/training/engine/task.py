"""What the engine needs to know of a task."""

from abc import ABC, abstractmethod
from collections.abc import Sequence, Sized
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from torch import Tensor, nn

from bert_crf.core.arrays import Ints
from bert_crf.core.batches import Batch
from bert_crf.machine.layouts import Layout

# One sequence to learn from. Its length counts its special tokens.
Sample = TypeVar("Sample", bound=Sized)
Metrics = dict[str, Any]


class Task(nn.Module, ABC, Generic[Sample]):
    """A model with its data and its loss. Every process makes each call.

    A step has two halves. ``samples`` and ``collate`` run in NumPy, and make every decision that
    depends on the data. ``loss`` is then tensor operations alone, so a GPU can record it.
    """

    # The dev metric that chooses the weights to keep; higher is better.
    metric: ClassVar[str]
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
        """The final metrics, once the model holds the chosen weights."""

    @abstractmethod
    def save(self, folder: Path) -> None: ...

    def layers_to_freeze(self) -> int:
        """How many of the encoder's first layers a new run should leave as they are."""
        return 0

    def freeze(self, layers: int, scratch: Path) -> None:
        """Stops those layers from learning. ``scratch`` is a folder that lasts for the run."""
        raise NotImplementedError

    def is_head(self, parameter_name: str) -> bool:
        """Whether a parameter of the model is new, and so learns at the higher rate."""
        return False
