"""Gold spans beside predicted ones, without the predictions that partial labels cannot judge."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from bert_crf.core.spans import UNKNOWN, Entity, Example, Span


class Pair(NamedTuple):
    """One text's spans, all without scores."""

    gold: set[Span]
    predicted: set[Span]

    @property
    def right(self) -> set[Span]:
        return self.gold & self.predicted


def pair_of(example: Example, predicted: Sequence[Span]) -> Pair:
    """A text's gold spans, with the predictions that they can confirm or refute."""
    return Pair(gold_entities(example), {bare(span) for span in judged(example, predicted)})


def paired(gold: Sequence[Example], predicted: Sequence[Sequence[Span]]) -> list[Pair]:
    """``pair_of`` for each text."""
    return [pair_of(example, spans) for example, spans in zip(gold, predicted, strict=True)]


def outcomes(
    gold: Sequence[Example], predicted: Sequence[Sequence[Entity]]
) -> Iterator[tuple[Entity, bool]]:
    """Every entity that the labels can judge, and whether it is right."""
    for example, entities in zip(gold, predicted, strict=True):
        right_spans = gold_entities(example)
        for entity in judged(example, entities):
            yield entity, bare(entity) in right_spans


def gold_entities(example: Example) -> set[Span]:
    """The example's spans, less the stretches that nobody has labelled."""
    return {bare(span) for span in example.spans if span.label != UNKNOWN}


def judged[S: Span](example: Example, predicted: Sequence[S]) -> list[S]:
    """The predictions, less those about which partial labels say nothing."""
    overlaps_unknown = overlap_test(span for span in example.spans if span.label == UNKNOWN)
    right_spans = gold_entities(example)

    def was_labelled(span: Span) -> bool:
        has_labelled_type = example.types is None or span.label in example.types
        return has_labelled_type and not overlaps_unknown(span)

    return [span for span in predicted if was_labelled(span) or bare(span) in right_spans]


def overlap_test(spans: Iterable[Span]) -> Callable[[Span], bool]:
    """A quick test of whether a span shares a character with any of ``spans``."""
    extents = sorted((span.start, span.end) for span in spans)
    starts = [start for start, _ in extents]
    ends = [end for _, end in extents]
    furthest_end = list(accumulate(ends, max, initial=0))  # [n] is that of the first n spans

    def overlaps(span: Span) -> bool:
        starting_before_its_end = bisect_left(starts, span.end)
        return furthest_end[starting_before_its_end] > span.start

    return overlaps


def bare(span: Span) -> Span:
    """An entity without its score, so that it compares equal to a gold span."""
    return Span(span.start, span.end, span.label)
