"""Everything that ``evaluate`` says about a set of predictions, as one JSON-ready object."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any, TypeGuard

from bert_crf.core.spans import Entity, Example, Span, at_least
from bert_crf.evaluation.bootstrap import MIN_TEXTS, middle_95, resampled_f1
from bert_crf.evaluation.calibration import calibration_error, reliability
from bert_crf.evaluation.mistakes import KINDS, confusion
from bert_crf.evaluation.scores import Pair, gold_entities, paired, score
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
    scores, pairs = score(gold, kept), paired(gold, kept)
    rows = confusion(pairs, list(scores["types"]))
    return scores | {
        "texts": len(gold),
        "f1_interval": f1_interval(pairs),
        "errors": {kind: sum(row[kind] for row in rows.values()) for kind in KINDS},
        "confusion": rows,
        "novelty": None if training is None else recall_by_novelty(gold, pairs, training),
        "min_score": min_score,
        **_about_scores(gold, predicted, min_score),
    }


def likely(predicted: Sequence[Sequence[Span]], min_score: float) -> Sequence[Sequence[Span]]:
    """The predictions that reach ``min_score``, or all if they have no scores."""
    return at_least(min_score, predicted) if _have_scores(predicted) else predicted


def warn_of_unshared_types(gold: Iterable[Example], known: Collection[str], owner: str) -> None:
    """Two names for one type, such as PER and NAME, would otherwise pass for a bad model."""
    labelled = {span.label for example in gold for span in gold_entities(example)}
    if lacking := sorted(labelled.difference(known)):
        logger.warning("Labelled in the file, but not in %s: %s.", owner, ", ".join(lacking))
    if extra := sorted(set(known) - labelled):
        logger.warning("In %s, but never labelled in the file: %s.", owner, ", ".join(extra))


def f1_interval(pairs: Sequence[Pair]) -> list[float] | None:
    """The middle 95% of micro F1 over resamples of the texts; the same on every run."""
    if len(pairs) < MIN_TEXTS:
        return None
    counts = ((len(gold & found), len(gold) + len(found)) for gold, found in pairs)
    return middle_95(resampled_f1(Counter(counts)))


def recall_by_novelty(
    gold: Sequence[Example], pairs: Sequence[Pair], training: Iterable[Example]
) -> dict[str, Any]:
    """Recall on entities whose text was labelled in training, with any type, and on the rest."""
    seen = {e.text[span.start : span.end] for e in training for span in gold_entities(e)}
    outcomes: dict[str, list[bool]] = {"seen": [], "unseen": []}
    for example, (entities, found) in zip(gold, pairs, strict=True):
        for span in entities:
            is_seen = example.text[span.start : span.end] in seen
            outcomes["seen" if is_seen else "unseen"].append(span in found)
    return {
        group: {"recall": sum(hits) / len(hits) if hits else None, "support": len(hits)}
        for group, hits in outcomes.items()
    }


def _about_scores(
    gold: Sequence[Example], predicted: Sequence[Sequence[Span]], min_score: float
) -> dict[str, Any]:
    if _have_scores(predicted):
        bins = reliability(gold, predicted)
        if bins:
            return {
                "calibration": {"error": calibration_error(gold, predicted), "bins": bins},
                "thresholds": rates_by_threshold(gold, predicted, min_score),
            }
    return {"calibration": None, "thresholds": None}


def _have_scores(predicted: Sequence[Sequence[Span]]) -> TypeGuard[Sequence[Sequence[Entity]]]:
    return all(isinstance(s, Entity) for spans in predicted for s in spans)
