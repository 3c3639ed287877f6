"""Labelled stretches of text. Offsets count code points, and ends are exclusive."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .errors import UserError

# The label of a stretch that nobody has labelled: it may hold any entities, or none.
UNKNOWN = "?"
MAX_TEXT_LENGTH = 2_000_000
MAX_TYPES = 250
MAX_TEXT_SCORES = 130_000_000  # a tagged text's characters times the tags, which bounds memory
SURROGATE = re.compile("[\ud800-\udfff]")  # half of a character


@dataclass(frozen=True, slots=True, order=True)
class Span:
    start: int
    end: int
    label: str


@dataclass(frozen=True, slots=True)
class Entity(Span):
    """A predicted span. ``score`` is the probability of exactly this span with this label.

    In ``小周在杭州``, ``Entity(start=3, end=5, label="LOC", text="杭州", score=0.99)``.
    """

    text: str
    score: float
    forced: bool = False  # by a rule


@dataclass(frozen=True, slots=True)
class Example:
    """A text with its sorted spans, which may overlap, and the place it was read from."""

    text: str
    spans: tuple[Span, ...]
    file: str = ""
    line: int = 0
    types: frozenset[str] | None = None  # the only types that were labelled, if not all
    fields: Mapping[str, Any] = field(default_factory=dict, compare=False)  # such as an id

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"


def check_text_length(characters: int) -> None:
    if characters > MAX_TEXT_LENGTH:
        raise UserError(
            f"a text has {characters:,} characters and the limit is {MAX_TEXT_LENGTH:,}; split it"
        )


def at_least(min_score: float, found: Iterable[Iterable[Entity]]) -> list[list[Entity]]:
    """Each text's entities, less those that are not so likely."""
    return [[entity for entity in own if entity.score >= min_score] for own in found]


def without_overlaps(spans: Iterable[Span]) -> list[Span]:
    """Keep the longer of two overlapping spans, or the earlier of two equally long ones."""
    spans = list(spans)
    (kept,) = assign_to_chains(spans, [{span.label for span in spans}])
    return sorted(kept, key=lambda span: span.start)


def assign_to_chains(spans: Iterable[Span], groups: Sequence[Container[str]]) -> list[list[Span]]:
    """Each chain's disjoint spans, given each chain's types.

    Longest first, a span takes the first of its type's chains that has room, or is left out.
    Unknown stretches compete with nothing, and are on every chain.
    """
    ranked = sorted(set(spans), key=lambda span: (span.start - span.end, span.start, span.label))
    size = max((span.end for span in ranked), default=0)
    taken = [bytearray(size) for _ in groups]
    assigned: list[list[Span]] = [[] for _ in groups]
    for span in ranked:
        for chain, group in enumerate(groups):
            if span.label == UNKNOWN:
                assigned[chain].append(span)
            elif span.label in group and taken[chain].find(1, span.start, span.end) < 0:
                taken[chain][span.start : span.end] = b"\1" * (span.end - span.start)
                assigned[chain].append(span)
                break
    return assigned
