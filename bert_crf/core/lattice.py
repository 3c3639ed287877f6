"""A CRF's best path and exact probabilities on many texts, in NumPy.

Texts lie end to end in one array, without padding. A score of minus infinity forbids a tag at
a position, which is how labels, partial labels and rules all take effect.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from .arrays import Floats, Ints
from .sweep import Sweep
from .tags import Transitions
from .timeline import Timeline
from .viterbi import best_path


class Lattice:
    """The CRF's distribution over tag paths, for texts of at least one position each.

    A path's score is the sum of its emissions and transitions, and its probability is
    exp(score - log_z), where log_z is its text's log-partition. ``temperature`` divides every
    score. It changes probabilities, and never the best path.
    """

    def __init__(
        self,
        emissions: Floats,  # (positions, tags)
        lengths: Sequence[int] | Ints,
        transitions: Transitions,
        temperature: float = 1.0,
    ) -> None:
        at_least_float32 = np.result_type(emissions, np.float32)
        self.emissions = np.ascontiguousarray(emissions, at_least_float32)
        self.timeline = Timeline(lengths)
        self._transitions = transitions
        self._factor = 1 / temperature
        self._tempered_transitions = transitions.scaled(self._factor)

    @cached_property
    def best_path(self) -> Ints:
        """(positions,): the most probable tags of every text."""
        return best_path(self.emissions, self.timeline, self._transitions)

    @property
    def log_partition(self) -> Floats:
        """(texts,): the log of the summed weight of all allowed paths."""
        return self._sweep.log_partition()

    @cached_property
    def marginals(self) -> Floats:
        """(positions, tags): the probability of each tag at each position."""
        alpha, beta = self._alpha_and_beta
        log_z = self._log_z_by_position()[:, None]
        return np.exp(alpha + beta - log_z)

    def expected_moves(self) -> Transitions:
        """How often each transition is taken on average, summed over the texts."""
        alpha, beta = self._alpha_and_beta
        log_z = self._log_z_by_position()[:, None]
        firsts, lasts = self.timeline.firsts, self.timeline.lasts

        targets = np.delete(np.arange(len(alpha)), firsts)  # the positions that a move leads to
        before = alpha[targets - 1]  # (moves, from)
        after = (self.emissions * self._factor + beta - log_z)[targets]  # (moves, to)
        return Transitions(
            start=self.marginals[firsts].sum(axis=0),
            between=self._sweep.arithmetic.count_moves(before, after),
            end=self.marginals[lasts].sum(axis=0),
        )

    def stretch_probabilities(self, path: Ints, firsts: Ints, lasts: Ints) -> Floats:
        """(stretches,): the probability that the tags from each first to each last are ``path``'s.

        ``path`` is legal, and has a tag for every position.
        """
        from_left, from_right = self._sweep.messages_along(path)

        # A running total of the path's score gives that of any stretch by one subtraction.
        emitted = self.emissions[np.arange(len(path)), path].astype(np.float64) * self._factor
        gained = emitted.copy()  # (positions,): each one's emission, and the move into it
        gained[1:] += self._tempered_transitions.between[path[:-1], path[1:]]
        total = gained.cumsum()
        within = emitted[firsts] + total[lasts] - total[firsts]

        log_z = self._log_z_by_position()[firsts]
        log_probabilities = from_left[firsts] + within + from_right[lasts] - log_z
        return np.exp(np.minimum(log_probabilities, 0))  # rounding may not take one above 1

    @cached_property
    def _sweep(self) -> Sweep:
        return Sweep(self.emissions, self._factor, self.timeline, self._tempered_transitions)

    @cached_property
    def _alpha_and_beta(self) -> tuple[Floats, Floats]:
        """Forward scores, with each position's own emission, and backward scores, without it."""
        from_left, from_right = self._sweep.messages()
        return from_left + self.emissions * self._factor, from_right

    def _log_z_by_position(self) -> Floats:
        """(positions,): the log-partition of each position's text."""
        return np.repeat(self.log_partition, self.timeline.lengths)
