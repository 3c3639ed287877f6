"""Another tool's predictions, lined up with the gold texts."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest

from bert_crf.core.errors import UserError
from bert_crf.core.spans import Example, Span
from bert_crf.evaluation.pairs import gold_entities

ADVICE = "Both files must hold the same texts in the same order."


def lined_up(gold: Sequence[Example], predictions: Iterable[Example]) -> list[list[Span]]:
    """Each gold text's predicted spans. The texts must be equal, or offsets would mean nothing."""
    predicted = []
    for example, other in zip_longest(gold, predictions):
        if other is None:
            raise UserError(f"{example.place}: the predictions end before this text. {ADVICE}")
        if example is None:
            raise UserError(f"{other.place}: the gold file ends before this text. {ADVICE}")
        if other.text != example.text:
            is_same = [ours == theirs for ours, theirs in zip_longest(example.text, other.text)]
            first_difference = is_same.index(False)
            near = slice(max(first_difference - 5, 0), first_difference + 10)
            raise UserError(
                f"{other.place}: the text has {other.text[near]!r} where {example.place} has "
                f"{example.text[near]!r}. {ADVICE}"
            )
        predicted.append(sorted(gold_entities(other)))
    return predicted
