"""What the loop needs to know of a task."""

from abc import ABC, abstractmethod
from collections.abc import Sequence, Sized
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from bert_crf.core.chain import Ints

Sample = TypeVar("Sample", bound=Sized)
Metrics = dict[str, Any]


class Objective(nn.Module, ABC, Generic[Sample]):
    """A model with its data and its loss. Every process makes each call."""

    # The dev metric that chooses the weights to keep; higher is better.
    metric: ClassVar[str]
    model: Any
    lengths: Ints  # of each training item, in tokens

    @abstractmethod
    def samples(self, items: list[int], rng: np.random.Generator) -> list[Sample]:
        """A whole step's sequences, the same in every process."""

    @abstractmethod
    def forward(self, share: Sequence[Sample], step: Sequence[Sample]) -> Tensor:
        """What ``share`` adds to the mean loss of the whole ``step``."""

    @abstractmethod
    def evaluate(self, weights: dict[str, Tensor]) -> Metrics:
        """Dev metrics of the model with these parameters."""

    @abstractmethod
    def conclude(self) -> Metrics:
        """The final metrics, once the model holds the chosen weights."""

    @abstractmethod
    def save(self, folder: Path) -> None: ...

    def is_head(self, parameter_name: str) -> bool:
        """Whether a parameter of the model is new, and so learns at the higher rate."""
        return False

    def row(self, arrays: Sequence[np.ndarray]) -> Tensor:
        """The arrays end to end, on the model's device."""
        return torch.from_numpy(np.concatenate(arrays)).to(self.model.device)
