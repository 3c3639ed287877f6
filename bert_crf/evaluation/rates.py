"""Precision, recall and F1: by seqeval where it can score the spans, and by counting elsewhere."""

import warnings
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from bert_crf.core.spans import Span, without_overlaps
from bert_crf.evaluation.pairs import Pair

# seqeval's time is quadratic in the entities of one text.
SEQEVAL_SPANS = 1000


class Rates(NamedTuple):
    precision: float
    recall: float
    f1: float


def rates_of(right: int, found: int, support: int) -> Rates:
    """From the numbers of right, of predicted and of gold spans. A rate of nothing is 0."""
    return Rates(
        precision=right / max(found, 1),
        recall=right / max(support, 1),
        f1=2 * right / max(found + support, 1),
    )


def micro_and_type_rates(pairs: Sequence[Pair], types: Sequence[str]) -> list[Rates]:
    """The micro average, and then each type's rates."""
    if types and all(_suits_seqeval(pair) for pair in pairs):
        return seqeval_rates(pairs, types)
    return counted_rates(pairs, types)


def counted_rates(pairs: Sequence[Pair], types: Sequence[str]) -> list[Rates]:
    """``micro_and_type_rates`` from counts of spans, which may overlap."""
    right: Counter[str] = Counter()
    found: Counter[str] = Counter()
    support: Counter[str] = Counter()
    for pair in pairs:
        right.update(span.label for span in pair.right)
        found.update(span.label for span in pair.predicted)
        support.update(span.label for span in pair.gold)

    rates = [rates_of(right.total(), found.total(), support.total())]
    for name in types:
        rates.append(rates_of(right[name], found[name], support[name]))
    return rates


def seqeval_rates(pairs: Sequence[Pair], types: Sequence[str]) -> list[Rates]:
    """``micro_and_type_rates`` from seqeval. Neither side's spans may overlap."""
    # Here, because it brings in scikit-learn, which takes a second that `predict` need not spend.
    from seqeval.metrics.v1 import precision_recall_fscore_support
    from seqeval.scheme import IOB2

    # Numbered, because seqeval reads meaning into a name's hyphens.
    codes = {name: f"{index:09}" for index, name in enumerate(types)}
    gold_tags, predicted_tags = [], []
    for pair in pairs:
        stretch_at = _number_stretches(pair)
        gold_tags.append(_tags(pair.gold, stretch_at, codes))
        predicted_tags.append(_tags(pair.predicted, stretch_at, codes))

    measure = partial(precision_recall_fscore_support, scheme=IOB2, zero_division=0)
    # NumPy 2.6 warns of how seqeval appends its counts, which are right either way.
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        *micro, _ = measure(gold_tags, predicted_tags, average="micro")
        precisions, recalls, f1s, _ = measure(gold_tags, predicted_tags, average=None)
    rates = []
    for precision, recall, f1 in [micro, *zip(precisions, recalls, f1s, strict=True)]:
        rates.append(Rates(float(precision), float(recall), float(f1)))
    return rates


def _suits_seqeval(pair: Pair) -> bool:
    for spans in (pair.gold, pair.predicted):
        if len(spans) > SEQEVAL_SPANS or len(without_overlaps(spans)) < len(spans):
            return False
    return True


def _number_stretches(pair: Pair) -> dict[int, int]:
    """Cuts a text at every start and end, and numbers the stretch that begins at each cut."""
    cuts: set[int] = set()
    for span in pair.gold | pair.predicted:
        cuts.update((span.start, span.end))
    return {cut: number for number, cut in enumerate(sorted(cuts))}


def _tags(spans: set[Span], stretch_at: dict[int, int], codes: dict[str, str]) -> list[str]:
    """A tag for each stretch, which gives the same scores as one a character, much sooner."""
    tags = ["O"] * (len(stretch_at) - 1)
    for span in spans:
        first, stop = stretch_at[span.start], stretch_at[span.end]
        code = codes[span.label]
        tags[first:stop] = [f"I-{code}"] * (stop - first)
        tags[first] = f"B-{code}"
    return tags
