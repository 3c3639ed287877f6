"""Labelled stretches of text. Offsets count code points, and ends are exclusive."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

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
    """A predicted span. ``score`` is the probability of exactly this span with this label."""

    text: str
    score: float
    forced: bool = False  # by a dictionary entry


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


def without_overlaps(spans: Iterable[Span]) -> list[Span]:
    """Keep the longer of two overlapping spans, or the earlier of two equally long ones.

    Unknown stretches compete with nothing, and are all kept.
    """
    ranked = sorted(spans, key=lambda span: (span.start - span.end, span.start, span.label))
    taken = bytearray(max((span.end for span in ranked), default=0))
    kept = []
    for span in ranked:
        if span.label == UNKNOWN:
            kept.append(span)
        elif taken.find(1, span.start, span.end) < 0:
            taken[span.start : span.end] = b"\1" * (span.end - span.start)
            kept.append(span)
    return sorted(kept, key=lambda span: span.start)
