"""Texts to entities, behind every back end: a back end only supplies emissions."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from .arrays import Floats, Ints
from .chain import Chains
from .errors import UserError
from .packing import Windows, cut_windows
from .spans import MAX_TEXT_SCORES, Entity, Span, without_overlaps
from .tags import ANY_TAG, OUTSIDE, TagSet, Transitions
from .tokens import TextEncoder, Tokens

# Enough text to sort into well-filled rows, and little enough to keep memory flat.
CHUNK_CHARACTERS = 50_000

# Gives the windows to the encoder. The function that it returns waits for the emissions of the
# texts' tokens, (tokens, tags), so a device can work while the caller does something else.
Emit = Callable[[Windows], Callable[[], Floats]]
# A text and the entities found in it, to the spans that must hold instead.
Pin = Callable[[str, Sequence[Entity]], Sequence[Span]]


def by_sequence(run: Callable[[Sequence[Ints]], Sequence[Floats]]) -> Emit:
    """For a back end that gives each sequence of token ids its own (slots, tags) emissions."""

    def emissions_of(windows: Windows) -> Floats:
        cuts = windows.lengths.cumsum()[:-1]
        results = run(np.split(windows.ids, cuts))
        emissions = np.empty((windows.token_count + 1, results[0].shape[1]), np.float32)
        for tokens, scores in zip(np.split(windows.tokens, cuts), results, strict=True):
            emissions[tokens] = scores
        return emissions[:-1]

    return lambda windows: partial(emissions_of, windows)


@dataclass(frozen=True, slots=True)
class Scored:
    """A text after the encoder has read it."""

    text: str
    tokens: Tokens
    emissions: Floats  # (tokens, tags)


@dataclass(frozen=True, slots=True)
class _Chunk:
    """Several scored texts, end to end."""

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


@dataclass(frozen=True)
class Decoder:
    text_encoder: TextEncoder
    tag_set: TagSet
    transitions: Transitions
    emit: Emit
    window: int
    temperature: float
    chunk_characters: int = CHUNK_CHARACTERS  # how much text callers should give at once

    def predict(self, texts: Sequence[str], pin: Pin | None = None) -> list[list[Entity]]:
        return self._finish(self._start(texts), pin)

    def predict_chunks(
        self, chunks: Iterable[Sequence[str]], pin: Pin | None = None
    ) -> Iterator[list[list[Entity]]]:
        """Like ``predict`` on each chunk, but the encoder reads one while the last is decoded."""
        starts = map(self._start, chunks)
        current = next(starts, None)
        while current:
            try:
                following = next(starts, None)
            except UserError:  # bad input further on must not cost the results before it
                yield self._finish(current, pin)
                raise
            yield self._finish(current, pin)
            current = following

    def score(self, texts: Sequence[str]) -> list[Scored]:
        """Run the encoder. A long text's windows are stitched, so that it decodes as one chain."""
        return self._start(texts)().split()

    def restrict(self, scored: Scored, spans: Sequence[Span], elsewhere: int = OUTSIDE) -> Scored:
        """The same text, with only the paths left that agree with ``spans``."""
        covered = without_overlaps(map(scored.tokens.covering, spans))
        tags = self.tag_set.encode(covered, len(scored.tokens), elsewhere)
        allowed = self.tag_set.allowed(tags)
        return replace(scored, emissions=np.where(allowed, scored.emissions, -np.inf))

    def chains(self, scored: Sequence[Scored]) -> Chains:
        """The distribution over tag paths of texts that have at least one token each."""
        return self._chains(_Chunk.of(scored))

    def entities(self, scored: Sequence[Scored]) -> list[list[Entity]]:
        return self._entities(_Chunk.of(scored)) if scored else []

    def _start(self, texts: Sequence[str]) -> Callable[[], _Chunk]:
        encoder = self.text_encoder
        self._check_length(max(map(len, texts), default=0))
        tokens, lengths = encoder.encode_together(texts)
        windows = cut_windows(tokens.ids, lengths, self.window, encoder.cls_id, encoder.sep_id)
        if not len(tokens):
            return lambda: _Chunk(texts, lengths, tokens, np.empty((0, len(self.tag_set)), "f4"))
        wait_for_emissions = self.emit(windows)

        def wait() -> _Chunk:
            emissions = wait_for_emissions()
            if not np.isfinite([emissions.min(), emissions.max()]).all():
                raise UserError("the model gave non-finite scores; try --precision float32")
            is_blank = tokens.starts == tokens.ends
            is_edge = self.tag_set.opens | self.tag_set.closes
            emissions[np.ix_(is_blank, is_edge)] = -np.inf  # no entity starts or ends on a blank
            return _Chunk(texts, lengths, tokens, emissions)

        return wait

    def _check_length(self, characters: int) -> None:
        limit = MAX_TEXT_SCORES // len(self.tag_set)
        if characters > limit:
            raise UserError(
                f"a text has {characters:,} characters, and the limit for a model of "
                f"{len(self.tag_set.types)} types is {limit:,}; split it"
            )

    def _finish(self, wait: Callable[[], _Chunk], pin: Pin | None) -> list[list[Entity]]:
        chunk = wait()
        found = self._entities(chunk)
        if pin is None:
            return found
        pins, pinned = {}, []
        for index, scored in enumerate(chunk.split()):
            if spans := pin(scored.text, found[index]):
                pins[index] = spans
                pinned.append(self.restrict(scored, spans, ANY_TAG))
        for index, scored, entities in zip(pins, pinned, self.entities(pinned), strict=True):
            found[index] = _marked_as_forced(entities, pins[index], scored.tokens)
        return found

    def _chains(self, chunk: _Chunk) -> Chains:
        lengths = chunk.lengths[chunk.lengths > 0]
        return Chains(chunk.emissions, lengths, self.transitions, self.temperature)

    def _entities(self, chunk: _Chunk) -> list[list[Entity]]:
        found: list[list[Entity]] = [[] for _ in chunk.texts]
        if not len(chunk.tokens):
            return found
        chains = self._chains(chunk)
        firsts, lasts, labels = self.tag_set.decode(chains.best_path)
        if not labels:
            return found
        scores = chains.stretch_probabilities(chains.best_path, firsts, lasts).tolist()
        owners = chunk.lengths.cumsum().searchsorted(firsts, side="right").tolist()
        starts, ends = chunk.tokens.starts[firsts].tolist(), chunk.tokens.ends[lasts].tolist()
        for owner, start, end, label, score in zip(
            owners, starts, ends, labels, scores, strict=True
        ):
            found[owner].append(Entity(start, end, label, chunk.texts[owner][start:end], score))
        return found


def _marked_as_forced(entities: list[Entity], pins: Sequence[Span], tokens: Tokens) -> list[Entity]:
    """A pinned entity is certain, whatever rounding has made of its score."""
    forced = {tokens.covering(span) for span in pins}
    marked = []
    for entity in entities:
        is_forced = tokens.covering(entity) in forced
        marked.append(replace(entity, score=1.0, forced=True) if is_forced else entity)
    return marked
