"""Strict entity scores: an entity is right only if its start, end and type all are."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from statistics import fmean
from typing import Any, TypeVar

from bert_crf.core.spans import UNKNOWN, Example, Span, without_overlaps

S = TypeVar("S", bound=Span)
# One text's gold spans and predicted spans.
Pair = tuple[set[Span], set[Span]]
# Precision, recall and F1.
Rates = tuple[float, float, float]

# seqeval's time is quadratic in the entities of one text.
SEQEVAL_SPANS = 1000


def score(gold: Sequence[Example], predicted: Sequence[Sequence[Span]]) -> dict[str, Any]:
    """Micro, macro and per-type scores as fractions, ready for JSON."""
    pairs = paired(gold, predicted)
    support = Counter(span.label for spans, _ in pairs for span in spans)
    found = Counter(span.label for _, spans in pairs for span in spans)
    names = sorted(support | found)
    suits_seqeval = bool(names) and all(
        len(without_overlaps(spans)) == len(spans) <= SEQEVAL_SPANS
        for pair in pairs
        for spans in pair
    )
    micro, *by_type = (seqeval_rates if suits_seqeval else counted_rates)(pairs, names)
    types = {name: _entry(rates, support[name]) for name, rates in zip(names, by_type, strict=True)}
    return _entry(micro, support.total()) | {
        "predicted": found.total(),
        "unjudged": sum(len(set(map(bare, spans))) for spans in predicted) - found.total(),
        "macro_f1": fmean([entry["f1"] for entry in types.values()] or [0]),
        "types": types,
    }


def paired(gold: Sequence[Example], predicted: Sequence[Sequence[Span]]) -> list[Pair]:
    """Each text's gold entities, with the predictions that they can confirm or refute."""
    return [
        (gold_entities(example), set(map(bare, judged(example, spans))))
        for example, spans in zip(gold, predicted, strict=True)
    ]


def gold_entities(example: Example) -> set[Span]:
    return {bare(span) for span in example.spans if span.label != UNKNOWN}


def judged(example: Example, predicted: Sequence[S]) -> list[S]:
    """Leave out the predictions about which partial labels say nothing."""
    overlaps_unknown = overlap_test(span for span in example.spans if span.label == UNKNOWN)
    entities = gold_entities(example)

    def was_labelled(span: Span) -> bool:
        has_labelled_type = example.types is None or span.label in example.types
        return has_labelled_type and not overlaps_unknown(span)

    return [span for span in predicted if was_labelled(span) or bare(span) in entities]


def overlap_test(spans: Iterable[Span]) -> Callable[[Span], bool]:
    """A quick test of whether a span shares a character with any of ``spans``."""
    extents = sorted((span.start, span.end) for span in spans)
    starts = [start for start, _ in extents]
    reach = list(accumulate((end for _, end in extents), max, initial=0))
    return lambda span: reach[bisect_left(starts, span.end)] > span.start


def bare(span: Span) -> Span:
    """An entity without its score, so that it compares equal to a gold span."""
    return Span(span.start, span.end, span.label)


def seqeval_rates(pairs: Sequence[Pair], names: Sequence[str]) -> list[Rates]:
    """The micro average, then each type's rates. Neither side's spans may overlap."""
    # Here, because it brings in scikit-learn, which takes a second that `predict` need not spend.
    from seqeval.metrics.v1 import precision_recall_fscore_support
    from seqeval.scheme import IOB2

    # Numbered, because seqeval reads meaning into a name's hyphens.
    codes = {name: f"{index:09}" for index, name in enumerate(names)}
    gold, predicted = zip(*(_tags(pair, codes) for pair in pairs), strict=True)
    micro, by_type = (
        precision_recall_fscore_support(
            list(gold), list(predicted), average=average, scheme=IOB2, zero_division=0
        )[:3]
        for average in ("micro", None)
    )
    return [micro, *zip(*by_type, strict=True)]


def counted_rates(pairs: Sequence[Pair], names: Sequence[str]) -> list[Rates]:
    """The same rates from counts of spans, which may overlap."""
    counts = (
        Counter(span.label for gold, predicted in pairs for span in gold & predicted),
        Counter(span.label for _, predicted in pairs for span in predicted),
        Counter(span.label for gold, _ in pairs for span in gold),
    )
    micro = rates_of(*(count.total() for count in counts))
    return [micro, *(rates_of(*(count[name] for count in counts)) for name in names)]


def rates_of(right: int, found: int, support: int) -> Rates:
    return right / max(found, 1), right / max(support, 1), 2 * right / max(found + support, 1)


def _tags(pair: Pair, codes: dict[str, str]) -> list[list[str]]:
    """One tag per stretch between boundaries: the same scores as per character, much sooner."""
    cuts = sorted({cut for spans in pair for span in spans for cut in (span.start, span.end)})
    position = {cut: index for index, cut in enumerate(cuts)}
    rows = [["O"] * (len(cuts) - 1) for _ in pair]
    for row, spans in zip(rows, pair, strict=True):
        for span in spans:
            first, stop, code = position[span.start], position[span.end], codes[span.label]
            row[first:stop] = [f"B-{code}", *[f"I-{code}"] * (stop - first - 1)]
    return rows


def _entry(rates: Rates, support: int) -> dict[str, Any]:
    precision, recall, f1 = map(float, rates)
    return {"precision": precision, "recall": recall, "f1": f1, "support": support}
