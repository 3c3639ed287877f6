"""A labelled file in a model's own names for its types."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from bert_crf.core.errors import UserError
from bert_crf.core.spans import Example, Span
from bert_crf.corpus import Notes
from bert_crf.corpus.parsing.cleaning import cleaned
from bert_crf.store.folders import read_tagger_config

logger = logging.getLogger(__name__)

Renames = Mapping[str, str | None]  # as in data.rename, where None drops a type


def renamed_as_in_training(
    examples: list[Example], model_folder: Path, types: Sequence[str]
) -> list[Example]:
    """Applies the model's ``data.rename`` if the examples still have a name that it replaced."""
    renames = renames_for(examples, model_folder, types)
    if not renames:
        return examples
    old_names = _labels_of(examples).intersection(renames).difference(types)
    logger.info("Renaming as in training: %s.", ", ".join(sorted(old_names)))
    return list(cleaned(examples, renames, Notes()))


def renames_for(examples: Iterable[Example], model_folder: Path, types: Sequence[str]) -> Renames:
    """The model's ``data.rename``, or nothing if the examples already have its names."""
    renames = read_tagger_config(model_folder).get("renamed") or {}
    old_names = _labels_of(examples).intersection(renames).difference(types)
    return renames if old_names else {}


def baseline_to_scored(examples: Iterable[Example], baseline: Renames, scored: Renames) -> Renames:
    """The name that each of a baseline's types is scored under, given how each side renames."""
    names: dict[str, str | None] = {}
    first_label: dict[str, str] = {}
    for label in sorted(_labels_of(examples)):
        baseline_name = _new_name(label, baseline)
        if baseline_name is None:
            continue
        scored_name = _new_name(label, scored)
        other_label = first_label.setdefault(baseline_name, label)
        if names.setdefault(baseline_name, scored_name) != scored_name:
            raise UserError(
                f"The baseline has one type, {baseline_name}, for {other_label} and {label}, which "
                "are scored apart. Compare models whose data.rename merges the same types."
            )
    return names


def renamed_spans(spans: Iterable[Span], renames: Renames) -> list[Span]:
    """The spans under their new names, less those whose type is dropped."""
    kept = []
    for span in spans:
        name = _new_name(span.label, renames)
        if name is not None:
            kept.append(replace(span, label=name))
    return kept


def _new_name(label: str, renames: Renames) -> str | None:
    name = renames.get(label, label)
    return None if name == "O" else name


def _labels_of(examples: Iterable[Example]) -> set[str]:
    labels: set[str] = set()
    for example in examples:
        labels.update(span.label for span in example.spans)
    return labels
