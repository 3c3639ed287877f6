"""How each device wants a step's sequences shared out, and laid out in batches."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch

from bert_crf.core.arrays import Ints
from bert_crf.core.batches import Groups, Placement, place_in_few_groups
from bert_crf.core.packing import pack_rows

SHAPE_STEP = 16
WIDTH_STEP, USUAL_WIDTH = 64, 512
# This share of the steps fits in the planned passes. One more row in every pass would cost more
# than one more pass in the few other steps.
FITTING_SHARE = 0.9


class Layout(Protocol):
    def shares(self, lengths: Ints, processes: int) -> list[list[int]]:
        """A step's sequences, by index, in a share for each pass of each process."""

    def place(self, lengths: Ints) -> Placement:
        """Where one share's sequences lie in its batch."""


def wants_fixed_rows(device: torch.device) -> bool:
    """A CUDA device gains from repeating one shape, and a CPU from skipping all padding."""
    return device.type == "cuda"


@dataclass(frozen=True)
class FixedRows:
    """Every batch has this shape. A step that needs more rows takes another pass."""

    rows: int
    width: int

    @classmethod
    def fitting(cls, steps: Sequence[Ints], longest: int, shares: int) -> "FixedRows":
        """A shape that holds the ``longest`` sequence, and such steps in ``shares`` batches."""
        share_tokens = max(lengths.sum() for lengths in steps) / shares
        narrowest = max(longest, min(share_tokens, USUAL_WIDTH))
        width = WIDTH_STEP * math.ceil(narrowest / WIDTH_STEP)
        needed = [len(pack_rows(lengths, width)) for lengths in steps]
        usual = np.quantile(needed, FITTING_SHARE, method="higher")
        return cls(math.ceil(usual / shares), width)

    def shares(self, lengths: Ints, processes: int) -> list[list[int]]:
        rows = pack_rows(lengths, self.width)
        passes = math.ceil(len(rows) / (self.rows * processes))
        shares: list[list[int]] = [[] for _ in range(passes * processes)]
        for number, row in enumerate(rows):
            shares[number // self.rows] += row
        return shares

    def place(self, lengths: Ints) -> Placement:
        return Placement.in_fixed_rows(lengths, self.rows, self.width)


@dataclass(frozen=True)
class SingleRow:
    """Every batch is one row, as long as its share needs."""

    passes: int
    is_packed_on_cpu: bool

    def shares(self, lengths: Ints, processes: int) -> list[list[int]]:
        """Shares of nearly equal size, each from its longest sequence down."""
        passes = min(self.passes, math.ceil(len(lengths) / processes))
        shares: list[list[int]] = [[] for _ in range(passes * processes)]
        sizes = [0] * len(shares)
        for index in np.argsort(-lengths, kind="stable").tolist():
            lightest = sizes.index(min(sizes))
            shares[lightest].append(index)
            sizes[lightest] += lengths[index]
        return shares

    def place(self, lengths: Ints) -> Placement:
        if len(lengths) and not self.is_packed_on_cpu:
            return place_in_few_groups(lengths)
        # A CPU compiles a kernel for each new shape, and random batches would never repeat one.
        padding = -lengths.sum() % SHAPE_STEP if len(lengths) else SHAPE_STEP
        padded = np.append(lengths, padding) if padding else lengths
        widths = padded + -padded % SHAPE_STEP
        return Placement.in_single_row(lengths, Groups(padded, widths, is_fused=False))


def place_without_padding(lengths: Ints) -> Placement:
    """For tagging on a CPU, where plain products beat the fused kernel on short sequences."""
    return Placement.in_single_row(lengths, Groups(lengths, lengths, is_fused=False))
