"""The score below which an entity is better left out, and what other choices would give."""

from collections.abc import Sequence

import numpy as np

from bert_crf.core.spans import Entity, Example
from bert_crf.evaluation.pairs import gold_entities, outcomes
from bert_crf.evaluation.rates import rates_of

STEPS = [step / 10 for step in range(10)]


def best_min_score(f1: float) -> float:
    """Half of the F1: only an entity whose probability is above that raises the expected F1."""
    return round(f1 / 2, 3)


def rates_by_threshold(
    gold: Sequence[Example], whole_paths: Sequence[Sequence[Entity]], min_score: float
) -> list[dict[str, float]]:
    """Micro precision, recall and F1 at each tenth, and at ``min_score``."""
    support = sum(len(gold_entities(example)) for example in gold)
    judged = list(outcomes(gold, whole_paths))
    scores = np.array([entity.score for entity, _ in judged])
    right_scores = np.array([entity.score for entity, is_right in judged if is_right])

    entries = []
    for threshold in sorted({*STEPS, min_score}):
        right = int(np.count_nonzero(right_scores >= threshold))
        found = int(np.count_nonzero(scores >= threshold))
        entries.append({"min_score": threshold, **rates_of(right, found, support)._asdict()})
    return entries
