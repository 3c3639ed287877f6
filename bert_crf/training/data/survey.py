"""One pass over training data: its hash, its types, and a seeded sample to hold out."""

import hashlib
import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Self

from bert_crf.core.spans import UNKNOWN, Example

HELD_OUT_SHARE, MOST_HELD_OUT = 0.1, 2000


class Survey:
    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.types: Counter[str] = Counter()
        self.sentences = 0
        self._digest = hashlib.sha256()
        # The texts with the highest seeded hashes: a random sample in which duplicates are one.
        self._ranks: list[str] = []
        self._sample: dict[str, Example] = {}
        self._declared_types: set[frozenset[str]] = set()

    @classmethod
    def of(cls, examples: Iterable[Example], seed: int) -> Self:
        survey = cls(seed)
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
        return self._digest.hexdigest()[:16]

    @property
    def is_partly_labelled(self) -> bool:
        lacks_types = any(self.types.keys() - declared for declared in self._declared_types)
        return UNKNOWN in self.types or lacks_types

    def is_fully_labelled(self, example: Example) -> bool:
        if any(span.label == UNKNOWN for span in example.spans):
            return False
        return example.types is None or self.types.keys() <= example.types | {UNKNOWN}

    def texts(self) -> Iterator[str]:
        return (example.text for example in self._sample.values())

    def hold_out(self, wanted: int | None = None) -> list[Example]:
        """A tenth of the sentences, never those that would leave a type with no example."""
        wanted = min(max(1, wanted or self.tenth), len(self._ranks) - 1)
        left, chosen = self.types.copy(), list[Example]()
        for rank in sorted(self._ranks, reverse=True):
            own = Counter(span.label for span in self._sample[rank].spans)
            is_wanted = len(chosen) < wanted or (own and left == self.types)  # no entity yet
            if is_wanted and all(left[label] > count for label, count in own.items()):
                chosen.append(self._sample[rank])
                left -= own
        return chosen

    @property
    def tenth(self) -> int:
        return int(HELD_OUT_SHARE * self.sentences)

    def _add(self, example: Example) -> None:
        self._digest.update(ascii(content_of(example)).encode())
        self.types.update(span.label for span in example.spans)
        self.sentences += 1
        if example.types is not None:
            self._declared_types.add(example.types)
        rank = digest([self.seed, example.text])
        if rank not in self._sample:
            self._sample[rank] = example
            heapq.heappush(self._ranks, rank)
            if len(self._ranks) > MOST_HELD_OUT:
                del self._sample[heapq.heappop(self._ranks)]


def digest(parts: Iterable[object]) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(ascii(part).encode())
    return hashed.hexdigest()[:16]


def content_of(example: Example) -> object:
    """What is hashed. Stopped runs resume on these hashes, so it must not change."""
    spans = [(span.start, span.end, span.label) for span in example.spans]
    return example.text, spans, example.types and sorted(example.types)


def has_entity(examples: Iterable[Example]) -> bool:
    return any(span.label != UNKNOWN for example in examples for span in example.spans)
