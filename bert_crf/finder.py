"""Finds the entities in chunks of texts, with a decoder, with rules or with both.

A chunk is a list of consecutive texts that are tagged together. It may hold whole records or
examples instead, if ``text_of`` says how to get the text of one.
"""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Self

from bert_crf.core.decoder import CHUNK_CHARACTERS, Decoder
from bert_crf.core.errors import UserError
from bert_crf.core.packing import SPECIAL_TOKENS
from bert_crf.core.spans import MAX_TYPES, Entity, at_least, check_text_length
from bert_crf.rules.ruling import Rules

logger = logging.getLogger(__name__)

NO_MODEL = "This tagger has no model. Open one with Tagger.from_pretrained."


@dataclass(frozen=True)
class Finder:
    """The part of a ``Tagger`` that does the tagging."""

    decoder: Decoder | None = None
    rules: Rules = field(default_factory=Rules)

    @property
    def name(self) -> str:
        """What a warning calls it."""
        if not self.decoder:
            return "the rules"
        return "the model or the rules" if self.rules else "the model"

    @property
    def model_types(self) -> list[str]:
        return self.decoder.chains.types if self.decoder else []

    @property
    def types(self) -> list[str]:
        """The model's types, then those that only the rules have."""
        return self.model_types + sorted(self.rules.types.difference(self.model_types))

    @property
    def min_score(self) -> float:
        """The model's own threshold, or 0 without a model."""
        return self.decoder.min_score if self.decoder else 0.0

    def with_rules(self, rules: Rules) -> Self:
        """A copy with these rules. It logs the types that they add, in case one is a typo."""
        if len(rules.types) > MAX_TYPES:
            raise UserError(
                f"The rules have {len(rules.types):,} types, and the limit is {MAX_TYPES}. "
                "Put each rule before its type."
            )
        new_types = ", ".join(sorted(rules.types.difference(self.types)))
        if new_types and self.decoder:
            own_types = ", ".join(self.model_types)
            logger.warning("The rules bring new types: %s. The model has %s.", new_types, own_types)
        elif new_types:
            logger.info("The rules bring new types: %s.", new_types)
        return replace(self, rules=rules)

    def check_length(self, characters: int) -> None:
        """Raises ``UserError`` if a text of this length is too long to tag."""
        if self.decoder:
            self.decoder.check_length(characters)
        else:
            check_text_length(characters)

    def chunks[T](self, texts: Iterable[T], text_of: Callable[[T], str]) -> Iterator[list[T]]:
        """Groups texts into chunks of the size that suits the model and its device."""
        full_size = self.decoder.chunk_characters if self.decoder else CHUNK_CHARACTERS
        chunk, size = [], 0
        for text in texts:
            chunk.append(text)
            size += len(text_of(text)) + SPECIAL_TOKENS  # so even an empty text takes room
            if size >= full_size:
                yield chunk
                chunk, size = [], 0
        if chunk:
            yield chunk

    def predict_chunks[T](
        self, chunks: Iterable[list[T]], text_of: Callable[[T], str], min_score: float | None = None
    ) -> Iterator[tuple[list[T], list[list[Entity]]]]:
        """Gives each chunk with its texts' entities. It reads a chunk ahead, to keep a GPU busy."""
        if min_score is None:
            min_score = self.min_score
        unanswered: deque[list[T]] = deque()

        def chunks_of_strings() -> Iterator[list[str]]:
            for chunk in chunks:
                unanswered.append(chunk)
                yield [text_of(text) for text in chunk]

        for found in self._whole_paths(chunks_of_strings()):
            if min_score:
                found = at_least(min_score, found)
            yield unanswered.popleft(), found

    def _whole_paths(self, chunks: Iterable[list[str]]) -> Iterator[list[list[Entity]]]:
        """For each chunk, all the entities of each text, however unlikely."""
        if self.decoder:
            pin = self.rules.pins if self.rules else None
            yield from self.decoder.predict_chunks(chunks, pin)
        elif self.rules:
            for texts in chunks:
                self.check_length(max(map(len, texts), default=0))
                yield [self.rules.entities(text) for text in texts]
        else:
            raise UserError(f"{NO_MODEL} Or give it rules, with use_dictionary or use_patterns.")
