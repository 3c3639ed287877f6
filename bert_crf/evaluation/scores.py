"""Strict entity scores: an entity is right only if its start, end and type all are."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from bert_crf.core.spans import Example, Span
from bert_crf.evaluation.pairs import bare, paired
from bert_crf.evaluation.rates import micro_and_type_rates


def score(gold: Sequence[Example], predicted: Sequence[Sequence[Span]]) -> dict[str, Any]:
    """Micro, macro and per-type scores as fractions, ready for JSON."""
    pairs = paired(gold, predicted)
    support: Counter[str] = Counter()
    found: Counter[str] = Counter()
    for pair in pairs:
        support.update(span.label for span in pair.gold)
        found.update(span.label for span in pair.predicted)

    names = sorted(support.keys() | found.keys())
    micro, *by_type = micro_and_type_rates(pairs, names)
    types = {}
    for name, rates in zip(names, by_type, strict=True):
        types[name] = {**rates._asdict(), "support": support[name]}

    all_predicted = 0
    for spans in predicted:
        all_predicted += len({bare(span) for span in spans})
    return {
        **micro._asdict(),
        "support": support.total(),
        "predicted": found.total(),
        "unjudged": all_predicted - found.total(),
        "macro_f1": fmean(rates.f1 for rates in by_type) if by_type else 0.0,
        "types": types,
    }
