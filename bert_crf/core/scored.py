"""Texts after the encoder has read them: one by one, or many end to end."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from .arrays import Floats, Ints, slices_of
from .tokens import Tokens


@dataclass(frozen=True, slots=True)
class Scored:
    """One text, with its tokens and their emissions."""

    text: str
    tokens: Tokens
    emissions: Floats  # (tokens, tags)


@dataclass(frozen=True, slots=True)
class Chunk:
    """Many texts, whose tokens and emissions lie end to end."""

    texts: Sequence[str]
    lengths: Ints  # (texts,): how many tokens each has
    tokens: Tokens
    emissions: Floats  # (tokens, tags)

    @classmethod
    def of(cls, scored: Sequence[Scored]) -> Self:
        """Joins one or more texts."""
        texts = [one.text for one in scored]
        lengths = np.array([len(one.tokens) for one in scored])
        tokens = Tokens.joined([one.tokens for one in scored])
        if len(scored) == 1:
            emissions = scored[0].emissions  # not copied, as it may be a novel's
        else:
            emissions = np.concatenate([one.emissions for one in scored])
        return cls(texts, lengths, tokens, emissions)

    def split(self) -> list[Scored]:
        """Each text by itself, on views of the chunk's arrays."""
        scored = []
        for text, part in zip(self.texts, slices_of(self.lengths.tolist()), strict=True):
            scored.append(Scored(text, self.tokens[part], self.emissions[part]))
        return scored
