"""A labelled file in a model's own names for its types, and a baseline's entities in the same."""

import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from bert_crf.core.errors import UserError
from bert_crf.core.spans import Example, Span
from bert_crf.corpus import Notes
from bert_crf.corpus.parsing.cleaning import cleaned
from bert_crf.store.folders import read_tagger_config

logger = logging.getLogger(__name__)

Renames = Mapping[str, str | None]  # as in data.rename, where None drops a type


@dataclass(frozen=True)
class Naming:
    """A model's ``data.rename``, and the types that it has."""

    renames: Renames = field(default_factory=dict)
    types: Collection[str] = ()

    @classmethod
    def of(cls, folder: Path, model_types: Collection[str], rule_types: Iterable[str] = ()) -> Self:
        """That of the model in ``folder``, if there is one. What rules find is not dropped."""
        if not model_types:
            return cls()
        renames = dict(read_tagger_config(folder).get("renamed") or {})
        for name in rule_types:
            if _new_name(name, renames) is None:
                del renames[name]
        return cls(renames, model_types)

    @property
    def old_names(self) -> set[str]:
        """The names that were replaced, and that the model does not know."""
        return set(self.renames).difference(self.types)

    def renames_for(self, examples: Iterable[Example]) -> Renames:
        """The renames, or none if the examples already have the model's names."""
        return self.renames if self.old_names & _labels_of(examples) else {}

    def renamed(self, examples: list[Example]) -> list[Example]:
        renames = self.renames_for(examples)
        return list(cleaned(examples, renames, Notes())) if renames else examples

    def log_renames(self, examples: Iterable[Example]) -> None:
        old_names = self.old_names & _labels_of(examples)
        if old_names:
            logger.info("Renaming as in training: %s.", ", ".join(sorted(old_names)))


def baseline_to_scored(examples: Sequence[Example], baseline: Naming, scored: Naming) -> Renames:
    """The name that each of a baseline's types is scored under."""
    baseline_renames = baseline.renames_for(examples)
    scored_renames = scored.renames_for(examples)
    names: dict[str, str | None] = {}
    first_label: dict[str, str] = {}
    for label in sorted(_labels_of(examples)):
        baseline_name = _new_name(label, baseline_renames)
        if baseline_name is None:
            continue
        scored_name = _new_name(label, scored_renames)
        other_label = first_label.setdefault(baseline_name, label)
        if names.setdefault(baseline_name, scored_name) != scored_name:
            raise UserError(
                f"The baseline has one type, {baseline_name}, for {other_label} and {label}, which "
                "are scored apart. Compare models whose data.rename merges the same types."
            )
    # The file may already have the new names, while the baseline still gives the old ones.
    for old_name in sorted(scored.old_names):
        baseline_name = _new_name(old_name, baseline.renames)
        if baseline_name is not None:
            names.setdefault(baseline_name, _new_name(old_name, scored.renames))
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
