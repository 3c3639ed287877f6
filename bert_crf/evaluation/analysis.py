"""Everything that ``evaluate`` says about a set of predictions, as one JSON-ready object."""

import logging
from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from typing import Any, TypeGuard

from bert_crf.core.spans import Entity, Example, Span, at_least
from bert_crf.evaluation.bootstrap import f1_interval
from bert_crf.evaluation.calibration import calibration_error, reliability
from bert_crf.evaluation.mistakes import KINDS, confusion
from bert_crf.evaluation.pairs import Pair, gold_entities, paired
from bert_crf.evaluation.scores import score
from bert_crf.evaluation.thresholds import rates_by_threshold

logger = logging.getLogger(__name__)


def analyse(
    gold: Sequence[Example],
    predicted: Sequence[Sequence[Span]],
    training: Iterable[Example] | None = None,
    min_score: float = 0.0,
) -> dict[str, Any]:
    """The scores, and what lies behind them. What cannot be known is ``None``.

    Entities under ``min_score`` count only towards the calibration and the other thresholds.
    """
    kept = likely(predicted, min_score)
    scores = score(gold, kept)
    pairs = paired(gold, kept)
    by_type = confusion(pairs, list(scores["types"]))
    errors = {}
    for kind in KINDS:
        errors[kind] = sum(counts[kind] for counts in by_type.values())
    return scores | {
        "texts": len(gold),
        "f1_interval": f1_interval(pairs),
        "errors": errors,
        "confusion": by_type,
        "novelty": None if training is None else recall_by_novelty(gold, pairs, training),
        "min_score": min_score,
        **_calibration_and_thresholds(gold, predicted, min_score),
    }


def likely(predicted: Sequence[Sequence[Span]], min_score: float) -> Sequence[Sequence[Span]]:
    """The predictions that reach ``min_score``, or all if they have no scores."""
    return at_least(min_score, predicted) if _have_scores(predicted) else predicted


def warn_of_unshared_types(gold: Iterable[Example], known: Collection[str], owner: str) -> None:
    """Warns of types that only one side has. PER against NAME would pass for a bad model."""
    labelled: set[str] = set()
    for example in gold:
        labelled.update(span.label for span in gold_entities(example))
    lacking = ", ".join(sorted(labelled.difference(known)))
    extra = ", ".join(sorted(set(known) - labelled))
    if lacking:
        logger.warning("Labelled in the file, but not in %s: %s.", owner, lacking)
    if extra:
        logger.warning("In %s, but never labelled in the file: %s.", owner, extra)


def recall_by_novelty(
    gold: Sequence[Example], pairs: Sequence[Pair], training: Iterable[Example]
) -> dict[str, Any]:
    """Recall on entities whose text was labelled in training, with any type, and on the rest."""
    seen_texts = set()
    for example in training:
        for span in gold_entities(example):
            seen_texts.add(example.text[span.start : span.end])

    were_found: dict[str, list[bool]] = {"seen": [], "unseen": []}
    for example, pair in zip(gold, pairs, strict=True):
        for span in pair.gold:
            group = "seen" if example.text[span.start : span.end] in seen_texts else "unseen"
            were_found[group].append(span in pair.predicted)

    novelty = {}
    for group, hits in were_found.items():
        recall = sum(hits) / len(hits) if hits else None
        novelty[group] = {"recall": recall, "support": len(hits)}
    return novelty


def _calibration_and_thresholds(
    gold: Sequence[Example], predicted: Sequence[Sequence[Span]], min_score: float
) -> dict[str, Any]:
    """Both are None unless a model gave a score to some entity that the labels can judge."""
    if _have_scores(predicted):
        bins = reliability(gold, predicted)
        if bins:
            return {
                "calibration": {"error": calibration_error(gold, predicted), "bins": bins},
                "thresholds": rates_by_threshold(gold, predicted, min_score),
            }
    return {"calibration": None, "thresholds": None}


def _have_scores(predicted: Sequence[Sequence[Span]]) -> TypeGuard[Sequence[Sequence[Entity]]]:
    return all(isinstance(span, Entity) for span in chain.from_iterable(predicted))
