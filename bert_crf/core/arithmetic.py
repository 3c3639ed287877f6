"""Two ways for a sweep to hold the weights of paths: as they are, or as their logarithms.

A path's weight is the exponential of its score. Weights and emissions here are (2, texts, tags),
where 2 is the sweep's two directions.
"""

from typing import Protocol

import numpy as np

from .arrays import Floats
from .tags import Transitions

FORWARD, BACKWARD = range(2)
# While scores are smaller than this, their exponentials fit in float32. And as any tag is within
# three moves of any other, no product that matters can underflow in float64. Trained models give
# about 15.
SAFE_SCORE = 80.0
# A larger product wakes the threads of BLAS, which then spin on the cores that the encoder needs.
SMALL_PRODUCT = 2**18


class Arithmetic(Protocol):
    def from_logs(self, scores: Floats) -> Floats:
        """Scores as this arithmetic's weights."""

    def to_logs(self, weights: Floats) -> Floats:
        """This arithmetic's weights as scores."""

    def add_emissions(self, incoming: Floats, emissions: Floats) -> tuple[Floats, Floats]:
        """The weights with a position's emissions, and the log of what they were divided by.

        It may overwrite ``emissions``.
        """

    def move(self, weights: Floats) -> Floats:
        """The weight of reaching each tag of the next position, from any tag of this one."""

    def count_moves(self, before: Floats, after: Floats) -> Floats:
        """(from, to): the sum over n of exp(before[n, from] + between[from, to] + after[n, to])."""


def arithmetic_for(emissions: Floats, factor: float, transitions: Transitions) -> Arithmetic:
    """Products where they are safe, or else logarithms. ``factor`` multiplies the emissions."""
    start, between, end = transitions.start, transitions.between, transitions.end
    moves = np.stack([between, between.T])  # (2, from, to): the backward pass moves in reverse
    largest_emission = _largest_size(emissions) * factor
    largest_transition = _largest_size(np.concatenate([start, between.ravel(), end]))
    if largest_emission + largest_transition < SAFE_SCORE:
        return _Products(moves)
    return _Logarithms(moves)


class _Products:
    """Weights as they are, scaled to a sum of 1. A move is then one matrix product."""

    def __init__(self, moves: Floats) -> None:
        tag_count = moves.shape[1]
        self.moves = np.exp(moves)
        self.texts_at_once = max(32, SMALL_PRODUCT // tag_count**2)
        self.ones = np.ones((tag_count, 1))

    def from_logs(self, scores: Floats) -> Floats:
        return np.exp(scores)

    def to_logs(self, weights: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(weights)

    def add_emissions(self, incoming: Floats, emissions: Floats) -> tuple[Floats, Floats]:
        weights = incoming * np.exp(emissions, out=emissions)
        total = weights @ self.ones  # several times faster than a sum over so short an axis
        weights *= 1 / total
        return weights, np.log(total)

    def move(self, weights: Floats) -> Floats:
        moved = np.empty_like(weights)
        for first in range(0, weights.shape[1], self.texts_at_once):
            texts = slice(first, first + self.texts_at_once)
            np.matmul(weights[:, texts], self.moves, out=moved[:, texts])
        return moved

    def count_moves(self, before: Floats, after: Floats) -> Floats:
        shift = before.max(axis=1, keepdims=True)  # cancels out, and keeps both factors in range
        # einsum, because waking a threaded BLAS costs more than this product.
        pairs = np.einsum("ni,nj->ij", np.exp(before - shift), np.exp(after + shift))
        return pairs * self.moves[FORWARD]


class _Logarithms:
    """Weights as their logarithms: slow, but right for scores of any size."""

    def __init__(self, moves: Floats) -> None:
        self.moves = moves

    def from_logs(self, scores: Floats) -> Floats:
        return scores

    def to_logs(self, weights: Floats) -> Floats:
        return weights

    def add_emissions(self, incoming: Floats, emissions: Floats) -> tuple[Floats, Floats]:
        return incoming + emissions, np.zeros(1)

    def move(self, weights: Floats) -> Floats:
        moved = np.full_like(weights, -np.inf)
        for tag in range(weights.shape[2]):  # all at once would take tags times the memory
            from_tag = weights[:, :, tag, None] + self.moves[:, None, tag]  # (2, texts, to)
            np.logaddexp(moved, from_tag, out=moved)
        return moved

    def count_moves(self, before: Floats, after: Floats) -> Floats:
        scores = before[:, :, None] + self.moves[FORWARD] + after[:, None]  # (n, from, to)
        return np.exp(scores).sum(axis=0)


def _largest_size(scores: Floats) -> float:
    """The largest absolute value among the scores that are not minus infinity."""
    lowest = scores.min()
    if lowest == -np.inf:
        lowest = scores.min(where=scores > -np.inf, initial=0)
    return float(max(scores.max(), -lowest))
