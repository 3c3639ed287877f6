"""What ``evaluate`` scores: a tagger's entities or a file's, and the gold that suits them."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from bert_crf.core.errors import UserError
from bert_crf.core.spans import Entity, Example, Span
from bert_crf.corpus import read_examples
from bert_crf.evaluation.analysis import warn_of_unshared_types
from bert_crf.evaluation.predictions import lined_up
from bert_crf.evaluation.renaming import renamed_as_in_training
from bert_crf.progress import with_progress

if TYPE_CHECKING:
    from bert_crf.tagger import Tagger

logger = logging.getLogger(__name__)


def gold_for(tagger: "Tagger", gold: list[Example], only_held_out: bool) -> list[Example]:
    """The examples to score, in the model's names for types."""
    from bert_crf.training.data.holding_out import held_out_by

    gold = renamed_as_in_training(gold, tagger.folder, tagger.types)
    held_out = held_out_by(tagger.folder, gold)
    if only_held_out:
        if not held_out:
            raise UserError(
                "--held-out needs the unchanged file that the model was trained on without "
                "data.dev, and the model's own folder or its export."
            )
        gold = sorted(held_out, key=lambda example: (example.file, example.line))
    elif held_out:
        logger.warning("The model has learnt most of this file. For a fair score, add --held-out.")
    return gold


def warn_if_learnt(baseline: "Tagger", whole: list[Example], scored: list[Example]) -> None:
    """A baseline that was trained on the scored texts would look better than it is."""
    from bert_crf.training.data.holding_out import held_out_by

    held_out = held_out_by(
        baseline.folder, renamed_as_in_training(whole, baseline.folder, baseline.types)
    )
    if held_out and not {e.text for e in scored} <= {e.text for e in held_out}:
        logger.warning("The baseline has learnt some of these texts, which favours it.")


def tag(tagger: "Tagger", gold: Sequence[Example], name: str) -> list[list[Entity]]:
    """Each text's whole best path, however unlikely its entities."""

    warn_of_unshared_types(gold, tagger.types, name)
    batches = tagger.chunks((example.text for example in gold), str)
    tagged = (found for _, found in tagger.predict_chunks(batches, str, min_score=0))
    predicted = []
    for found in with_progress(tagged, lambda done, _: done / len(gold)):
        predicted += found
    return predicted


def history_of(folder: Path) -> list[dict[str, float]]:
    path = folder / "metrics.json"
    try:
        epochs = json.loads(path.read_bytes()).get("history", [])
        return [{key: float(epoch[key]) for key in ("step", "loss", "f1")} for epoch in epochs]
    except FileNotFoundError:
        return []
    except (ValueError, AttributeError, KeyError, TypeError):
        logger.warning("%s holds no readable history, so there are no training curves.", path)
        return []


def read_predictions(file: str, gold: Sequence[Example]) -> Sequence[Sequence[Span]]:

    try:
        examples = list(read_examples(file))
    except UserError as error:
        raise UserError(
            f"{error}\nReading options do not reach --predictions; use `bert-crf convert` first."
        ) from None
    predicted = lined_up(gold, examples)
    warn_of_unshared_types(gold, {span.label for spans in predicted for span in spans}, file)
    return predicted
