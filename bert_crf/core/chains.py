"""Entity types divided among CRF chains, so that entities on different chains may overlap.

A flat model has one chain. The chains' tags lie side by side in the emissions.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from .arrays import Bools, Ints
from .spans import UNKNOWN, Span
from .tags import OUTSIDE, TagSet


class Chains:
    """``groups`` are each chain's types. A type that lies inside itself is on two chains."""

    def __init__(self, groups: Sequence[Sequence[str]]) -> None:
        self.groups = [list(group) for group in groups]
        self.tag_sets = [TagSet(group) for group in groups]
        self.is_nested = len(groups) > 1
        self.types = sorted(set().union(*groups)) if self.is_nested else self.groups[0]
        self.columns: list[slice] = []  # each chain's part of the emissions
        self.tag_count = 0
        for tag_set in self.tag_sets:
            self.columns.append(slice(self.tag_count, self.tag_count + len(tag_set)))
            self.tag_count += len(tag_set)
        self.is_edge: Bools = np.concatenate([own.opens | own.closes for own in self.tag_sets])
        self._type_numbers = [[self.types.index(name) for name in group] for group in groups]
        self._chains_of: dict[str, list[int]] = {}
        for chain, group in enumerate(groups):
            for name in group:
                self._chains_of.setdefault(name, []).append(chain)

    @classmethod
    def of_config(cls, config: Mapping[str, Any]) -> Self:
        return cls(config.get("chains") or [config["types"]])

    def first_chain_of(self, name: str) -> int:
        return self._chains_of[name][0]

    def assign(self, spans: Iterable[Span]) -> list[list[Span]]:
        """Each chain's spans. Longest first, a span takes its type's first chain that has room.

        One that finds no room is left out. Unknown stretches are on every chain.
        """
        ranked = sorted(
            set(spans), key=lambda span: (span.start - span.end, span.start, span.label)
        )
        size = max((span.end for span in ranked), default=0)
        taken = [bytearray(size) for _ in self.groups]
        assigned: list[list[Span]] = [[] for _ in self.groups]
        for span in ranked:
            if span.label == UNKNOWN:
                for own in assigned:
                    own.append(span)
            for chain in self._chains_of.get(span.label, ()):
                if taken[chain].find(1, span.start, span.end) < 0:
                    taken[chain][span.start : span.end] = b"\1" * (span.end - span.start)
                    assigned[chain].append(span)
                    break
        return assigned

    def encode(
        self, assigned: Sequence[Sequence[Span]], length: int, elsewhere: int = OUTSIDE
    ) -> Ints:
        """Tags, (tokens, chains), for each chain's disjoint spans, counted in tokens."""
        tags = np.empty((length, len(self.groups)), np.int64)
        for chain, tag_set in enumerate(self.tag_sets):
            tags[:, chain] = tag_set.encode(assigned[chain], length, elsewhere)
        return tags

    def allowed(self, tags: Ints, is_labelled: Bools | None = None) -> Bools:
        """A (tokens, tags) mask over all chains. ``is_labelled`` follows the order of ``types``."""
        mask = np.empty((len(tags), self.tag_count), bool)
        for chain, tag_set in enumerate(self.tag_sets):
            own = None if is_labelled is None else is_labelled[..., self._type_numbers[chain]]
            mask[:, self.columns[chain]] = tag_set.allowed(tags[:, chain], own)
        return mask

    def labelled_among(self, types: frozenset[str] | None) -> Bools:
        """For each of ``self.types``, whether an example that declares these has labelled it."""
        return np.array([types is None or name in types for name in self.types])
