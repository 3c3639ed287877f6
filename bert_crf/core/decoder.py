"""Texts to entities, behind every back end: a back end only supplies emissions."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .arrays import Bools, Floats, Ints
from .chains import Chains
from .entities import ByText, best_entities, merge_chains
from .errors import UserError
from .lattice import Lattice
from .packing import Windows, cut_windows
from .pins import Pin, Pins
from .scored import Chunk, Scored
from .spans import MAX_TEXT_SCORES, Span, without_overlaps
from .tags import ANY_TAG, OUTSIDE, Transitions
from .tokens import TextEncoder

# Enough text to sort into well-filled rows, and little enough to keep memory flat.
CHUNK_CHARACTERS = 50_000
CHUNK_SCORES = 10_000_000  # characters times tags

# A back end. It gives the windows to the encoder, and returns a function that waits for the texts'
# emissions, (tokens, tags). In between, a device can work while the caller does something else.
Emit = Callable[[Windows], Callable[[], Floats]]


def by_sequence(run: Callable[[Sequence[Ints]], Sequence[Floats]]) -> Emit:
    """A back end from ``run``, which gives each sequence of token ids its (slots, tags) scores."""

    def emissions_of(windows: Windows) -> Floats:
        cuts = windows.lengths.cumsum()[:-1]
        results = run(np.split(windows.ids, cuts))
        tag_count = results[0].shape[1]
        emissions = np.empty((windows.token_count + 1, tag_count), np.float32)
        for tokens, scores in zip(np.split(windows.tokens, cuts), results, strict=True):
            emissions[tokens] = scores
        return emissions[:-1]  # without the spare token

    return lambda windows: partial(emissions_of, windows)


@dataclass(frozen=True)
class Decoder:
    """Cuts texts into windows, has a back end score their tokens, and finds each chain's path."""

    text_encoder: TextEncoder
    chains: Chains
    transitions: Sequence[Transitions]  # of each chain
    emit: Emit
    window: int  # the most tokens that are encoded together
    temperature: float
    best_characters: int = CHUNK_CHARACTERS  # the chunk that the back end is fastest on
    min_score: float = 0.0  # the model's own, for callers to apply: decoding keeps the whole path

    @property
    def chunk_characters(self) -> int:
        """How much text callers should give at once."""
        return min(self.best_characters, CHUNK_SCORES // self.chains.tag_count)

    def check_length(self, characters: int) -> None:
        """Refuses a text whose scores would take too much memory."""
        limit = MAX_TEXT_SCORES // self.chains.tag_count
        if characters > limit:
            raise UserError(
                f"a text has {characters:,} characters, and the limit for a model of "
                f"{len(self.chains.types)} types is {limit:,}; split it"
            )

    def predict(self, texts: Sequence[str], pin: Pin | None = None) -> ByText:
        """Each text's entities. With ``pin``, they agree with what rules demand."""
        wait_for_chunk = self._start_encoding(texts)
        return self._decode(wait_for_chunk(), pin)

    def predict_chunks(
        self, chunks: Iterable[Sequence[str]], pin: Pin | None = None
    ) -> Iterator[ByText]:
        """Like ``predict`` on each chunk, but the encoder reads one while the last is decoded."""
        started = map(self._start_encoding, chunks)  # lazy: each next() starts one more chunk
        wait_for_chunk = next(started, None)
        while wait_for_chunk:
            try:
                wait_for_next = next(started, None)
            except UserError:  # bad input further on must not cost the results before it
                yield self._decode(wait_for_chunk(), pin)
                raise
            yield self._decode(wait_for_chunk(), pin)
            wait_for_chunk = wait_for_next

    def score(self, texts: Sequence[str]) -> list[Scored]:
        """Each text's emissions. A long text's windows are stitched, so it decodes as a whole."""
        wait_for_chunk = self._start_encoding(texts)
        return wait_for_chunk().split()

    def entities(self, scored: Sequence[Scored]) -> ByText:
        """The entities of texts that ``score`` or ``restrict`` gave."""
        if not scored:
            return []
        return merge_chains(self._entities_by_chain(Chunk.of(scored)))

    def lattices(self, scored: Sequence[Scored]) -> Iterator[Lattice]:
        """Each chain's distribution over the tag paths of texts that have at least one token."""
        return self._lattices(Chunk.of(scored))

    def restrict(
        self,
        scored: Scored,
        assigned: Sequence[Sequence[Span]],
        elsewhere: int = OUTSIDE,
        is_labelled: Bools | None = None,
    ) -> Scored:
        """The same text, with only the paths left that agree with each chain's spans.

        Tokens outside the spans get the tag ``elsewhere``.
        """
        in_tokens = []
        for spans in assigned:  # two that were apart may share a token
            in_tokens.append(without_overlaps(map(scored.tokens.covering, spans)))
        tags = self.chains.encode(in_tokens, len(scored.tokens), elsewhere)
        allowed = self.chains.allowed(tags, is_labelled)
        return replace(scored, emissions=np.where(allowed, scored.emissions, -np.inf))

    def _start_encoding(self, texts: Sequence[str]) -> Callable[[], Chunk]:
        """Hands the texts to the back end, and returns a function that waits for their chunk."""
        encoder = self.text_encoder
        self.check_length(max(map(len, texts), default=0))
        tokens, lengths = encoder.encode_together(texts)
        if len(tokens) == 0:
            no_emissions = np.empty((0, self.chains.tag_count), np.float32)
            return lambda: Chunk(texts, lengths, tokens, no_emissions)
        windows = cut_windows(tokens.ids, lengths, self.window, encoder.cls_id, encoder.sep_id)
        wait_for_emissions = self.emit(windows)

        def wait_for_chunk() -> Chunk:
            emissions = wait_for_emissions()
            if not np.isfinite([emissions.min(), emissions.max()]).all():
                raise UserError("the model gave non-finite scores; try --precision float32")
            # No entity starts or ends on a blank.
            is_blank = tokens.starts == tokens.ends
            emissions[np.ix_(is_blank, self.chains.is_edge)] = -np.inf
            return Chunk(texts, lengths, tokens, emissions)

        return wait_for_chunk

    def _decode(self, chunk: Chunk, pin: Pin | None) -> ByText:
        """Decodes every text freely, and then once more each text in which rules pin something."""
        by_chain = self._entities_by_chain(chunk)
        by_text = merge_chains(by_chain)
        if pin is None:
            return by_text

        pins_of: dict[int, Pins] = {}  # by the number of the text
        restricted = []
        for number, scored in enumerate(chunk.split()):
            found = [of_chain[number] for of_chain in by_chain]
            pins = pin(scored.text, found, self.chains)
            if pins is not None and not pins.is_empty:
                pins_of[number] = pins
                restricted.append(self.restrict(scored, pins.by_chain, ANY_TAG))

        found_again = self.entities(restricted)
        for number, scored, entities in zip(pins_of, restricted, found_again, strict=True):
            by_text[number] = pins_of[number].applied(entities, scored.tokens)
        return by_text

    def _entities_by_chain(self, chunk: Chunk) -> list[ByText]:
        by_chain: list[ByText] = []
        if len(chunk.tokens) == 0:  # a lattice needs at least one position
            for _ in self.chains.tag_sets:
                by_chain.append([[] for _ in chunk.texts])
            return by_chain
        for tag_set, lattice in zip(self.chains.tag_sets, self._lattices(chunk), strict=True):
            by_chain.append(best_entities(chunk, tag_set, lattice))
        return by_chain

    def _lattices(self, chunk: Chunk) -> Iterator[Lattice]:
        lengths = chunk.lengths[chunk.lengths > 0]
        for columns, transitions in zip(self.chains.columns, self.transitions, strict=True):
            yield Lattice(chunk.emissions[:, columns], lengths, transitions, self.temperature)
