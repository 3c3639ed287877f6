"""A single row's sequences as padded rectangles, which is how they go through attention."""

from collections.abc import Sequence
from copy import copy
from itertools import groupby
from typing import Self

import numpy as np
import torch
from torch import Tensor

from .arrays import Ints, counting_up


class Buckets:
    """A single row's sequences, each padded to its width. Neighbours of one width form a bucket.

    Lengths [3, 4, 7] with widths [4, 4, 8] are two buckets, of shapes (2, 4) and (1, 8).
    """

    def __init__(self, lengths: Ints, widths: Ints, *, is_fused: bool) -> None:
        self.lengths: list[int] = lengths.tolist()
        self.is_fused = is_fused  # whether attention is PyTorch's one kernel, or plain products
        self.shapes: list[tuple[int, int]] = []  # each bucket's (sequences, width)
        for width, neighbours in groupby(widths.tolist()):
            self.shapes.append((len(list(neighbours)), width))

        is_token = counting_up(widths) < np.repeat(lengths, widths)
        self.has_padding = not is_token.all()
        self.is_token = torch.from_numpy(is_token)  # (padded,)
        self.slots = torch.from_numpy(np.flatnonzero(is_token))  # (tokens,): each among the padded

    def to(self, device: torch.device) -> Self:
        moved = copy(self)
        moved.is_token = self.is_token.to(device)
        moved.slots = self.slots.to(device)
        return moved

    def pad(self, values: Tensor) -> list[Tensor]:
        """(tokens, ...) as buckets of (sequences, width, ...), with zeros for padding."""
        if self.has_padding:
            padded = values.new_zeros(len(self.is_token), *values.shape[1:])
            values = padded.index_copy_(0, self.slots, values)
        return self.split(values)

    def split(self, padded: Tensor) -> list[Tensor]:
        """(padded, ...) as buckets of (sequences, width, ...)."""
        # One split, unlike many slices, costs a single copy in the backward pass.
        parts = padded.split([sequences * width for sequences, width in self.shapes])
        return [part.unflatten(0, shape) for part, shape in zip(parts, self.shapes, strict=True)]

    def unpad(self, buckets: Sequence[Tensor]) -> Tensor:
        """Buckets of (sequences, width, ...) as (tokens, ...): the inverse of ``pad``."""
        padded = torch.cat([bucket.flatten(0, 1) for bucket in buckets])
        return padded.index_select(0, self.slots) if self.has_padding else padded
