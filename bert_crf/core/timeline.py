"""The order in which many texts are walked together, one position of each at a time."""

from collections.abc import Sequence

import numpy as np

from .arrays import Ints, counting_up


class Timeline:
    """Texts that lie end to end, reordered by time.

    The longest text comes first in each time step. So the texts that are still running at any
    time are the first few, and a step's arrays are slices.
    """

    def __init__(self, lengths: Sequence[int] | Ints) -> None:
        self.lengths = np.asarray(lengths)
        self.lasts = self.lengths.cumsum() - 1
        self.firsts = self.lasts - self.lengths + 1
        self.longest_first = np.argsort(-self.lengths, kind="stable")

        ended_by = np.bincount(self.lengths).cumsum()
        running = len(self.lengths) - ended_by[:-1]  # (time,)
        time = np.repeat(np.arange(len(running)), running)
        text = self.longest_first[counting_up(running)]
        self.forward = self.firsts[text] + time  # (positions,)
        self.backward = self.lasts[text] - time
        self.widths: list[int] = running.tolist()  # how many texts each step holds
