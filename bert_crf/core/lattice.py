"""Exact probabilities on a batch of texts, in NumPy.

Texts lie end to end in one array, without padding. A score of minus infinity forbids a tag at
a position, which is how labels, partial labels and dictionary entries all take effect.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from .arrays import Floats, Ints
from .tags import Transitions
from .timeline import Timeline
from .viterbi import best_path

# While scores are smaller than this, their exponentials fit in float32. And as any tag is within
# three moves of any other, no product that matters can underflow in float64. Trained models give
# about 15.
SAFE_SCORE = 80.0
# A larger product wakes the threads of BLAS, which then spin on the cores that the encoder needs.
SMALL_PRODUCT = 2**18
FORWARD, BACKWARD = range(2)


class Lattice:
    """The CRF's distribution over tag paths, for texts of at least one position each.

    ``temperature`` divides every score. It changes probabilities, and never the best path.
    """

    def __init__(
        self,
        emissions: Floats,  # (positions, tags)
        lengths: Sequence[int] | Ints,
        transitions: Transitions,
        temperature: float = 1.0,
    ) -> None:
        self.emissions = np.ascontiguousarray(emissions, np.result_type(emissions, np.float32))
        self.timeline = Timeline(lengths)
        self.lengths, self.firsts = self.timeline.lengths, self.timeline.firsts
        self._factor = 1 / temperature
        self._transitions = transitions.scaled(self._factor)
        self._untempered = transitions
        self._log_partition: Floats | None = None  # every sweep finds it

    @cached_property
    def best_path(self) -> Ints:
        """(positions,): the most probable tags of every text."""
        return best_path(self.emissions, self.timeline, self._untempered)

    @property
    def log_partition(self) -> Floats:
        """(texts,): the log of the summed weight of all allowed paths."""
        if self._log_partition is None:
            for _ in self._sweep():
                pass
        assert self._log_partition is not None
        return self._log_partition

    @cached_property
    def marginals(self) -> Floats:
        """(positions, tags): the probability of each tag at each position."""
        alpha, beta = self._messages
        return np.exp(alpha + beta - self._own_log_partition[:, None])

    def expected_moves(self) -> Transitions:
        """How often each transition is taken on average, summed over the texts."""
        alpha, beta = self._messages
        between = self._transitions.between
        later = np.delete(np.arange(len(alpha)), self.firsts)
        before = alpha[later - 1]
        after = (self.emissions * self._factor + beta - self._own_log_partition[:, None])[later]
        if isinstance(self._arithmetic, _Products):
            shift = before.max(axis=1, keepdims=True)
            # einsum, because waking a threaded BLAS costs more than this product.
            pairs = np.einsum("ni,nj->ij", np.exp(before - shift), np.exp(after + shift))
            moves = pairs * np.exp(between)
        else:
            moves = np.exp(before[:, :, None] + between + after[:, None]).sum(axis=0)
        at_start, at_end = self.marginals[self.firsts], self.marginals[self.timeline.lasts]
        return Transitions(at_start.sum(axis=0), moves, at_end.sum(axis=0))

    def stretch_probabilities(self, path: Ints, firsts: Ints, lasts: Ints) -> Floats:
        """The probability that the tags from each first to each last position are ``path``'s."""
        before, after = self._messages_along(path)
        own = self.emissions[np.arange(len(path)), path].astype(np.float64) * self._factor
        gains = own.copy()
        gains[1:] += self._transitions.between[path[:-1], path[1:]]
        total = gains.cumsum()
        within = own[firsts] + total[lasts] - total[firsts]
        scores = before[firsts] + within + after[lasts] - self._own_log_partition[firsts]
        return np.exp(np.minimum(scores, 0))

    @property
    def _own_log_partition(self) -> Floats:
        """(positions,): that of each position's text."""
        return np.repeat(self.log_partition, self.lengths)

    @cached_property
    def _messages(self) -> tuple[Floats, Floats]:
        """Forward scores, with each position's own emission, and backward scores, without it."""
        messages = np.empty((2, *self.emissions.shape))
        offsets = np.empty((2, len(self.emissions), 1))
        for step, incoming, offset in self._sweep():
            messages[:, step] = incoming
            offsets[:, step] = offset
        alpha, beta = self._by_position(self._arithmetic.to_logs(messages) + offsets)
        return alpha + self.emissions * self._factor, beta

    def _messages_along(self, path: Ints) -> tuple[Floats, Floats]:
        """The scores of reaching ``path``'s tag at each position, from the left and the right.

        Keeping one number a position, and not one a tag, is what lets a novel fit in memory.
        """
        tags = path[self._orders]  # (2, positions)
        directions = np.arange(2)[:, None]
        texts = np.arange(len(self.lengths))
        messages, offsets = np.empty((2, 2, len(path)))
        for step, incoming, offset in self._sweep():
            messages[:, step] = incoming[directions, texts[: offset.shape[1]], tags[:, step]]
            offsets[:, step] = offset[..., 0]
        return self._by_position(self._arithmetic.to_logs(messages) + offsets)

    def _by_position(self, by_time: Floats) -> tuple[Floats, Floats]:
        forward, backward = np.empty_like(by_time)
        forward[self.timeline.forward] = by_time[FORWARD]
        backward[self.timeline.backward] = by_time[BACKWARD]
        return forward, backward

    def _sweep(self) -> Iterator[tuple[slice, Floats, Floats]]:
        """Walks the texts from both ends at once: the backward pass is a reversed forward pass.

        Each time step yields its slice of the timeline, the weight of reaching each tag, as
        (2, texts, tags), and the log of what those weights were divided by, as (2, texts, 1).
        """
        arithmetic, count = self._arithmetic, len(self.lengths)
        edges = np.stack([self._transitions.start, self._transitions.end])[:, None]
        incoming = arithmetic.from_logs(edges).repeat(count, axis=1)
        offset = np.zeros((2, count, 1))
        at_ends = np.empty((count, len(self._transitions.end)))
        stop = 0
        for width in self.timeline.widths:
            step = slice(stop, stop + width)
            stop += width
            yield step, incoming[:, :width], offset[:, :width]
            emissions = self.emissions.take(self._orders[:, step], axis=0)
            emissions *= self._factor
            weights, divisor = arithmetic.emit(incoming[:, :width], emissions)
            offset[:, :width] += divisor
            at_ends[:width] = weights[FORWARD]  # a text's last step writes last
            incoming = arithmetic.move(weights)

        ends = arithmetic.to_logs(at_ends) + self._transitions.end
        self._log_partition = np.empty(count)
        by_length = _log_sum_exp(ends) + offset[FORWARD, :, 0]
        self._log_partition[self.timeline.longest_first] = by_length

    @cached_property
    def _orders(self) -> Ints:
        return np.stack([self.timeline.forward, self.timeline.backward])

    @cached_property
    def _arithmetic(self) -> "_Products | _Logarithms":
        between = self._transitions.between
        moves = np.stack([between, between.T])  # (2, from, to)
        tables = np.concatenate([self._transitions.start, between.ravel(), self._transitions.end])
        if _largest(self.emissions) * self._factor + _largest(tables) < SAFE_SCORE:
            return _Products(moves)
        return _Logarithms(moves)


class _Products:
    """Weights as they are, scaled to a sum of 1. A step is then one matrix product."""

    def __init__(self, moves: Floats) -> None:
        self.moves = np.exp(moves)
        self.texts_at_once = max(32, SMALL_PRODUCT // moves[0].size)
        self.ones = np.ones((moves.shape[1], 1))

    def emit(self, incoming: Floats, emissions: Floats) -> tuple[Floats, Floats]:
        weights = incoming * np.exp(emissions, out=emissions)
        total = weights @ self.ones  # several times faster than a sum over so short an axis
        weights *= 1 / total
        return weights, np.log(total)

    def move(self, weights: Floats) -> Floats:
        moved = np.empty_like(weights)
        for first in range(0, weights.shape[1], self.texts_at_once):
            some = slice(first, first + self.texts_at_once)
            np.matmul(weights[:, some], self.moves, out=moved[:, some])
        return moved

    def from_logs(self, scores: Floats) -> Floats:
        return np.exp(scores)

    def to_logs(self, weights: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(weights)


class _Logarithms:
    """Weights as their logarithms: slow, but right for scores of any size."""

    def __init__(self, moves: Floats) -> None:
        self.moves = moves

    def emit(self, incoming: Floats, emissions: Floats) -> tuple[Floats, Floats]:
        return incoming + emissions, np.zeros(1)

    def move(self, scores: Floats) -> Floats:
        moved = np.full_like(scores, -np.inf)
        for tag in range(scores.shape[2]):  # all at once would take tags times the memory
            np.logaddexp(moved, scores[:, :, tag, None] + self.moves[:, None, tag], out=moved)
        return moved

    def from_logs(self, scores: Floats) -> Floats:
        return scores

    def to_logs(self, scores: Floats) -> Floats:
        return scores


def _log_sum_exp(scores: Floats) -> Floats:
    top = scores.max(axis=1)
    return np.log(np.exp(scores - top[:, None]).sum(axis=1)) + top


def _largest(scores: Floats) -> float:
    """The size of the allowed score that is furthest from zero."""
    lowest = scores.min()
    if lowest == -np.inf:
        lowest = scores.min(where=scores > -np.inf, initial=0)
    return float(max(scores.max(), -lowest))
