"""The order in which many texts are walked together, one position of each at a time."""

from collections.abc import Iterator, Sequence

import numpy as np

from .arrays import Ints, counting_up, slices_of, starts_of


class Timeline:
    """The positions of texts that lie end to end, listed in time order.

    Step t holds position t of every text that is still running, the longest text first. So a text
    keeps its place from step to step, and those that have ended drop off the end.

    Texts of lengths [2, 3] lie at positions [0, 1] and [2, 3, 4], which gives::

        running   [2,     2,     1]
        forward   [2, 0,  3, 1,  4]
        backward  [4, 1,  3, 0,  2]
    """

    def __init__(self, lengths: Sequence[int] | Ints) -> None:
        self.lengths = np.asarray(lengths)  # (texts,)
        self.firsts = starts_of(self.lengths)
        self.lasts = self.firsts + self.lengths - 1
        self.longest_first = np.argsort(-self.lengths, kind="stable")

        ended = np.bincount(self.lengths).cumsum()[:-1]  # (steps,): texts that are over by then
        running = len(self.lengths) - ended
        self.running: list[int] = running.tolist()

        time = np.repeat(np.arange(len(running)), running)  # (positions,)
        text = self.longest_first[counting_up(running)]  # (positions,)
        self.forward = self.firsts[text] + time
        self.backward = self.lasts[text] - time

    def steps(self) -> Iterator[tuple[slice, int]]:
        """Each step's part of an array in time order, and the number of texts in it."""
        return zip(slices_of(self.running), self.running, strict=True)

    def steps_in_reverse(self) -> Iterator[tuple[slice, int]]:
        stop = len(self.forward)
        for running in reversed(self.running):
            yield slice(stop - running, stop), running
            stop -= running
