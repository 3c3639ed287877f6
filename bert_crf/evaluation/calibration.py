"""Whether entities with a score of 0.9 are right nine times in ten."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from bert_crf.core.arrays import Floats
from bert_crf.core.decoder import Decoder
from bert_crf.core.scored import Scored
from bert_crf.core.spans import Entity, Example
from bert_crf.evaluation.pairs import outcomes

BINS = 10
# Less evidence than this fits the dev set's luck.
MIN_ENTITIES, MIN_WRONG = 15, 3
# One number needs no more text than this, and every try decodes all of it.
MAX_TOKENS = 100_000
TEMPERATURES = tuple(round(2 ** (step / 8), 2) for step in range(-8, 21))  # 0.5 to 5.66


def calibration_error(gold: Sequence[Example], predicted: Sequence[Sequence[Entity]]) -> float:
    """Expected calibration error: the gap between score and precision, averaged over entities."""
    bins = reliability(gold, predicted)
    total_gap = sum(own["count"] * abs(own["score"] - own["precision"]) for own in bins)
    entity_count = sum(own["count"] for own in bins)
    return total_gap / max(entity_count, 1)


def reliability(
    gold: Sequence[Example], predicted: Sequence[Sequence[Entity]]
) -> list[dict[str, Any]]:
    """The count, mean score and precision of each bin of scores that holds an entity."""
    scores, is_right = _model_outcomes(gold, predicted)
    bin_of = np.minimum((scores * BINS).astype(int), BINS - 1)  # a score of 1 joins the last bin
    bins = []
    for index in np.unique(bin_of):
        is_inside = bin_of == index
        bins.append(
            {
                "count": int(is_inside.sum()),
                "score": float(scores[is_inside].mean()),
                "precision": float(is_right[is_inside].mean()),
            }
        )
    return bins


def fit_temperature(decoder: Decoder, gold: Sequence[Example], scored: Sequence[Scored]) -> float:
    """The temperature with the best Brier score, or 1 unless it also lowers calibration error.

    A temperature changes scores only, never the best path.
    """
    token_count = sum(len(text.tokens) for text in scored)
    stride = max(math.ceil(token_count / MAX_TOKENS), 1)
    gold, scored = gold[::stride], scored[::stride]

    @cache
    def found_at(temperature: float) -> list[list[Entity]]:
        return replace(decoder, temperature=temperature).entities(scored)

    def brier(temperature: float) -> float:
        scores, is_right = _model_outcomes(gold, found_at(temperature))
        return float(np.mean((scores - is_right) ** 2))

    _, is_right = _model_outcomes(gold, found_at(1.0))
    wrong_count = len(is_right) - is_right.sum()
    if len(is_right) < MIN_ENTITIES or wrong_count < MIN_WRONG:
        return 1.0
    best = _minimise(brier, TEMPERATURES)
    helps = calibration_error(gold, found_at(best)) < calibration_error(gold, found_at(1.0))
    return best if helps else 1.0


def _minimise(loss: Callable[[float], float], values: Sequence[float]) -> float:
    """The value with the lowest loss, by bisection, where loss falls and then rises."""
    while len(values) > 1:
        middle = len(values) // 2
        is_rising = loss(values[middle - 1]) <= loss(values[middle])
        values = values[:middle] if is_rising else values[middle:]
    return values[0]


def _model_outcomes(
    gold: Sequence[Example], predicted: Sequence[Sequence[Entity]]
) -> tuple[Floats, Floats]:
    """Each judged entity's score, and 1 or 0 for whether it is right. Rules' are left out."""
    scores, are_right = [], []
    for entity, is_right in outcomes(gold, predicted):
        if not entity.forced:
            scores.append(entity.score)
            are_right.append(is_right)
    return np.array(scores, float), np.array(are_right, float)
