"""What ``evaluate`` scores: the entities of a tagger, of a baseline or of a file."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from bert_crf.core.errors import UserError
from bert_crf.core.spans import Entity, Example, Span
from bert_crf.corpus import read_examples
from bert_crf.evaluation.analysis import likely, warn_of_unshared_types
from bert_crf.evaluation.predictions import lined_up
from bert_crf.evaluation.renaming import Naming, baseline_to_scored, renamed_spans
from bert_crf.progress import with_progress_to

if TYPE_CHECKING:
    from bert_crf.tagger import Tagger

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Predictions:
    """The examples to score, and what was predicted for each."""

    gold: list[Example]
    spans: Sequence[Sequence[Span]]  # of each example, however unlikely
    min_score: float = 0.0
    history: Sequence[dict[str, float]] = ()  # the model's training curves
    naming: Naming = field(default_factory=Naming)  # that made ``gold`` of the file's labels

    def kept(self) -> Sequence[Sequence[Span]]:
        """Each example's spans that reach ``min_score``."""
        return likely(self.spans, self.min_score)


def from_file(file: str, gold: list[Example]) -> Predictions:
    """Another tool's predictions for the same texts."""
    try:
        examples = list(read_examples(file))
    except UserError as error:
        raise UserError(
            f"{error}\nReading options do not reach --predictions; use `bert-crf convert` first."
        ) from None
    predicted = lined_up(gold, examples)
    types: set[str] = set()
    for spans in predicted:
        types.update(span.label for span in spans)
    warn_of_unshared_types(gold, types, file)
    return Predictions(gold, predicted)


def from_tagger(
    tagger: "Tagger", whole_file: list[Example], min_score: float | None, *, only_held_out: bool
) -> Predictions:
    """A tagger's predictions, for the whole file or for what training held out of it."""
    if min_score is None:
        min_score = tagger.min_score
    if not tagger.has_model:
        warn_of_unshared_types(whole_file, tagger.types, tagger.finder.name)
        return Predictions(whole_file, _whole_paths(tagger, whole_file), min_score)
    naming = Naming.of(tagger.folder, tagger.finder.model_types, tagger.finder.rules.types)
    naming.log_renames(whole_file)
    held_out = _held_out_of(whole_file, tagger)
    _check_held_out(held_out, only_held_out)
    gold = held_out if only_held_out else naming.renamed(whole_file)
    warn_of_unshared_types(gold, tagger.types, tagger.finder.name)
    history = _history_of(tagger.folder)
    return Predictions(gold, _whole_paths(tagger, gold), min_score, history, naming)


def from_baseline(
    baseline: "Tagger", whole_file: list[Example], scored: Predictions, min_score: float | None
) -> Predictions:
    """A second model's predictions for the scored part of the file, in its names for types."""
    gold = scored.gold
    held_out = _held_out_of(whole_file, baseline)
    if held_out:  # so the baseline was trained on the rest of this file
        unseen_texts = {example.text for example in held_out}
        if any(example.text not in unseen_texts for example in gold):
            logger.warning("The baseline has learnt some of these texts, which favours it.")
    if min_score is None:
        min_score = baseline.min_score

    naming = Naming.of(baseline.folder, baseline.types)
    names = baseline_to_scored(whole_file, naming, scored.naming)
    types = [names.get(name, name) for name in baseline.types]
    warn_of_unshared_types(gold, [name for name in types if name], "the baseline")
    spans = [renamed_spans(found, names) for found in _whole_paths(baseline, gold)]
    return Predictions(gold, spans, min_score)


def _held_out_of(whole_file: list[Example], tagger: "Tagger") -> list[Example]:
    """What the model's training held out of this file, or nothing if it trained on another."""
    from bert_crf.training.data.holding_out import held_out_by

    as_in_training = Naming.of(tagger.folder, tagger.finder.model_types).renamed(whole_file)
    held_out = held_out_by(tagger.folder, as_in_training) or []
    return sorted(held_out, key=lambda example: (example.file, example.line))


def _check_held_out(held_out: list[Example], only_held_out: bool) -> None:
    """Refuses ``--held-out`` where there is no such part, and advises it where there is."""
    if only_held_out and not held_out:
        raise UserError(
            "--held-out needs the unchanged file that the model was trained on without "
            "data.dev, and the model's own folder or its export."
        )
    if held_out and not only_held_out:
        logger.warning("The model has learnt most of this file. For a fair score, add --held-out.")


def _whole_paths(tagger: "Tagger", gold: Sequence[Example]) -> list[list[Entity]]:
    """Each text's entities, however unlikely."""
    chunks = tagger.finder.chunks((example.text for example in gold), text_of=str)
    tagged = tagger.finder.predict_chunks(chunks, text_of=str, min_score=0)
    found_by_chunk = (found for _, found in tagged)
    predicted = []
    for found in with_progress_to(len(gold), found_by_chunk):
        predicted += found
    return predicted


def _history_of(folder: Path) -> list[dict[str, float]]:
    """The step, loss and dev F1 of each epoch, or nothing if the folder does not have them."""
    path = folder / "metrics.json"
    history = []
    try:
        for epoch in json.loads(path.read_bytes()).get("history", []):
            history.append({key: float(epoch[key]) for key in ("step", "loss", "f1")})
    except FileNotFoundError:
        return []
    except (ValueError, AttributeError, KeyError, TypeError):
        logger.warning("%s holds no readable history, so there are no training curves.", path)
        return []
    return history
