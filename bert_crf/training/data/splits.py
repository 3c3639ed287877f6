"""A first pass over labelled data: its types and faults, and the dev and test sentences."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from bert_crf.core.chains import Chains
from bert_crf.core.errors import UserError
from bert_crf.core.spans import MAX_TYPES, UNKNOWN, Example
from bert_crf.corpus import Notes, UnlabelledError, check
from bert_crf.corpus.overlaps import Groups, Overlaps
from bert_crf.training.config.keys import LabelledData
from bert_crf.training.data.digests import content_of, digest
from bert_crf.training.data.holding_out import RULE_KEY, SENTENCES, HeldOut, hold_out
from bert_crf.training.data.sentences import cut_into_sentences
from bert_crf.training.data.sources import read_sources
from bert_crf.training.data.survey import HeldOutPart, Survey, has_entity

logger = logging.getLogger(__name__)

CHINESE = re.compile("[\u3400-\u9fff]+")


@dataclass(frozen=True)
class Splits:
    """A run's dev and test examples, and what the first pass found in its training data.

    Training examples are read again when needed, so that memory does not grow with them.
    """

    config: LabelledData
    dev: list[Example]
    test: list[Example]
    held_out: frozenset[str]  # the texts that are dev data instead of training data
    chains: Chains
    is_chinese: bool
    digests: dict[str, Any]  # what the data adds to the run's inputs

    def with_digests(self, more: Mapping[str, Any]) -> Self:
        return replace(self, digests={**self.digests, **more})

    def train(self) -> Iterator[Example]:
        """Reads the training examples, less those that are held out."""
        examples = read_sources(self.config, self.config.train)
        if self.digests.get(RULE_KEY) == SENTENCES:
            examples = cut_into_sentences(examples)
        return (example for example in examples if example.text not in self.held_out)


def read_splits(
    config: LabelledData,
    part: HeldOutPart,
    choose_chains: Callable[[Overlaps], Groups] = Overlaps.chains,
) -> Splits:
    """Reads and checks all the labelled data. Without dev data, it holds ``part`` out."""
    notes = Notes()
    dev = list(read_sources(config, config.dev, notes))
    test = _read_test(config, notes)
    survey = Survey(part)
    train = survey.watch(read_sources(config, config.train, notes))
    splits = {"train": train, "dev": dev, "test": test}
    given = {name: split for name, split in splits.items() if split}
    report = check(given, notes, choose_chains=choose_chains)
    for line in report.summary():
        logger.info(line)
    _check_types(survey)

    digests = {"data.train": survey.content, "data.test": digest(map(content_of, test))}
    chains = Chains(report.chains)
    if chains.is_nested:
        digests["model.nested"] = f"chains {chains.groups}"
    held_out = HeldOut([])
    if dev:
        digests["data.dev"] = digest(map(content_of, dev))
    else:  # it follows from the training data and the rule
        held_out = hold_out(lambda: read_sources(config, config.train, Notes()), survey)
        dev = held_out.examples
        kind = held_out.rule or "training sentences"
        logger.info("No dev data: %d %s are held out instead.", len(dev), kind)
    if held_out.rule:
        digests[RULE_KEY] = held_out.rule
    _check_dev_and_test(dev, test, survey)
    texts = frozenset(example.text for example in held_out.examples)
    return Splits(config, dev, test, texts, chains, is_chinese(survey.texts()), digests)


def is_chinese(texts: Iterable[str]) -> bool:
    """Whether one character in ten is Chinese: much technical text is mostly Latin letters."""
    characters = chinese = 0
    for text in texts:
        characters += len(text)
        chinese += len("".join(CHINESE.findall(text)))
    return 10 * chinese > characters


def _read_test(config: LabelledData, notes: Notes) -> list[Example]:
    """The test examples. Corpora often withhold their labels, so such a source is left out."""
    test: list[Example] = []
    without_entities = []
    for source in config.test:
        name = source.url or source.path
        try:
            examples = list(read_sources(config, [source], notes))
        except UnlabelledError:
            logger.warning("data.test: %s is unlabelled, so it will not be scored.", name)
            continue
        test += examples
        if not has_entity(examples):
            without_entities.append(name)
    if test and not has_entity(test):
        logger.warning("data.test is unlabelled, so it will not be scored.")
        return []
    for name in without_entities:
        logger.warning("data.test: %s has no entity, so any found there count as wrong.", name)
    return test


def _check_types(survey: Survey) -> None:
    types = sorted(survey.types.keys() - {UNKNOWN})
    if not 0 < len(types) <= MAX_TYPES:
        raise UserError(f"data.train has {len(types)} entity types; it needs 1 to {MAX_TYPES}")
    if "O" in types:
        raise UserError("data.train has spans of type O, which means no entity; see data.rename")


def _check_dev_and_test(dev: list[Example], test: list[Example], survey: Survey) -> None:
    if not has_entity(dev):
        raise UserError(
            "the dev data has no entity, so no model could be scored on it. "
            "Label more sentences, or give a labelled data.dev."
        )
    if not all(map(survey.is_fully_labelled, dev)):
        logger.warning(
            "The dev data is partly labelled, so its F1 leaves some predictions unjudged and may "
            "be far too high. Label some sentences in full, and give them as data.dev."
        )
    labels = {span.label for example in dev + test for span in example.spans}
    unseen = labels - {*survey.types, UNKNOWN}
    if unseen:
        logger.warning("Only in dev or test, so always missed: %s", ", ".join(sorted(unseen)))
