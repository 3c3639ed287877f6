"""Exact inference on a batch of linear chains, in NumPy: best paths and probabilities.

Chains lie end to end in one array, without padding. A score of minus infinity forbids a tag at
a position, which is how labels, partial labels and dictionary entries all take effect.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Floats = NDArray[np.floating]
Ints = NDArray[np.int64]

# Any tag is within three moves of any other, so while scores spread less than this, no sum of
# exponentials that matters can underflow in float64. Trained models spread about 25.
SAFE_SPREAD = 100.0
FEW_TAGS = 64
CACHED_SUMS = 2**16  # what fits in a core's cache at once


@dataclass(frozen=True, slots=True)
class Transitions:
    start: Floats  # (tags,)
    between: Floats  # (previous, next)
    end: Floats  # (tags,)

    def scaled(self, factor: float) -> "Transitions":
        return Transitions(self.start * factor, self.between * factor, self.end * factor)


class Chains:
    """The CRF's distribution over tag paths, for chains of at least one position each."""

    def __init__(
        self, emissions: Floats, lengths: Sequence[int] | Ints, transitions: Transitions
    ) -> None:
        self.emissions = emissions.astype(np.float64, copy=False)  # (positions, tags)
        self.lengths = np.asarray(lengths)
        self.transitions = transitions
        self.lasts = self.lengths.cumsum() - 1
        self.firsts = self.lasts - self.lengths + 1

        # Positions ordered by time, longest chain first: each step is then one shrinking slice.
        chain = np.repeat(np.arange(len(self.lengths)), self.lengths)
        time = np.arange(len(chain)) - self.firsts[chain]
        self._chain = chain
        self._forward = np.lexsort((-self.lengths[chain], time))
        self._backward = (self.lasts[chain] - time)[self._forward]
        self._widths: list[int] = np.bincount(time).tolist()

    @cached_property
    def best_path(self) -> Ints:
        """(positions,): the most probable tags of every chain."""
        between = self.transitions.between
        emissions = self.emissions[self._forward]
        best = emissions + self._sweep(emissions, self.transitions.start, _best_move(between))
        # Going back, a chain that has not begun yet has the end as its next tag.
        into = np.vstack([between.T, self.transitions.end])  # (next, previous)
        following = np.full(len(self.lengths), len(between))
        tags, stop = np.empty(len(best), np.int64), len(best)
        for width in reversed(self._widths):
            step = slice(stop - width, stop)
            tags[step] = following[:width] = (best[step] + into[following[:width]]).argmax(axis=1)
            stop -= width
        path = np.empty_like(tags)
        path[self._forward] = tags
        return path

    @cached_property
    def log_partition(self) -> Floats:
        """(chains,): the log of the summed weight of all allowed paths."""
        alpha, _ = self._messages
        return np.logaddexp.reduce(alpha[self.lasts] + self.transitions.end, axis=1)

    @cached_property
    def marginals(self) -> Floats:
        """(positions, tags): the probability of each tag at each position."""
        alpha, beta = self._messages
        return np.exp(alpha + beta - self.log_partition[self._chain, None])

    def expected_moves(self) -> Transitions:
        """How often each transition is taken on average, summed over the chains."""
        alpha, beta = self._messages
        between = self.transitions.between
        later = np.delete(np.arange(len(alpha)), self.firsts)
        before = alpha[later - 1]
        after = (self.emissions + beta - self.log_partition[self._chain, None])[later]
        if self._is_moderate:
            shift = before.max(axis=1, keepdims=True)
            # einsum, because waking a threaded BLAS costs more than this product.
            pairs = np.einsum("ni,nj->ij", np.exp(before - shift), np.exp(after + shift))
            moves = pairs * np.exp(between)
        else:
            moves = np.exp(before[:, :, None] + between + after[:, None]).sum(axis=0)
        at_start, at_end = self.marginals[self.firsts], self.marginals[self.lasts]
        return Transitions(at_start.sum(axis=0), moves, at_end.sum(axis=0))

    def stretch_probabilities(self, path: Ints, firsts: Ints, lasts: Ints) -> Floats:
        """The probability that the tags from each first to each last position are ``path``'s."""
        alpha, beta = self._messages
        gains = self.emissions[np.arange(len(path)), path]
        gains[1:] += self.transitions.between[path[:-1], path[1:]]
        total = gains.cumsum()
        scores = alpha[firsts, path[firsts]] + (total[lasts] - total[firsts])
        scores += beta[lasts, path[lasts]] - self.log_partition[self._chain[firsts]]
        return np.exp(np.minimum(scores, 0))

    @cached_property
    def _is_moderate(self) -> bool:
        scores = (self.emissions, self.transitions.between)
        spreads = (s.max() - s.min(where=np.isfinite(s), initial=np.inf) for s in scores)
        return bool(sum(spreads) < SAFE_SPREAD)

    @cached_property
    def _messages(self) -> tuple[Floats, Floats]:
        """Forward scores, with each position's own emission, and backward scores, without it."""
        moves = np.stack([self.transitions.between, self.transitions.between.T])  # (2, from, to)
        weights = np.exp(moves - moves.max())
        top_move = moves.max()

        def by_product(scores: Floats) -> Floats:  # (2, chains, tags)
            shift = scores.max(axis=2, keepdims=True)
            return np.log(np.exp(scores - shift) @ weights) + (shift + top_move)

        def in_log_space(scores: Floats) -> Floats:
            return np.logaddexp.reduce(scores[..., None] + moves[:, None], axis=2)

        # The backward pass is the forward pass of the reversed chains, so both run as one.
        orders = np.stack([self._forward, self._backward])
        edges = np.stack([self.transitions.start, self.transitions.end])[:, None]
        step = by_product if self._is_moderate else in_log_space
        with np.errstate(divide="ignore"):
            incoming = self._sweep(self.emissions[orders], edges, step)
        alpha, beta = np.empty_like(incoming)
        alpha[self._forward], beta[self._backward] = incoming
        alpha += self.emissions
        return alpha, beta

    def _sweep(self, emissions: Floats, first: Floats, step: Callable[[Floats], Floats]) -> Floats:
        """The score of reaching each tag at each position, in time order."""
        incoming = np.empty_like(emissions)  # (..., positions, tags)
        previous, current = 0, self._widths[0]
        incoming[..., :current, :] = first
        for width in self._widths[1:]:
            source = (..., slice(previous, previous + width), slice(None))
            incoming[..., current : current + width, :] = step(incoming[source] + emissions[source])
            previous, current = current, current + width
        return incoming


def _best_move(between: Floats) -> Callable[[Floats], Floats]:
    """From scores, (chains, previous), to the best score of reaching each next tag."""

    def over_all(scores: Floats, moves: Floats = between) -> Floats:
        if len(scores) > (most := max(1, CACHED_SUMS // moves.size)):
            blocks = (scores[first : first + most] for first in range(0, len(scores), most))
            return np.concatenate([over_all(block, moves) for block in blocks])
        return (scores.T[:, :, None] + moves[:, None]).max(axis=0)

    if len(between) <= FEW_TAGS:
        return over_all
    # In BIOES, half of the tags have two predecessors and the others share theirs, so three
    # quarters of the table can be skipped.
    is_legal = np.isfinite(between)
    is_inner = is_legal.sum(axis=0) == 2
    inner, outer = np.flatnonzero(is_inner), np.flatnonzero(~is_inner)
    pairs = np.nonzero(is_legal[:, inner].T)[1].reshape(-1, 2).T  # (2, inner)
    shared = np.flatnonzero(is_legal[:, outer].any(axis=1))
    into_inner, into_outer = between[pairs, inner], between[np.ix_(shared, outer)]

    def over_legal(scores: Floats) -> Floats:
        best = np.empty_like(scores)
        best[:, inner] = (scores[:, pairs] + into_inner).max(axis=1)
        best[:, outer] = over_all(scores[:, shared], into_outer)
        return best

    return over_legal
