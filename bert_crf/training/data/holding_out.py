"""Which training sentences stand in for dev data, and how to find them again afterwards."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from bert_crf.core.spans import Example
from bert_crf.store.folders import INPUTS
from bert_crf.training.config import editions
from bert_crf.training.data.digests import content_of, digest
from bert_crf.training.data.sentences import cut_into_sentences
from bert_crf.training.data.survey import HeldOutPart, Survey, has_entity

# A run's inputs name the rule under this key, unless it is a plain share of the texts.
RULE_KEY = "data.held_out"
FULLY_LABELLED, SENTENCES = "fully labelled texts", "sentences of long texts"
# And under this one the seed of the choice, if it is inherited from a model of 0.1.0.
SEED_KEY = "data.held_out_seed"

Read = Callable[[], Iterable[Example]]  # the training data, from its start


@dataclass(frozen=True)
class HeldOut:
    """The examples that stand in for dev data, and the special rule that chose them, if any."""

    examples: list[Example]
    rule: str | None = None


def part_for(inputs: Mapping[str, Any]) -> HeldOutPart:
    """The part that a run with these inputs holds out."""
    if editions.edition_of(inputs) == editions.FIRST:
        return HeldOutPart(inputs["seed"], is_always_a_tenth=True)
    return HeldOutPart(inputs.get(SEED_KEY, 0))


def seed_inherited_from(folder: Path) -> dict[str, int]:
    """The input, if any is needed, that makes a run hold out what the tagger in ``folder`` did.

    A run that starts from that tagger would otherwise be scored on sentences that it has learnt.
    """
    inputs = _inputs(folder)
    is_tagger = "data.test" in inputs  # pre-training has no such input
    if not is_tagger or _had_dev_data(inputs):
        return {}
    seed = part_for(inputs).seed
    return {SEED_KEY: seed} if seed else {}


def hold_out(read: Read, survey: Survey) -> HeldOut:
    """Chooses whole texts or, if that gives no entity, sentences of long texts."""
    held_out = _choose(read, survey)
    if has_entity(held_out.examples):
        return held_out

    def read_sentences() -> Iterable[Example]:
        return cut_into_sentences(read())

    sentences = _choose(read_sentences, Survey.of(read_sentences(), survey.part))
    return HeldOut(sentences.examples, SENTENCES)


def _choose(read: Read, survey: Survey) -> HeldOut:
    """Chooses fully labelled texts if it can, since only they can show a prediction wrong."""
    if survey.is_partly_labelled:
        full = Survey.of(filter(survey.is_fully_labelled, read()), survey.part)
        # Half stay in training: they teach best what is no entity.
        examples = full.hold_out(min(survey.held_out_size, full.sentences // 2))
        if has_entity(examples):
            return HeldOut(examples, FULLY_LABELLED)
    return HeldOut(survey.hold_out(survey.held_out_size))


def held_out_by(folder: Path, examples: Sequence[Example]) -> list[Example] | None:
    """The dev data of the model in ``folder``, if it was held out of exactly these examples."""
    inputs = _inputs(folder)
    if _had_dev_data(inputs):
        return None
    trained = as_trained_on(folder, examples)
    if trained is None:
        return None
    survey = Survey.of(trained, part_for(inputs))
    if RULE_KEY not in inputs:  # as in every model from before there were other rules
        return survey.hold_out(survey.held_out_size)
    return hold_out(lambda: trained, survey).examples


def as_trained_on(folder: Path, examples: Sequence[Example]) -> list[Example] | None:
    """If these are the model's training data: the same, with the types that its source declared."""
    inputs = _inputs(folder)
    if "seed" not in inputs:
        return None
    types = _declared_types(folder)
    declared = [replace(example, types=types) for example in examples]
    content = digest(map(content_of, declared))
    return declared if content == inputs.get("data.train") else None


def _had_dev_data(inputs: Mapping[str, Any]) -> bool:
    return isinstance(inputs.get("data.dev"), str)  # its hash, in place of an empty list


def _inputs(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / INPUTS).read_bytes()))
    except (FileNotFoundError, NotADirectoryError, TypeError, ValueError):
        return {}


def _declared_types(folder: Path) -> frozenset[str] | None:
    try:
        settings = yaml.safe_load((folder / "training.yaml").read_bytes())
        return frozenset(settings["data"]["train"][0]["types"])
    except (FileNotFoundError, LookupError, TypeError, yaml.YAMLError):
        return None
