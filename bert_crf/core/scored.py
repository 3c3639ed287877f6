"""Texts after the encoder has read them: one by one, or many end to end."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from .arrays import Floats, Ints
from .tokens import Tokens


@dataclass(frozen=True, slots=True)
class Scored:
    text: str
    tokens: Tokens
    emissions: Floats  # (tokens, tags)


@dataclass(frozen=True, slots=True)
class Chunk:
    texts: Sequence[str]
    lengths: Ints  # of each text, in tokens
    tokens: Tokens
    emissions: Floats

    @classmethod
    def of(cls, scored: Sequence[Scored]) -> Self:
        lengths = np.array([len(own.tokens) for own in scored])
        tokens = Tokens.joined([own.tokens for own in scored])
        parts = [own.emissions for own in scored]
        emissions = parts[0] if len(parts) == 1 else np.concatenate(parts)  # one may be a novel
        return cls([own.text for own in scored], lengths, tokens, emissions)

    def split(self) -> list[Scored]:
        scored, stop = [], 0
        for text, length in zip(self.texts, self.lengths.tolist(), strict=True):
            own = slice(stop, stop + length)
            stop += length
            scored.append(Scored(text, self.tokens[own], self.emissions[own]))
        return scored
