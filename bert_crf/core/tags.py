"""The model's BIOES tags: the only place where spans become them, and they become spans.

Tag 0 is ``O``. Then come ``B``, ``I``, ``E`` and ``S`` of each type in turn, which are its roles.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .arrays import Bools, Floats, Ints
from .spans import UNKNOWN, Span

OUTSIDE = 0
ANY_TAG = -1  # at a position whose label is not known
ROLES = 4
BEGIN, INSIDE, END, SINGLE = range(ROLES)
TAG_OF_NON_ENTITY = {UNKNOWN: ANY_TAG, "O": OUTSIDE}  # the labels that are not types


@dataclass(frozen=True, slots=True)
class Transitions:
    """A number for starting a path with each tag, for each move, and for ending with each tag."""

    start: Floats  # (tags,)
    between: Floats  # (previous, next)
    end: Floats  # (tags,)

    def scaled(self, factor: float) -> "Transitions":
        return Transitions(self.start * factor, self.between * factor, self.end * factor)


def tag_of(type_number: Any, role: int) -> Any:
    """The tag of one type in this role, or the tags of an array of types."""
    return 1 + ROLES * type_number + role


def type_and_role_of(tags: Any) -> tuple[Any, Any]:
    """The inverse of ``tag_of``. ``O`` comes out as the ``S`` of type -1, and moves like one."""
    return (tags - 1) // ROLES, (tags - 1) % ROLES


def legal_moves(tags: Any) -> tuple[Any, Any, Any]:
    """Masks of the tags that may start a path, follow each other, and end it.

    ``tags`` counts from 0 to the last tag, as a NumPy array or a tensor.
    """
    type_number, role = type_and_role_of(tags)
    may_start = (role == BEGIN) | (role == SINGLE)  # (tags,)
    may_end = (role == END) | (role == SINGLE)  # (tags,)

    is_same_type = type_number[:, None] == type_number  # (previous, next)
    starts_anew = may_end[:, None] & may_start
    continues = ~may_end[:, None] & ~may_start & is_same_type
    return may_start, starts_anew | continues, may_end


class TagSet:
    """The tags of one chain's types."""

    def __init__(self, types: Sequence[str]) -> None:
        self.types = list(types)
        self._type_numbers = {name: number for number, name in enumerate(types)}
        self.names = ["O"]
        for name in types:
            self.names += [f"{role}-{name}" for role in "BIES"]

        tags = np.arange(len(self.names))
        self.may_start, self.may_follow, self.may_end = legal_moves(tags)
        self.starts_entity: Bools = self.may_start & (tags != OUTSIDE)
        self.ends_entity: Bools = self.may_end & (tags != OUTSIDE)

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
        """(length,): tags for disjoint spans counted in tokens, and ``elsewhere`` outside them.

        A span labelled ``O`` holds no entity. Other spans win over an unknown stretch.
        """
        tags = np.full(length, elsewhere)
        unknown_first = sorted(spans, key=lambda span: span.label != UNKNOWN)
        for span in unknown_first:
            stretch = tags[span.start : span.end]  # a view, so writing to it fills tags
            type_number = self._type_numbers.get(span.label)
            if type_number is None:
                stretch[:] = TAG_OF_NON_ENTITY[span.label]
            elif len(stretch) == 1:
                stretch[0] = tag_of(type_number, SINGLE)
            elif len(stretch) > 1:
                stretch[0] = tag_of(type_number, BEGIN)
                stretch[1:-1] = tag_of(type_number, INSIDE)
                stretch[-1] = tag_of(type_number, END)
        return tags

    def decode(self, path: Ints) -> tuple[Ints, Ints, list[str]]:
        """The first position, last position and type of each entity on a legal path."""
        firsts = np.flatnonzero(self.starts_entity[path])
        lasts = np.flatnonzero(self.ends_entity[path])
        type_numbers, _ = type_and_role_of(path[firsts])
        return firsts, lasts, [self.types[number] for number in type_numbers.tolist()]

    def allowed(self, tags: Ints, is_labelled: Bools | None = None) -> Bools:
        """(positions, tags): a mask of the tags that agree with the given ones.

        ``is_labelled`` is (types,) or (positions, types). Where a type was not labelled, ``O`` may
        hide one of its entities, so that type's tags are allowed too.
        """
        mask = tags[:, None] == np.arange(len(self))
        mask[tags == ANY_TAG] = True
        if is_labelled is not None:
            may_be_hidden = np.repeat(~is_labelled, ROLES, axis=-1)  # for every tag but O
            is_outside = (tags == OUTSIDE)[:, None]
            mask[:, 1:] |= is_outside & may_be_hidden
        return mask
