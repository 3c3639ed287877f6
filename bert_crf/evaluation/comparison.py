"""Whether one set of predictions is better than another, and where they differ."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from bert_crf.core.spans import Example, Span
from bert_crf.evaluation.bootstrap import MIN_TEXTS, Counts, middle_95, resampled_f1
from bert_crf.evaluation.scores import Pair, overlap_test, paired, score

NO_SPANS = (0, 0, 0, 0)


def compare(
    gold: Sequence[Example],
    predicted: Sequence[Sequence[Span]],
    baseline: Sequence[Sequence[Span]],
) -> dict[str, Any]:
    """The baseline's scores, and how far above them the predictions are, ready for JSON."""
    overall = Counter[Counts]()
    by_type: dict[str, Counter[Counts]] = defaultdict(Counter)
    fixed = broken = 0
    for new, old in zip(paired(gold, predicted), paired(gold, baseline), strict=True):
        overall[_counts(new) + _counts(old)] += 1
        for name in {span.label for spans in (*new, *old) for span in spans}:
            by_type[name][_counts(_only(name, new)) + _counts(_only(name, old))] += 1
        fixed += len(errors_only_in(old, new))
        broken += len(errors_only_in(new, old))

    types = {}
    for name, texts_with in sorted(by_type.items()):
        texts_with[NO_SPANS] = len(gold) - texts_with.total()
        types[name] = _difference(texts_with)
    return {
        "baseline": score(gold, baseline),
        "difference": _difference(overall) | {"fixed": fixed, "broken": broken, "types": types},
    }


def errors_only_in(pair: Pair, other: Pair) -> set[Span]:
    """The gold entities that only ``other`` found, and the wrong ones that it simply left out."""
    (gold, found), (_, others) = pair, other
    is_replaced = overlap_test(others - found)
    left_out = {span for span in found - others - gold if not is_replaced(span)}
    return left_out | ((others - found) & gold)


def _difference(texts_with: Counter[Counts]) -> dict[str, float | None]:
    sums = [0, 0, 0, 0]
    for counts, texts in texts_with.items():
        sums = [total + texts * count for total, count in zip(sums, counts, strict=True)]
    new_right, new_spans, old_right, old_spans = sums
    f1 = 2 * new_right / max(new_spans, 1) - 2 * old_right / max(old_spans, 1)
    if texts_with.total() < MIN_TEXTS:
        return {"f1": f1, "low": None, "high": None}
    new, old = resampled_f1(texts_with).T
    low, high = middle_95(new - old)
    return {"f1": f1, "low": low, "high": high}


def _counts(pair: Pair) -> Counts:
    gold, found = pair
    return len(gold & found), len(gold) + len(found)


def _only(name: str, pair: Pair) -> Pair:
    gold, found = pair
    return {s for s in gold if s.label == name}, {s for s in found if s.label == name}
