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
    """The stretch ``text[start:end]``, and its type."""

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
    """Refuses a text that is longer than any model takes."""
    if characters > MAX_TEXT_LENGTH:
        raise UserError(
            f"a text has {characters:,} characters and the limit is {MAX_TEXT_LENGTH:,}; split it"
        )


def at_least(min_score: float, found: Iterable[Iterable[Entity]]) -> list[list[Entity]]:
    """Each text's entities, without those that score under ``min_score``."""
    by_text = []
    for entities in found:
        by_text.append([entity for entity in entities if entity.score >= min_score])
    return by_text


def reading_order(span: Span) -> tuple[int, int, str]:
    """A key that sorts spans by their start, with an outer span before those inside it."""
    return span.start, -span.end, span.label


def without_overlaps(spans: Iterable[Span]) -> list[Span]:
    """The spans in order. Of two that overlap it keeps the longer, or else the earlier."""
    spans = list(spans)
    every_type = {span.label for span in spans}
    (kept,) = assign_to_chains(spans, [every_type])
    return sorted(kept, key=lambda span: span.start)


def assign_to_chains(spans: Iterable[Span], groups: Sequence[Container[str]]) -> list[list[Span]]:
    """Each chain's disjoint spans, given each chain's types.

    Longest first, a span takes the first of its type's chains that has room, or is left out.
    Unknown stretches compete with nothing, and are on every chain.
    """
    ranked = sorted(set(spans), key=_longest_first)
    size = max((span.end for span in ranked), default=0)
    is_taken = [bytearray(size) for _ in groups]  # for each chain, a 0 or 1 at each offset
    assigned: list[list[Span]] = [[] for _ in groups]
    for span in ranked:
        for chain, types in enumerate(groups):
            if span.label == UNKNOWN:
                assigned[chain].append(span)
            elif span.label in types and _take_if_free(is_taken[chain], span):
                assigned[chain].append(span)
                break
    return assigned


def _longest_first(span: Span) -> tuple[int, int, str]:
    length = span.end - span.start
    return -length, span.start, span.label


def _take_if_free(is_taken: bytearray, span: Span) -> bool:
    """Marks the span's offsets as taken, unless one already is. Returns whether it did."""
    first_taken = is_taken.find(1, span.start, span.end)
    if first_taken != -1:
        return False
    is_taken[span.start : span.end] = b"\1" * (span.end - span.start)
    return True
