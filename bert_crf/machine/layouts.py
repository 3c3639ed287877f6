"""How each device wants a step's sequences shared out, and laid out in batches."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch

from bert_crf.core.arrays import Ints
from bert_crf.core.batches import Placement, place_in_few_buckets
from bert_crf.core.buckets import Buckets
from bert_crf.core.packing import pack_rows

SHAPE_STEP = 16  # in training on a CPU, a row and each of its buckets are multiples of this
WIDTH_STEP = 64  # the width of fixed rows is a multiple of this
USUAL_WIDTH = 512
# This share of the steps fits in the planned passes. One more row in every pass would cost more
# than one more pass in the few other steps.
FITTING_SHARE = 0.9


class Layout(Protocol):
    """Divides a step into shares. A share is what one process takes in one pass, as one batch."""

    def shares(self, lengths: Ints, processes: int) -> list[list[int]]:
        """A step's sequences, by index, in a share for each pass of each process."""

    def place(self, lengths: Ints) -> Placement:
        """Where one share's sequences lie in its batch."""


def round_up(size: float, step: int) -> int:
    """The smallest multiple of ``step`` that is at least ``size``."""
    return step * math.ceil(size / step)


def wants_fixed_rows(device: torch.device) -> bool:
    """True for CUDA, which gains from repeating one shape. A CPU gains from skipping padding."""
    return device.type == "cuda"


@dataclass(frozen=True)
class FixedRows:
    """Every batch has this shape. A step that needs more rows takes another pass."""

    rows: int
    width: int

    @classmethod
    def fitting(cls, steps: Sequence[Ints], longest: int, shares: int) -> "FixedRows":
        """A shape that holds the ``longest`` sequence, and most steps in ``shares`` batches.

        Each of ``steps`` is the lengths of one step's sequences.
        """
        share_tokens = max(lengths.sum() for lengths in steps) / shares
        wanted_width = min(share_tokens, USUAL_WIDTH)
        width = round_up(max(wanted_width, longest), WIDTH_STEP)
        rows_by_step = [len(pack_rows(lengths, width)) for lengths in steps]
        usual_rows = np.quantile(rows_by_step, FITTING_SHARE, method="higher")
        return cls(math.ceil(usual_rows / shares), width)

    def shares(self, lengths: Ints, processes: int) -> list[list[int]]:
        """Fills one share with rows after another, so the last shares may be empty."""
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

    passes: int  # the most that a step takes
    is_packed_on_cpu: bool  # whether the encoder is a packed one, and runs on a CPU

    def shares(self, lengths: Ints, processes: int) -> list[list[int]]:
        """Shares of nearly equal size, each from its longest sequence down."""
        passes = min(self.passes, math.ceil(len(lengths) / processes))
        shares: list[list[int]] = [[] for _ in range(passes * processes)]
        sizes = [0] * len(shares)
        longest_first = np.argsort(-lengths, kind="stable").tolist()
        for index in longest_first:
            lightest = sizes.index(min(sizes))
            shares[lightest].append(index)
            sizes[lightest] += lengths[index]
        return shares

    def place(self, lengths: Ints) -> Placement:
        is_empty = len(lengths) == 0
        if not is_empty and not self.is_packed_on_cpu:
            return place_in_few_buckets(lengths)

        # A CPU compiles a kernel for each new shape, and random batches would never repeat one.
        # So one more sequence, of padding, rounds the row up. An empty share is only that.
        tokens = int(lengths.sum())
        row_width = SHAPE_STEP if is_empty else round_up(tokens, SHAPE_STEP)
        with_padding = np.append(lengths, row_width - tokens) if row_width > tokens else lengths
        widths = np.array([round_up(length, SHAPE_STEP) for length in with_padding.tolist()])
        return Placement.in_single_row(lengths, Buckets(with_padding, widths, is_fused=False))


def place_without_padding(lengths: Ints) -> Placement:
    """A single row for tagging on a CPU, where plain products beat the fused attention kernel."""
    return Placement.in_single_row(lengths, Buckets(lengths, lengths, is_fused=False))
