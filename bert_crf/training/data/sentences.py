"""Long texts cut into sentences, so that some of them can be held out or sampled."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

from bert_crf.core.spans import UNKNOWN, Example, Span

SENTENCE_ENDS = frozenset("。！？!?\n")
# A text without those marks is cut after a space or a comma, or failing that anywhere.
PAUSES = frozenset(" ，,；;")
LONG, TOO_LONG = 100, 200  # characters


def cut_into_sentences(examples: Iterable[Example]) -> Iterator[Example]:
    """Each example's sentences. Every character and every entity is in exactly one."""
    for example in examples:
        cuts = _cuts(example)
        spans: list[list[Span]] = [[] for _ in cuts]
        for span in example.spans:
            piece = bisect_right(cuts, span.start) - 1
            while cuts[piece] < span.end:  # only an unknown stretch reaches a second piece
                spans[piece].append(_part_within(span, cuts[piece], cuts[piece + 1]))
                piece += 1
        for piece, (start, end) in enumerate(pairwise(cuts)):
            yield replace(example, text=example.text[start:end], spans=tuple(sorted(spans[piece])))


def sentences_of(texts: Iterable[str]) -> Iterator[str]:
    """Each text's sentences, without white space at their ends."""
    for sentence in cut_into_sentences(Example(text, ()) for text in texts):
        if sentence.text.strip():
            yield sentence.text.strip()


def _part_within(span: Span, start: int, end: int) -> Span:
    """The part of the span between these offsets, counted from ``start``."""
    return Span(max(span.start, start) - start, min(span.end, end) - start, span.label)


def _cuts(example: Example) -> list[int]:
    """The offset at which each sentence starts, and then the text's end."""
    text = example.text
    inside_entities: set[int] = set()
    for span in example.spans:
        if span.label != UNKNOWN:
            inside_entities.update(range(span.start + 1, span.end))
    cuts = [0]
    for place in range(1, len(text)):
        length, last = place - cuts[-1], text[place - 1]
        is_end = last in SENTENCE_ENDS and text[place] not in SENTENCE_ENDS
        is_overdue = length >= TOO_LONG or (length >= LONG and last in PAUSES)
        if (is_end or is_overdue) and place not in inside_entities:
            cuts.append(place)
    return [*cuts, len(text)]
