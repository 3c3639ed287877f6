"""Whether one set of predictions is better than another, and where they differ."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from bert_crf.core.spans import Example, Span
from bert_crf.evaluation.bootstrap import (
    MIN_TEXTS,
    Counts,
    counts_of,
    middle_95,
    observed_f1,
    resampled_f1,
)
from bert_crf.evaluation.pairs import Pair, overlap_test, paired
from bert_crf.evaluation.scores import score

NO_SPANS: Counts = ((0, 0), (0, 0))


def compare(
    gold: Sequence[Example],
    predicted: Sequence[Sequence[Span]],
    baseline: Sequence[Sequence[Span]],
) -> dict[str, Any]:
    """The baseline's scores, and how far above them the predictions are, ready for JSON."""
    overall: Counter[Counts] = Counter()
    by_type: dict[str, Counter[Counts]] = defaultdict(Counter)
    fixed = broken = 0
    for new, old in zip(paired(gold, predicted), paired(gold, baseline), strict=True):
        overall[counts_of(new, old)] += 1
        all_spans = new.gold | new.predicted | old.predicted
        for name in {span.label for span in all_spans}:
            counts = counts_of(_of_type(name, new), _of_type(name, old))
            by_type[name][counts] += 1
        fixed += len(errors_only_in(old, new))
        broken += len(errors_only_in(new, old))

    types = {}
    for name, texts_with in sorted(by_type.items()):
        texts_with[NO_SPANS] = len(gold) - texts_with.total()  # the texts that lack this type
        types[name] = _difference(texts_with)
    return {
        "baseline": score(gold, baseline),
        "difference": _difference(overall) | {"fixed": fixed, "broken": broken, "types": types},
    }


def errors_only_in(pair: Pair, other: Pair) -> set[Span]:
    """The gold spans that only ``other`` found, and the wrong ones that it simply left out.

    A wrong span that ``other`` replaced is not among them, or one correction would count twice.
    """
    only_in_other = other.predicted - pair.predicted
    missed = only_in_other & pair.gold
    wrong = pair.predicted - other.predicted - pair.gold
    is_replaced = overlap_test(only_in_other)
    return missed | {span for span in wrong if not is_replaced(span)}


def _difference(texts_with: Counter[Counts]) -> dict[str, float | None]:
    """The new F1 less the old one, with a 95% interval if there are enough texts."""
    new, old = observed_f1(texts_with)
    low = high = None
    if texts_with.total() >= MIN_TEXTS:
        resampled_new, resampled_old = resampled_f1(texts_with).T
        low, high = middle_95(resampled_new - resampled_old)
    return {"f1": float(new - old), "low": low, "high": high}


def _of_type(name: str, pair: Pair) -> Pair:
    return Pair(
        gold={span for span in pair.gold if span.label == name},
        predicted={span for span in pair.predicted if span.label == name},
    )
