"""Short hashes of content. Stopped runs resume on these, so they must never change."""

import hashlib
from collections.abc import Iterable

from bert_crf.core.spans import Example

DIGITS = 16


class Digest:
    """A hash that is fed one part at a time."""

    def __init__(self) -> None:
        self._hash = hashlib.sha256()

    def add(self, part: object) -> None:
        self._hash.update(ascii(part).encode())

    def __str__(self) -> str:
        return self._hash.hexdigest()[:DIGITS]


def digest(parts: Iterable[object]) -> str:
    hashed = Digest()
    for part in parts:
        hashed.add(part)
    return str(hashed)


def content_of(example: Example) -> object:
    """What is hashed of an example: neither its file nor its line."""
    spans = [(span.start, span.end, span.label) for span in example.spans]
    return example.text, spans, example.types and sorted(example.types)
