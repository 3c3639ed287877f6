"""How much F1 would move on other texts of the same kind. It is the same on every run."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from bert_crf.core.arrays import Floats, Ints
from bert_crf.evaluation.pairs import Pair

RESAMPLES = 1000
# Resampling fewer texts than this gives an interval that is far too narrow.
MIN_TEXTS = 20

# What F1 needs of one text, for each set of predictions that is scored on it: the number of right
# spans, and the number of gold and predicted spans together.
Counts = tuple[tuple[int, int], ...]


def counts_of(*pairs: Pair) -> Counts:
    """The counts of one text, given its pair for each set of predictions."""
    return tuple((len(pair.right), len(pair.gold) + len(pair.predicted)) for pair in pairs)


def f1_interval(pairs: Sequence[Pair]) -> list[float] | None:
    """The middle 95% of micro F1 over resamples of the texts, or None if they are too few."""
    if len(pairs) < MIN_TEXTS:
        return None
    texts_with = Counter(counts_of(pair) for pair in pairs)
    return middle_95(resampled_f1(texts_with))


def observed_f1(texts_with: Counter[Counts]) -> Floats:
    """Micro F1 of the texts as they are, (sets of predictions,)."""
    return _f1(np.array(list(texts_with.values())), list(texts_with))


def resampled_f1(texts_with: Counter[Counts]) -> Floats:
    """Micro F1, (resamples, sets of predictions). In a resample, all sets see the same texts."""
    # Texts with equal counts are interchangeable, so a resample only draws how many of each.
    distinct = sorted(texts_with)
    total = texts_with.total()
    shares = [texts_with[counts] / total for counts in distinct]
    drawn = np.random.default_rng(0).multinomial(total, shares, RESAMPLES)  # (resamples, distinct)
    return _f1(drawn, distinct)


def middle_95(values: Floats) -> list[float]:
    """The lowest and highest of the middle 95% of the values."""
    return np.quantile(values, [0.025, 0.975]).tolist()


def _f1(how_many: Ints, distinct: Sequence[Counts]) -> Floats:
    """Each set's F1 on a corpus that has ``how_many`` texts with each of the distinct counts."""
    counts = np.array(distinct)  # (distinct, sets of predictions, 2)
    right = how_many @ counts[:, :, 0]
    gold_and_predicted = how_many @ counts[:, :, 1]
    return 2 * right / np.maximum(gold_and_predicted, 1)
