"""The highlighter: a text and its spans as HTML, for every page.

Each span is a band under its text, with a label at its end. Spans that overlap get lanes of their
own, so that one which nests in another looks different from one which crosses it.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from html import escape
from itertools import pairwise
from typing import NamedTuple

from bert_crf.core.spans import UNKNOWN, Entity, Span
from bert_crf.pages.colours import colour_style


class Remark(NamedTuple):
    """What a page says about one span, after its label."""

    words: str
    is_error: bool = False


def highlight(
    text: str,
    spans: Iterable[Span],
    remarks: Mapping[Span, Remark] | None = None,
    first: int = 0,
    stop: int | None = None,
) -> str:
    """``text[first:stop]`` as escaped HTML. The spans lie within it, and may nest or cross."""
    stop = len(text) if stop is None else stop
    lanes = assign_lanes(spans)
    starting, ending = defaultdict(list), defaultdict(list)
    for span in _innermost_first(lanes, lanes):
        starting[span.start].append(span)
        ending[span.end].append(span)

    writer = _Writer(lanes, remarks or {})
    covering: set[Span] = set()
    cuts = sorted({first, stop, *starting, *ending})
    for start, end in pairwise(cuts):
        covering.update(starting[start])
        writer.write(escape(text[start:end]), covering)
        for span in ending[end]:
            writer.write_label(span, covering)
            covering.remove(span)
    writer.write("", covering)  # closes the last marks
    return "".join(writer.parts)


def assign_lanes(spans: Iterable[Span]) -> dict[Span, int]:
    """Shortest first, each span takes the free lane nearest the text, which is lane 0."""
    ranked = sorted(set(spans), key=lambda span: (span.end - span.start, span.start, span.label))
    taken: dict[int, set[int]] = defaultdict(set)  # each lane's characters
    lanes = {}
    for span in ranked:
        characters = range(span.start, span.end)
        lane = 0
        while not taken[lane].isdisjoint(characters):
            lane += 1
        taken[lane].update(characters)
        lanes[span] = lane
    return lanes


def caption(span: Span) -> str:
    """A span's type, with its score or with the word that a rule set it."""
    if span.label == UNKNOWN:
        return "not labelled"
    if not isinstance(span, Entity):
        return span.label
    return f"{span.label} rule" if span.forced else f"{span.label} {span.score:.2f}"


def _innermost_first(spans: Iterable[Span], lanes: Mapping[Span, int]) -> list[Span]:
    return sorted(spans, key=lambda span: lanes[span])


class _Writer:
    """Wraps HTML in a ``<mark>`` for each span that covers it, with lane 0 innermost.

    Elements cannot cross, so a span that crosses another may take several marks in a row.
    """

    def __init__(self, lanes: Mapping[Span, int], remarks: Mapping[Span, Remark]) -> None:
        self.parts: list[str] = []
        self._lanes = lanes
        self._remarks = remarks
        self._open: list[Span] = []  # outermost first

    def write(self, html: str, covering: Iterable[Span]) -> None:
        """Closes and opens marks until those of ``covering`` are open, and adds the HTML."""
        wanted = _innermost_first(covering, self._lanes)
        wanted.reverse()
        while self._open != wanted[: len(self._open)]:
            self._open.pop()
            self.parts.append("</mark>")
        for span in wanted[len(self._open) :]:
            self._open.append(span)
            style = f"{colour_style(span.label)};--lane:{self._lanes[span]}"
            self.parts.append(f'<mark{self._classes(span)} style="{style}">')
        self.parts.append(html)

    def write_label(self, span: Span, covering: Iterable[Span]) -> None:
        """Adds a span's caption and remark as attributes, which copying and searching skip."""
        words = f'data-label="{escape(caption(span))}"'
        if span in self._remarks:
            words += f' data-remark="{escape(self._remarks[span].words)}"'
        style = colour_style(span.label)
        self.write(f'<small{self._classes(span)} style="{style}" {words}></small>', covering)

    def _classes(self, span: Span) -> str:
        names = []
        if isinstance(span, Entity) and span.forced:
            names.append("rule")
        if span in self._remarks and self._remarks[span].is_error:
            names.append("wrong")
        return f' class="{" ".join(names)}"' if names else ""
