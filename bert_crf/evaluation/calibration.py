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
from bert_crf.evaluation.scores import bare, gold_entities, judged

BINS = 10
# Less evidence than this fits the dev set's luck.
MIN_ENTITIES, MIN_WRONG = 100, 10
# One number needs no more text than this, and every try decodes all of it.
MAX_TOKENS = 100_000
TEMPERATURES = tuple(round(2 ** (step / 8), 2) for step in range(-8, 21))  # 0.5 to 5.66


def calibration_error(gold: Sequence[Example], predicted: Sequence[Sequence[Entity]]) -> float:
    """Expected calibration error: the gap between score and precision, averaged over entities."""
    bins = reliability(gold, predicted)
    gaps = sum(b["count"] * abs(b["score"] - b["precision"]) for b in bins)
    return gaps / max(sum(b["count"] for b in bins), 1)


def reliability(
    gold: Sequence[Example], predicted: Sequence[Sequence[Entity]]
) -> list[dict[str, Any]]:
    """The count, mean score and precision of each bin of scores that holds an entity."""
    scores, right = _outcomes(gold, predicted)
    bins = np.minimum((scores * BINS).astype(int), BINS - 1)
    return [
        {
            "count": int(held.sum()),
            "score": float(scores[held].mean()),
            "precision": float(right[held].mean()),
        }
        for held in (bins == index for index in np.unique(bins))
    ]


def fit_temperature(decoder: Decoder, gold: Sequence[Example], scored: Sequence[Scored]) -> float:
    """The temperature with the best Brier score, or 1 unless it also lowers calibration error.

    A temperature changes scores only, never the best path.
    """
    stride = max(math.ceil(sum(len(s.tokens) for s in scored) / MAX_TOKENS), 1)
    gold, scored = gold[::stride], scored[::stride]

    @cache
    def found_at(temperature: float) -> list[list[Entity]]:
        return replace(decoder, temperature=temperature).entities(scored)

    def brier(temperature: float) -> float:
        scores, right = _outcomes(gold, found_at(temperature))
        return float(np.mean((scores - right) ** 2))

    _, right = _outcomes(gold, found_at(1.0))
    if len(right) < MIN_ENTITIES or len(right) - right.sum() < MIN_WRONG:
        return 1.0
    best = _bottom(brier, TEMPERATURES)
    helps = calibration_error(gold, found_at(best)) < calibration_error(gold, found_at(1.0))
    return best if helps else 1.0


def _bottom(loss: Callable[[float], float], values: Sequence[float]) -> float:
    """The value with the lowest loss, by bisection, where loss falls and then rises."""
    while len(values) > 1:
        middle = len(values) // 2
        is_rising = loss(values[middle - 1]) <= loss(values[middle])
        values = values[:middle] if is_rising else values[middle:]
    return values[0]


def _outcomes(
    gold: Sequence[Example], predicted: Sequence[Sequence[Entity]]
) -> tuple[Floats, Floats]:
    """Every judged entity's score, and 1 or 0 for whether it is right. Rules have no say."""
    scores, right = [], []
    for example, found in zip(gold, predicted, strict=True):
        entities = gold_entities(example)
        for entity in judged(example, found):
            if not entity.forced:
                scores.append(entity.score)
                right.append(bare(entity) in entities)
    return np.array(scores, float), np.array(right, float)
