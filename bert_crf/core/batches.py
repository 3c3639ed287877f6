"""The ``Batch`` that a model reads, and the two ways to lay sequences out in one.

Fixed rows have one shape whatever the data, with several sequences in each row. A single row is
just long enough for its sequences, and its ``Groups`` say how they meet in attention.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from .arrays import Ints, counting_up, ranges, starts_of
from .packing import pack_rows


class Groups:
    """A single row's sequences, each padded to its width. Neighbours of one width form a group."""

    def __init__(self, lengths: Ints, widths: Ints, *, is_fused: bool) -> None:
        self.lengths: list[int] = lengths.tolist()
        self.is_fused = is_fused  # whether attention is PyTorch's one kernel, or plain products
        self.shapes = [(len(list(same)), width) for width, same in groupby(widths.tolist())]
        is_token = counting_up(widths) < np.repeat(lengths, widths)
        self.has_padding = not is_token.all()
        self.is_token = torch.from_numpy(is_token)  # (padded,)
        self.slots = torch.from_numpy(np.flatnonzero(is_token))  # (tokens,)

    def to(self, device: torch.device) -> Self:
        moved = copy(self)
        moved.is_token, moved.slots = self.is_token.to(device), self.slots.to(device)
        return moved

    def pad(self, values: Tensor) -> list[Tensor]:
        """(tokens, ...) as groups of (count, width, ...)."""
        if self.has_padding:
            padded = values.new_zeros(len(self.is_token), *values.shape[1:])
            values = padded.index_copy_(0, self.slots, values)
        return self.split(values)

    def split(self, padded: Tensor) -> list[Tensor]:
        # One split, unlike many slices, costs a single copy in the backward pass.
        parts = padded.split([count * width for count, width in self.shapes])
        return [part.unflatten(0, shape) for part, shape in zip(parts, self.shapes, strict=True)]

    def unpad(self, groups: Sequence[Tensor]) -> Tensor:
        padded = torch.cat([group.flatten(0, 1) for group in groups])
        return padded.index_select(0, self.slots) if self.has_padding else padded


@dataclass(frozen=True)
class Batch:
    """Named tensors: ``input_ids`` and ``positions``, (rows, width), and whatever a task adds.

    Position 0 starts a sequence. So each slot of padding, which has position 0, sees only itself.
    """

    tensors: dict[str, Tensor]
    groups: Groups | None = None  # of a single row; fixed rows need nothing but their tensors

    def __getitem__(self, name: str) -> Tensor:
        return self.tensors[name]

    def to(self, device: torch.device) -> "Batch":
        """A copy on ``device``, which the caller does not wait for."""
        moved = {}
        for name, tensor in self.tensors.items():
            source = tensor.pin_memory() if device.type == "cuda" else tensor
            moved[name] = source.to(device, non_blocking=device.type == "cuda")
        return Batch(moved, self.groups and self.groups.to(device))


class Placement:
    """Where sequences of given lengths lie in a batch. Slots count along the rows."""

    def __init__(
        self, lengths: Ints, firsts: Ints, shape: tuple[int, int], groups: Groups | None = None
    ) -> None:
        self.lengths, self.shape, self.groups = lengths, shape, groups
        self.firsts = firsts  # the slot where each sequence starts
        self.slots = ranges(firsts, lengths)  # of every token, sequence after sequence

    @classmethod
    def in_fixed_rows(cls, lengths: Ints, rows: int, width: int) -> Self:
        firsts = np.empty_like(lengths)
        sizes = lengths.tolist()
        for number, row in enumerate(pack_rows(lengths, width)):
            slot = number * width
            for index in row:
                firsts[index] = slot
                slot += sizes[index]
        return cls(lengths, firsts, (rows, width))

    @classmethod
    def in_single_row(cls, lengths: Ints, groups: Groups) -> Self:
        """``groups`` may hold one more sequence than ``lengths``, which is padding."""
        return cls(lengths, starts_of(lengths), (1, sum(groups.lengths)), groups)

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
        return Batch(tensors, self.groups)


def place_in_few_groups(lengths: Ints) -> Placement:
    """A single row, padded to powers of two: few groups if ``lengths`` are sorted."""
    powers = 2 ** np.ceil(np.log2(lengths)).astype(np.int64)
    widths = np.minimum(powers.clip(min=32), lengths.max())
    return Placement.in_single_row(lengths, Groups(lengths, widths, is_fused=True))
