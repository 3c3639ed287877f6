"""How much a score would move on other texts of the same kind. It is the same on every run."""

from collections import Counter

import numpy as np

from bert_crf.core.arrays import Floats

RESAMPLES = 1000
# Resampling fewer texts than this gives an interval that is far too narrow.
MIN_TEXTS = 20

# For one text, of each system in turn: its right entities, and its own and the gold ones together.
Counts = tuple[int, ...]


def resampled_f1(texts_with: Counter[Counts]) -> Floats:
    """Micro F1, (resamples, systems). Within a resample, all systems see the same texts."""
    # Texts with equal counts are interchangeable, so a resample only draws how many of each.
    distinct, total = sorted(texts_with), texts_with.total()
    shares = [texts_with[counts] / total for counts in distinct]
    draws = np.random.default_rng(0).multinomial(total, shares, RESAMPLES)
    sums = draws @ np.array(distinct)
    return 2 * sums[:, 0::2] / np.maximum(sums[:, 1::2], 1)


def middle_95(values: Floats) -> list[float]:
    return np.quantile(values, [0.025, 0.975]).tolist()
