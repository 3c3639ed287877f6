"""Sorting disagreements between gold and predicted spans into four kinds."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from bert_crf.core.spans import Span
from bert_crf.evaluation.scores import Pair, overlap_test

KINDS = ("boundary", "type", "missed", "spurious")


@dataclass(frozen=True, slots=True)
class Mistakes:
    """The kind of each span, in one text, that the other side lacks."""

    gold: dict[Span, str]
    predicted: dict[Span, str]


def find_mistakes(pair: Pair) -> Mistakes:
    gold, predicted = pair[0] - pair[1], pair[1] - pair[0]
    return Mistakes(_kinds(gold, predicted, "missed"), _kinds(predicted, gold, "spurious"))


def confusion(pairs: Iterable[Pair], names: Sequence[str]) -> dict[str, Any]:
    """What became of each type's gold entities, and how many of its predictions were spurious.

    A gold entity counts once, however many predictions overlap it.
    """
    rows: dict[str, Any] = {
        name: {"predicted": Counter(), **dict.fromkeys(KINDS, 0)} for name in names
    }
    for pair in pairs:
        for span in pair[0] & pair[1]:
            rows[span.label]["predicted"][span.label] += 1
        mistakes = find_mistakes(pair)
        label_at = {(span.start, span.end): span.label for span in sorted(mistakes.predicted)}
        for span, kind in mistakes.gold.items():
            rows[span.label][kind] += 1
            if kind == "type":
                rows[span.label]["predicted"][label_at[span.start, span.end]] += 1
        for span, kind in mistakes.predicted.items():
            rows[span.label]["spurious"] += kind == "spurious"
    return rows


def _kinds(spans: set[Span], rivals: set[Span], unopposed: str) -> dict[Span, str]:
    extents = {(rival.start, rival.end) for rival in rivals}
    overlaps_rival = overlap_test(rivals)

    def kind(span: Span) -> str:
        if (span.start, span.end) in extents:
            return "type"
        return "boundary" if overlaps_rival(span) else unopposed

    return {span: kind(span) for span in spans}
