"""One pass over training data: its hash, its types, and a random sample to hold out."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

from bert_crf.core.spans import UNKNOWN, Example
from bert_crf.training.data.digests import Digest, content_of, digest

MOST_HELD_OUT = 2000
# So many sentences give F1 to about two points. More would be better spent on training.
ENOUGH_HELD_OUT = 250


@dataclass(frozen=True)
class HeldOutPart:
    """Which texts are held out. By default that depends on nothing but the data."""

    seed: int = 0
    is_always_a_tenth: bool = False

    def size(self, sentences: int) -> int:
        """A tenth of a small corpus, and down to a 25th of a larger one."""
        tenth = sentences // 10
        if self.is_always_a_tenth:
            return tenth
        return min(tenth, max(ENOUGH_HELD_OUT, sentences // 25))


class Survey:
    """What is known of a corpus after reading it once, in bounded memory."""

    def __init__(self, part: HeldOutPart) -> None:
        self.part = part
        self.types: Counter[str] = Counter()
        self.sentences = 0
        self._digest = Digest()
        # The texts with the highest seeded hashes: a random sample in which duplicates are one.
        self._ranks: list[str] = []  # those hashes, as a heap
        self._sample: dict[str, Example] = {}  # by rank
        self._declared_types: set[frozenset[str]] = set()

    @classmethod
    def of(cls, examples: Iterable[Example], part: HeldOutPart) -> Self:
        survey = cls(part)
        for example in examples:
            survey._add(example)
        return survey

    def watch(self, examples: Iterable[Example]) -> Iterator[Example]:
        """The same examples, which are surveyed as they pass."""
        for example in examples:
            self._add(example)
            yield example

    @property
    def content(self) -> str:
        """A hash of all the examples."""
        return str(self._digest)

    @property
    def is_partly_labelled(self) -> bool:
        lacks_types = any(self.types.keys() - declared for declared in self._declared_types)
        return UNKNOWN in self.types or lacks_types

    def is_fully_labelled(self, example: Example) -> bool:
        if any(span.label == UNKNOWN for span in example.spans):
            return False
        return example.types is None or self.types.keys() <= example.types | {UNKNOWN}

    def texts(self) -> Iterator[str]:
        """A random sample of the texts."""
        return (example.text for example in self._sample.values())

    @property
    def held_out_size(self) -> int:
        return self.part.size(self.sentences)

    def hold_out(self, wanted: int) -> list[Example]:
        """About so many sentences, but none that would leave a type with no training example."""
        wanted = min(max(1, wanted), len(self._ranks) - 1)
        left_to_train = self.types.copy()
        chosen: list[Example] = []
        for rank in sorted(self._ranks, reverse=True):
            example = self._sample[rank]
            own = Counter(span.label for span in example.spans)
            has_no_entity_yet = left_to_train == self.types
            brings_first_entity = bool(own) and has_no_entity_yet
            can_be_spared = all(left_to_train[label] > count for label, count in own.items())
            if (len(chosen) < wanted or brings_first_entity) and can_be_spared:
                chosen.append(example)
                left_to_train -= own
        return chosen

    def _add(self, example: Example) -> None:
        self._digest.add(content_of(example))
        self.types.update(span.label for span in example.spans)
        self.sentences += 1
        if example.types is not None:
            self._declared_types.add(example.types)
        rank = digest([self.part.seed, example.text])
        if rank not in self._sample:
            self._sample[rank] = example
            heapq.heappush(self._ranks, rank)
            if len(self._ranks) > MOST_HELD_OUT:
                del self._sample[heapq.heappop(self._ranks)]


def has_entity(examples: Iterable[Example]) -> bool:
    labels = {span.label for example in examples for span in example.spans}
    return bool(labels - {UNKNOWN})
