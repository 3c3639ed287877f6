"""Entity types divided among CRF chains, so that entities on different chains may overlap.

A flat model has one chain. The chains' tags lie side by side in the emissions.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from .arrays import Bools, Ints, slices_of
from .spans import Span
from .tags import OUTSIDE, TagSet


class Chains:
    """``groups`` are each chain's types. A type that lies inside itself is on two chains."""

    def __init__(self, groups: Sequence[Sequence[str]]) -> None:
        self.groups = [list(group) for group in groups]
        self.tag_sets = [TagSet(group) for group in groups]
        self.is_nested = len(groups) > 1

        self.first_types: list[set[str]] = []  # each chain's types that no earlier chain has
        seen: set[str] = set()
        for group in groups:
            self.first_types.append(set(group) - seen)
            seen.update(group)
        self.types = sorted(seen) if self.is_nested else self.groups[0]

        self._type_numbers: list[list[int]] = []  # where each chain's types are in self.types
        for group in groups:
            self._type_numbers.append([self.types.index(name) for name in group])

        tag_counts = [len(tag_set) for tag_set in self.tag_sets]
        self.tag_count = sum(tag_counts)
        self.columns = list(slices_of(tag_counts))  # each chain's part of the emissions
        edges = [tag_set.starts_entity | tag_set.ends_entity for tag_set in self.tag_sets]
        self.is_edge: Bools = np.concatenate(edges)  # (tags,): whether each is a B, an E or an S

    @classmethod
    def of_config(cls, config: Mapping[str, Any]) -> Self:
        """The chains of a saved model. A flat one names only its types."""
        return cls(config.get("chains") or [config["types"]])

    def encode(
        self, assigned: Sequence[Sequence[Span]], length: int, elsewhere: int = OUTSIDE
    ) -> Ints:
        """(tokens, chains): the tags of each chain's disjoint spans, which count in tokens."""
        tags = np.empty((length, len(self.groups)), np.int64)
        for chain, tag_set in enumerate(self.tag_sets):
            tags[:, chain] = tag_set.encode(assigned[chain], length, elsewhere)
        return tags

    def allowed(self, tags: Ints, is_labelled: Bools | None = None) -> Bools:
        """(tokens, tags): every chain's ``TagSet.allowed``, side by side.

        ``tags`` is what ``encode`` gives. ``is_labelled`` follows the order of ``self.types``.
        """
        mask = np.empty((len(tags), self.tag_count), bool)
        for chain, tag_set in enumerate(self.tag_sets):
            is_labelled_here = None
            if is_labelled is not None:
                is_labelled_here = is_labelled[..., self._type_numbers[chain]]
            mask[:, self.columns[chain]] = tag_set.allowed(tags[:, chain], is_labelled_here)
        return mask

    def labelled_among(self, types: frozenset[str] | None) -> Bools:
        """For each of ``self.types``, whether it is among an example's ``types``. None is all."""
        return np.array([types is None or name in types for name in self.types])
