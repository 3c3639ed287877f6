"""The model's BIOES tags: the only place where spans become them, and they become spans."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .arrays import Bools, Floats, Ints
from .spans import UNKNOWN, Span

OUTSIDE = 0
ANY_TAG = -1  # at a position whose label is not known
BEGIN, INSIDE, END, SINGLE = range(4)


@dataclass(frozen=True, slots=True)
class Transitions:
    start: Floats  # (tags,)
    between: Floats  # (previous, next)
    end: Floats  # (tags,)

    def scaled(self, factor: float) -> "Transitions":
        return Transitions(self.start * factor, self.between * factor, self.end * factor)


def legal_moves(tags: Any) -> tuple[Any, Any, Any]:
    """Masks of the tags that may start a path, follow each other, and end it.

    ``tags`` counts from 0 to the last tag, as a NumPy array or a tensor.
    """
    type_of, role = (tags - 1) // 4, (tags - 1) % 4  # so O is the S of type -1
    may_start = (role == BEGIN) | (role == SINGLE)
    may_end = (role == END) | (role == SINGLE)
    starts_anew = may_end[:, None] & may_start
    continues = ~may_end[:, None] & ~may_start & (type_of[:, None] == type_of)
    return may_start, starts_anew | continues, may_end


class TagSet:
    """``O``, then ``B``, ``I``, ``E`` and ``S`` of each type in turn."""

    def __init__(self, types: Sequence[str]) -> None:
        self.types = list(types)
        self.names = ["O", *(f"{role}-{name}" for name in types for role in "BIES")]
        self._first_tag = {name: 1 + 4 * index for index, name in enumerate(types)}

        tags = np.arange(len(self.names))
        self.may_start, self.may_follow, self.may_end = legal_moves(tags)
        self.opens: Bools = self.may_start & (tags != OUTSIDE)
        self.closes: Bools = self.may_end & (tags != OUTSIDE)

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
        type_numbers = (path[firsts] - 1) // 4
        return firsts, lasts, [self.types[number] for number in type_numbers.tolist()]

    def allowed(self, tags: Ints, is_labelled: Bools | None = None) -> Bools:
        """A (positions, tags) mask. Where a type was not labelled, ``O`` may hide its entities."""
        mask = tags[:, None] == np.arange(len(self))
        mask[tags == ANY_TAG] = True
        if is_labelled is not None:
            may_hide = np.repeat(~is_labelled, 4, axis=-1)  # for all positions, or for each
            mask[:, 1:] |= (tags == OUTSIDE)[:, None] & may_hide
        return mask
