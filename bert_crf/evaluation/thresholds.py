"""The score below which an entity is better left out, and what other choices would give."""

from collections.abc import Sequence

import numpy as np

from bert_crf.core.spans import Entity, Example
from bert_crf.evaluation.scores import bare, gold_entities, judged, rates_of

STEPS = [step / 10 for step in range(10)]


def best_min_score(f1: float) -> float:
    """An entity raises the expected F1 only if its probability is above half of that F1."""
    return round(f1 / 2, 3)


def rates_by_threshold(
    gold: Sequence[Example], whole_paths: Sequence[Sequence[Entity]], min_score: float
) -> list[dict[str, float]]:
    """Micro precision, recall and F1 at each tenth, and at ``min_score``."""
    support, scores, right_scores = 0, [], []
    for example, found in zip(gold, whole_paths, strict=True):
        entities = gold_entities(example)
        support += len(entities)
        for entity in judged(example, found):
            scores.append(entity.score)
            if bare(entity) in entities:
                right_scores.append(entity.score)

    rows = []
    for threshold in sorted({*STEPS, min_score}):
        right, kept = (int(np.sum(np.array(own) >= threshold)) for own in (right_scores, scores))
        precision, recall, f1 = rates_of(right, kept, support)
        rows.append({"min_score": threshold, "precision": precision, "recall": recall, "f1": f1})
    return rows
