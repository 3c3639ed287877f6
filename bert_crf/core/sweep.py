"""The forward and backward algorithms, on many texts at once.

The backward pass is a forward pass over the reversed text, so both run in one loop. A leading 2 in
a shape is that pair of directions. A message is the log of the summed weight of all the ways to
reach a tag at a position from one end of its text, without that position's own emission.
"""

from collections.abc import Iterator

import numpy as np

from .arithmetic import BACKWARD, FORWARD, arithmetic_for
from .arrays import Floats, Ints
from .tags import Transitions
from .timeline import Timeline


class Sweep:
    """Sums over all tag paths. Each public method walks the texts, and keeps only what it returns.

    ``factor`` multiplies the emissions one step at a time, which spares a copy of them all.
    """

    def __init__(
        self,
        emissions: Floats,  # (positions, tags)
        factor: float,
        timeline: Timeline,
        transitions: Transitions,  # already multiplied by the factor
    ) -> None:
        self.arithmetic = arithmetic_for(emissions, factor, transitions)
        self._emissions = emissions
        self._factor = factor
        self._timeline = timeline
        self._transitions = transitions
        self._positions = np.stack([timeline.forward, timeline.backward])  # (2, positions)
        self._log_partition: Floats | None = None  # every walk leaves it here

    def log_partition(self) -> Floats:
        """(texts,): the log of the summed weight of all paths. It is free after any other call."""
        if self._log_partition is None:
            for _ in self._walk():
                pass
        assert self._log_partition is not None
        return self._log_partition

    def messages(self) -> tuple[Floats, Floats]:
        """The messages of every tag from the left and from the right, each (positions, tags)."""
        position_count, tag_count = self._emissions.shape
        weights = np.empty((2, position_count, tag_count))
        log_scales = np.empty((2, position_count, 1))
        for step, incoming, log_scale in self._walk():
            weights[:, step] = incoming
            log_scales[:, step] = log_scale
        return self._in_text_order(self.arithmetic.to_logs(weights) + log_scales)

    def messages_along(self, path: Ints) -> tuple[Floats, Floats]:
        """The messages of ``path``'s tags from the left and from the right, each (positions,).

        Keeping one number a position, and not one a tag, is what lets a novel fit in memory.
        """
        tags = path[self._positions]  # (2, positions)
        directions = np.array([[FORWARD], [BACKWARD]])
        texts = np.arange(len(self._timeline.lengths))
        weights = np.empty((2, len(path)))
        log_scales = np.empty((2, len(path)))
        for step, incoming, log_scale in self._walk():
            running = incoming.shape[1]
            weights[:, step] = incoming[directions, texts[:running], tags[:, step]]
            log_scales[:, step] = log_scale[..., 0]
        return self._in_text_order(self.arithmetic.to_logs(weights) + log_scales)

    def _walk(self) -> Iterator[tuple[slice, Floats, Floats]]:
        """Walks from both ends at once, and at last sets the log-partition.

        Each step yields its part of the timeline; the weight of reaching each tag, as
        (2, running, tags); and the log of what those weights were divided by, as (2, running, 1).
        """
        arithmetic, timeline = self.arithmetic, self._timeline
        start, end = self._transitions.start, self._transitions.end
        text_count = len(timeline.lengths)

        edges = np.stack([start, end])[:, None]  # (2, 1, tags)
        incoming = arithmetic.from_logs(edges).repeat(text_count, axis=1)  # (2, texts, tags)
        log_scale = np.zeros((2, text_count, 1))
        last_weights = np.empty((text_count, len(end)))
        for step, running in timeline.steps():
            incoming = incoming[:, :running]
            yield step, incoming, log_scale[:, :running]
            emissions = self._emissions.take(self._positions[:, step], axis=0)
            emissions *= self._factor
            weights, log_divisor = arithmetic.add_emissions(incoming, emissions)
            log_scale[:, :running] += log_divisor
            last_weights[:running] = weights[FORWARD]  # each text's last step writes last
            incoming = arithmetic.move(weights)

        final_scores = arithmetic.to_logs(last_weights) + end  # (texts, tags), longest text first
        totals = _log_sum_exp(final_scores) + log_scale[FORWARD, :, 0]
        self._log_partition = np.empty(text_count)
        self._log_partition[timeline.longest_first] = totals

    def _in_text_order(self, in_time_order: Floats) -> tuple[Floats, Floats]:
        from_left, from_right = np.empty_like(in_time_order)
        from_left[self._timeline.forward] = in_time_order[FORWARD]
        from_right[self._timeline.backward] = in_time_order[BACKWARD]
        return from_left, from_right


def _log_sum_exp(scores: Floats) -> Floats:
    top = scores.max(axis=1)
    return np.log(np.exp(scores - top[:, None]).sum(axis=1)) + top
