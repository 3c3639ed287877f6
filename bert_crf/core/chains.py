"""Entity types divided among CRF chains, so that entities on different chains may overlap.

A flat model has one chain. The chains' tags lie side by side in the emissions.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from .arrays import Bools, Ints
from .spans import Span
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
        self.first_types: list[set[str]] = []  # each chain's types that no earlier chain has
        for group in groups:
            self.first_types.append(set(group).difference(*self.first_types))
        self._type_numbers = [[self.types.index(name) for name in group] for group in groups]

    @classmethod
    def of_config(cls, config: Mapping[str, Any]) -> Self:
        return cls(config.get("chains") or [config["types"]])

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
