"""The model's BIOES tags: the only place where spans become them, and they become spans."""

from collections.abc import Iterable, Sequence

import numpy as np

from .chain import Bools, Floats, Ints, Transitions
from .spans import UNKNOWN, Span

OUTSIDE = 0
ANY_TAG = -1  # at a position whose label is not known
BEGIN, INSIDE, END, SINGLE = range(4)


class TagSet:
    """``O``, then ``B``, ``I``, ``E`` and ``S`` of each type in turn."""

    def __init__(self, types: Sequence[str]) -> None:
        self.types = list(types)
        self.names = ["O", *(f"{role}-{name}" for name in types for role in "BIES")]
        self._first_tag = {name: 1 + 4 * index for index, name in enumerate(types)}

        self._type_of, role = np.divmod(np.arange(len(self.names)) - 1, 4)  # O has type -1
        is_entity = self._type_of >= 0
        self.opens: Bools = is_entity & np.isin(role, (BEGIN, SINGLE))
        self.closes: Bools = is_entity & np.isin(role, (END, SINGLE))
        self.may_start: Bools = self.opens | ~is_entity
        self.may_end: Bools = self.closes | ~is_entity
        same_type = self._type_of[:, None] == self._type_of
        self.may_follow: Bools = np.outer(self.may_end, self.may_start) | (
            np.outer(~self.may_end, ~self.may_start) & same_type
        )  # (previous, next)

    def __len__(self) -> int:
        return len(self.names)

    def constrain(self, start: Floats, between: Floats, end: Floats) -> Transitions:
        """Learnt scores, with minus infinity for every impossible move."""
        return Transitions(
            np.where(self.may_start, start, -np.inf).astype(np.float64),
            np.where(self.may_follow, between, -np.inf).astype(np.float64),
            np.where(self.may_end, end, -np.inf).astype(np.float64),
        )

    def encode(self, spans: Iterable[Span], length: int, elsewhere: int = OUTSIDE) -> Ints:
        """Tags for disjoint spans counted in tokens. A span labelled ``O`` holds no entity."""
        tags = np.full(length, elsewhere)
        for span in sorted(spans, key=lambda span: span.label != UNKNOWN):  # labels come last
            stretch = tags[span.start : span.end]
            if span.label not in self._first_tag:
                stretch[:] = {UNKNOWN: ANY_TAG, "O": OUTSIDE}[span.label]
                continue
            first = self._first_tag[span.label]
            stretch[:] = first + INSIDE
            stretch[:1] = first + BEGIN
            stretch[-1:] = first + (END if len(stretch) > 1 else SINGLE)
        return tags

    def decode(self, path: Ints) -> tuple[Ints, Ints, list[str]]:
        """The first position, last position and type of each entity on a legal path."""
        firsts, lasts = np.flatnonzero(self.opens[path]), np.flatnonzero(self.closes[path])
        return firsts, lasts, [self.types[index] for index in self._type_of[path[firsts]]]

    def allowed(self, tags: Ints, is_labelled: Bools | None = None) -> Bools:
        """A (positions, tags) mask. Where a type was not labelled, ``O`` may hide its entities."""
        mask = (tags[:, None] == np.arange(len(self))) | (tags[:, None] == ANY_TAG)
        if is_labelled is not None:
            mask[tags == OUTSIDE, 1:] = np.repeat(~is_labelled, 4)
        return mask
