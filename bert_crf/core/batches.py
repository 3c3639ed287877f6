"""The ``Batch`` that a model reads, and the two ways to lay sequences out in one.

Fixed rows have one shape whatever the data, with several sequences in each row. A single row is
just long enough for its sequences, and its ``Buckets`` say how they meet in attention.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from .arrays import Ints, counting_up, ranges, starts_of
from .buckets import Buckets
from .packing import pack_rows

NARROWEST_BUCKET = 32


@dataclass(frozen=True)
class Batch:
    """Named tensors: ``input_ids`` and ``positions``, (rows, width), and whatever a task adds.

    Position 0 starts a sequence. So each slot of padding, which has position 0, sees only itself.
    """

    tensors: dict[str, Tensor]
    buckets: Buckets | None = None  # of a single row; fixed rows need nothing but their tensors

    def __getitem__(self, name: str) -> Tensor:
        return self.tensors[name]

    def to(self, device: torch.device) -> "Batch":
        """A copy on ``device``, which the caller does not wait for."""
        is_cuda = device.type == "cuda"
        tensors = {}
        for name, tensor in self.tensors.items():
            source = tensor.pin_memory() if is_cuda else tensor
            tensors[name] = source.to(device, non_blocking=is_cuda)
        buckets = self.buckets.to(device) if self.buckets else None
        return Batch(tensors, buckets)


class Placement:
    """Where sequences of given lengths lie in a batch. Slots count along the rows."""

    def __init__(
        self, lengths: Ints, firsts: Ints, shape: tuple[int, int], buckets: Buckets | None = None
    ) -> None:
        self.lengths = lengths  # (sequences,)
        self.firsts = firsts  # (sequences,): the slot where each starts
        self.slots = ranges(firsts, lengths)  # (tokens,): the slot of each, sequence after sequence
        self.shape = shape  # (rows, width)
        self.buckets = buckets

    @classmethod
    def in_fixed_rows(cls, lengths: Ints, rows: int, width: int) -> Self:
        """Packs the sequences into ``rows`` rows, which must be enough for them."""
        firsts = np.empty_like(lengths)
        sizes = lengths.tolist()  # a list is faster to index
        for row, sequences in enumerate(pack_rows(lengths, width)):
            slot = row * width
            for sequence in sequences:
                firsts[sequence] = slot
                slot += sizes[sequence]
        return cls(lengths, firsts, (rows, width))

    @classmethod
    def in_single_row(cls, lengths: Ints, buckets: Buckets) -> Self:
        """Lays the sequences end to end. ``buckets`` may hold one more, which is padding."""
        width = sum(buckets.lengths)
        return cls(lengths, starts_of(lengths), (1, width), buckets)

    def spread(self, values: NDArray[Any], padding: object = 0) -> NDArray[Any]:
        """One value for each token, (tokens, ...), as (rows, width, ...)."""
        rows, width = self.shape
        padded = np.full((rows * width, *values.shape[1:]), padding, values.dtype)
        padded[self.slots] = values
        return padded.reshape(rows, width, *values.shape[1:])

    def batch(self, ids: Ints, **arrays: NDArray[Any]) -> Batch:
        """The batch of these token ids, with a task's own arrays as they are."""
        arrays["input_ids"] = self.spread(ids)
        arrays["positions"] = self.spread(counting_up(self.lengths))
        tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
        return Batch(tensors, self.buckets)


def place_in_few_buckets(lengths: Ints) -> Placement:
    """A single row whose widths are powers of two: few buckets, if ``lengths`` are sorted."""
    next_power_of_two = 2 ** np.ceil(np.log2(lengths)).astype(np.int64)
    widths = np.maximum(next_power_of_two, NARROWEST_BUCKET)
    widths = np.minimum(widths, lengths.max())
    return Placement.in_single_row(lengths, Buckets(lengths, widths, is_fused=True))
