"""Sorting disagreements between gold and predicted spans into four kinds."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from bert_crf.core.spans import Span
from bert_crf.evaluation.pairs import Pair, overlap_test

KINDS = ("boundary", "type", "missed", "spurious")


@dataclass(frozen=True, slots=True)
class Mistakes:
    """The kind of each span, in one text, that the other side lacks."""

    gold: dict[Span, str]
    predicted: dict[Span, str]
    taken_for: dict[Span, str]  # the predicted type of each gold span of the kind "type"

    def counted(self) -> dict[Span, str]:
        """Each error once: the gold entities that were not found, and the spurious predictions."""
        spurious = {span: kind for span, kind in self.predicted.items() if kind == "spurious"}
        return self.gold | spurious


def find_mistakes(pair: Pair) -> Mistakes:
    """Sets aside the exact matches, then the twins that differ only in type, and sorts the rest."""
    gold = pair.gold - pair.predicted
    predicted = pair.predicted - pair.gold
    twins = _twins(gold, predicted)
    gold -= set(twins)
    predicted -= set(twins.values())
    return Mistakes(
        gold=dict.fromkeys(twins, "type") | _kinds(gold, predicted, "missed"),
        predicted=dict.fromkeys(twins.values(), "type") | _kinds(predicted, gold, "spurious"),
        taken_for={span: twin.label for span, twin in twins.items()},
    )


def confusion(pairs: Iterable[Pair], names: Sequence[str]) -> dict[str, Any]:
    """What became of each type's gold entities, and how many of its predictions were spurious.

    A gold entity counts once, however many predictions overlap it.
    """
    by_type: dict[str, Any] = {}
    for name in names:
        by_type[name] = {"predicted": Counter(), **dict.fromkeys(KINDS, 0)}
    for pair in pairs:
        for span in pair.right:
            by_type[span.label]["predicted"][span.label] += 1
        mistakes = find_mistakes(pair)
        for span, kind in mistakes.counted().items():
            by_type[span.label][kind] += 1
        for span, label in mistakes.taken_for.items():
            by_type[span.label]["predicted"][label] += 1
    return by_type


def _twins(gold: set[Span], predicted: set[Span]) -> dict[Span, Span]:
    """Pairs gold spans with predictions of the same start and end. Each is in one pair at most."""
    unpaired = defaultdict(list)
    for span in sorted(predicted):
        unpaired[span.start, span.end].append(span)
    twins = {}
    for span in sorted(gold):
        candidates = unpaired[span.start, span.end]
        if candidates:
            twins[span] = candidates.pop(0)
    return twins


def _kinds(spans: set[Span], rivals: set[Span], otherwise: str) -> dict[Span, str]:
    """Gives "boundary" to each span that overlaps a rival, and ``otherwise`` to the rest."""
    overlaps_rival = overlap_test(rivals)
    return {span: "boundary" if overlaps_rival(span) else otherwise for span in spans}
