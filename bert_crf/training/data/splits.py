"""A first pass over labelled data: its types and faults, and the dev and test sentences."""

import hashlib
import heapq
import json
import logging
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bert_crf.core.errors import UserError
from bert_crf.core.spans import MAX_TYPES, UNKNOWN, Example
from bert_crf.corpus import Notes, ReadOptions, UnlabelledError, check, fetch, read_examples
from bert_crf.store.folders import INPUTS
from bert_crf.training.config.keys import LabelledData, Source

logger = logging.getLogger(__name__)

HELD_OUT_SHARE, MOST_HELD_OUT = 0.1, 2000
CHINESE = re.compile("[\u3400-\u9fff]+")


@dataclass(frozen=True)
class Splits:
    """Training sentences are read again when needed, so that memory does not grow with them."""

    config: LabelledData
    dev: list[Example]
    test: list[Example]
    held_out: frozenset[str]
    types: list[str]
    is_chinese: bool
    digests: dict[str, str]

    def train(self) -> Iterator[Example]:
        examples = _read(self.config, self.config.train)
        return (example for example in examples if example.text not in self.held_out)


def locate(source: Source, corpus_name: str) -> Any:
    """A source's path or dataset, downloaded first if need be."""
    if source.url and source.sha256:
        return fetch(source.url, source.sha256, corpus_name)
    return source.path


def locate_file(source: Source, corpus_name: str) -> Path:
    path = locate(source, corpus_name)
    if not isinstance(path, str | Path):
        raise UserError("unlabelled text must be a file of lines, not a dataset")
    return Path(path).expanduser()


def read_splits(config: LabelledData, seed: int) -> Splits:
    notes = Notes()
    dev = list(_read(config, config.dev, notes))
    test: list[Example] = []
    with suppress(UnlabelledError):
        test = list(_read(config, config.test, notes))
    if config.test and not any(map(_has_entity, test)):
        logger.warning("data.test is unlabelled, so it will not be scored.")
        test = []

    survey = _Survey(seed)
    splits = {"train": survey.watch(_read(config, config.train, notes)), "dev": dev, "test": test}
    for line in check({name: split for name, split in splits.items() if split}, notes).summary():
        logger.info(line)
    if not dev:
        dev = survey.hold_out()
        logger.info("No dev data: %d training sentences are held out instead.", len(dev))
    held_out = frozenset() if config.dev else frozenset(example.text for example in dev)

    types = sorted(survey.types.keys() - {UNKNOWN})
    if not 0 < len(types) <= MAX_TYPES:
        raise UserError(f"data.train has {len(types)} entity types; it needs 1 to {MAX_TYPES}")
    if "O" in types:
        raise UserError("data.train has spans of type O, which means no entity; see data.rename")
    if not any(map(_has_entity, dev)):
        raise UserError(
            "the dev data has no entity, so no model could be chosen on it. "
            "Label more sentences, or give a labelled data.dev."
        )
    unseen = {span.label for example in dev + test for span in example.spans} - {*types, UNKNOWN}
    if unseen:
        logger.warning("Only in dev or test, so always missed: %s", ", ".join(sorted(unseen)))
    digests = {"data.train": survey.content}
    digests |= {"data.dev": digest(map(_content, dev)), "data.test": digest(map(_content, test))}
    if held_out:
        del digests["data.dev"]  # it follows from the seed and the training data
    return Splits(config, dev, test, held_out, types, is_chinese(survey.texts()), digests)


def held_out_by(folder: Path, examples: Iterable[Example]) -> list[Example] | None:
    """The dev data of the model in ``folder``, if it was held out of exactly these examples."""
    path = folder / INPUTS
    inputs = json.loads(path.read_bytes()) if path.is_file() else {}
    if "seed" not in inputs or isinstance(inputs.get("data.dev"), str):  # the hash of a dev file
        return None
    survey = _Survey(inputs["seed"])
    deque(survey.watch(examples), maxlen=0)
    return survey.hold_out() if survey.content == inputs["data.train"] else None


def is_chinese(texts: Iterable[str]) -> bool:
    """Whether one character in ten is Chinese: much technical text is mostly Latin letters."""
    return sum(10 * sum(map(len, CHINESE.findall(text))) - len(text) for text in texts) > 0


def digest(parts: Iterable[object]) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(ascii(part).encode())
    return hashed.hexdigest()[:16]


class _Survey:
    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.digest = hashlib.sha256()
        self.types: Counter[str] = Counter()
        self.sentences = 0
        # The texts with the highest seeded hashes: a random sample in which duplicates are one.
        self._ranks: list[str] = []
        self._sample: dict[str, Example] = {}

    def watch(self, examples: Iterable[Example]) -> Iterator[Example]:
        for example in examples:
            self.digest.update(ascii(_content(example)).encode())
            self.types.update(span.label for span in example.spans)
            self.sentences += 1
            rank = digest([self.seed, example.text])
            if rank not in self._sample:
                self._sample[rank] = example
                heapq.heappush(self._ranks, rank)
                if len(self._ranks) > MOST_HELD_OUT:
                    del self._sample[heapq.heappop(self._ranks)]
            yield example

    @property
    def content(self) -> str:
        return self.digest.hexdigest()[:16]

    def texts(self) -> Iterator[str]:
        return (example.text for example in self._sample.values())

    def hold_out(self) -> list[Example]:
        """A share of the sentences, never those that would leave a type with no example."""
        wanted = min(max(1, int(HELD_OUT_SHARE * self.sentences)), len(self._ranks) - 1)
        left, chosen = self.types.copy(), list[Example]()
        for rank in sorted(self._ranks, reverse=True):
            own = Counter(span.label for span in self._sample[rank].spans)
            is_wanted = len(chosen) < wanted or (own and left == self.types)  # no entity yet
            if is_wanted and all(left[label] > count for label, count in own.items()):
                chosen.append(self._sample[rank])
                left -= own
        return chosen


def _has_entity(example: Example) -> bool:
    return any(span.label != UNKNOWN for span in example.spans)


def _content(example: Example) -> object:
    spans = [(span.start, span.end, span.label) for span in example.spans]
    return example.text, spans, example.types and sorted(example.types)


def _read(
    config: LabelledData, sources: Sequence[Source], notes: Notes | None = None
) -> Iterator[Example]:
    for source in sources:
        options = ReadOptions(
            format=config.format,
            encoding=config.encoding,
            offsets=config.offsets,
            rename=config.rename,
            split=source.split,
        )
        examples = read_examples(locate(source, config.name), options, notes)
        if source.types is None:
            yield from examples
        else:
            yield from _declared(examples, frozenset(source.types))


def _declared(examples: Iterable[Example], types: frozenset[str]) -> Iterator[Example]:
    for example in examples:
        if others := {span.label for span in example.spans} - types - {UNKNOWN}:
            raise UserError(f"{example.place}: {min(others)} is not among this source's types")
        yield replace(example, types=types)
