"""Texts to entities, behind every back end: a back end only supplies emissions."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .arrays import Bools, Floats, Ints
from .chains import Chains
from .errors import UserError
from .lattice import Lattice
from .packing import Windows, cut_windows
from .pins import Pin
from .scored import Chunk, Scored
from .spans import MAX_TEXT_SCORES, Entity, Span, without_overlaps
from .tags import ANY_TAG, OUTSIDE, TagSet, Transitions
from .tokens import TextEncoder

# Enough text to sort into well-filled rows, and little enough to keep memory flat.
CHUNK_CHARACTERS = 50_000
CHUNK_SCORES = 10_000_000  # characters times tags

# Gives the windows to the encoder. The function that it returns waits for the emissions of the
# texts' tokens, (tokens, tags), so a device can work while the caller does something else.
Emit = Callable[[Windows], Callable[[], Floats]]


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


@dataclass(frozen=True)
class Decoder:
    text_encoder: TextEncoder
    chains: Chains
    transitions: Sequence[Transitions]  # of each chain
    emit: Emit
    window: int
    temperature: float
    best_characters: int = CHUNK_CHARACTERS  # the chunk that the back end is fastest on
    min_score: float = 0.0  # the model's own, for callers to apply: decoding keeps the whole path

    @property
    def chunk_characters(self) -> int:
        """How much text callers should give at once."""
        return min(self.best_characters, CHUNK_SCORES // self.chains.tag_count)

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
        """Run the encoder. A long text's windows are stitched, so that it decodes as a whole."""
        return self._start(texts)().split()

    def restrict(
        self,
        scored: Scored,
        assigned: Sequence[Sequence[Span]],
        elsewhere: int = OUTSIDE,
        is_labelled: Bools | None = None,
    ) -> Scored:
        """The same text, with only the paths left that agree with each chain's spans."""
        covered = [without_overlaps(map(scored.tokens.covering, spans)) for spans in assigned]
        tags = self.chains.encode(covered, len(scored.tokens), elsewhere)
        allowed = self.chains.allowed(tags, is_labelled)
        return replace(scored, emissions=np.where(allowed, scored.emissions, -np.inf))

    def lattices(self, scored: Sequence[Scored]) -> Iterator[Lattice]:
        """Each chain's distribution over the tag paths of texts that have at least one token."""
        return self._lattices(Chunk.of(scored))

    def entities(self, scored: Sequence[Scored]) -> list[list[Entity]]:
        return _merged(self._entities_by_chain(Chunk.of(scored))) if scored else []

    def _start(self, texts: Sequence[str]) -> Callable[[], Chunk]:
        encoder = self.text_encoder
        self.check_length(max(map(len, texts), default=0))
        tokens, lengths = encoder.encode_together(texts)
        windows = cut_windows(tokens.ids, lengths, self.window, encoder.cls_id, encoder.sep_id)
        if not len(tokens):
            nothing = np.empty((0, self.chains.tag_count), np.float32)
            return lambda: Chunk(texts, lengths, tokens, nothing)
        wait_for_emissions = self.emit(windows)

        def wait() -> Chunk:
            emissions = wait_for_emissions()
            if not np.isfinite([emissions.min(), emissions.max()]).all():
                raise UserError("the model gave non-finite scores; try --precision float32")
            is_blank = tokens.starts == tokens.ends
            # No entity starts or ends on a blank.
            emissions[np.ix_(is_blank, self.chains.is_edge)] = -np.inf
            return Chunk(texts, lengths, tokens, emissions)

        return wait

    def check_length(self, characters: int) -> None:
        """Refuses a text whose scores would take too much memory."""
        limit = MAX_TEXT_SCORES // self.chains.tag_count
        if characters > limit:
            raise UserError(
                f"a text has {characters:,} characters, and the limit for a model of "
                f"{len(self.chains.types)} types is {limit:,}; split it"
            )

    def _finish(self, wait: Callable[[], Chunk], pin: Pin | None) -> list[list[Entity]]:
        chunk = wait()
        by_chain = self._entities_by_chain(chunk)
        found = _merged(by_chain)
        if pin is None:
            return found
        pins_of, pinned = {}, []
        for index, scored in enumerate(chunk.split()):
            pins = pin(scored.text, [own[index] for own in by_chain], self.chains)
            if pins and (any(pins.by_chain) or pins.added):
                pins_of[index] = pins
                pinned.append(self.restrict(scored, pins.by_chain, ANY_TAG))
        for index, scored, entities in zip(pins_of, pinned, self.entities(pinned), strict=True):
            found[index] = pins_of[index].applied(entities, scored.tokens)
        return found

    def _lattices(self, chunk: Chunk) -> Iterator[Lattice]:
        lengths = chunk.lengths[chunk.lengths > 0]
        for columns, transitions in zip(self.chains.columns, self.transitions, strict=True):
            yield Lattice(chunk.emissions[:, columns], lengths, transitions, self.temperature)

    def _entities_by_chain(self, chunk: Chunk) -> list[list[list[Entity]]]:
        """Each chain's entities in each text."""
        if not len(chunk.tokens):
            return [[[] for _ in chunk.texts] for _ in self.chains.groups]
        by_chain = []
        for tag_set, lattice in zip(self.chains.tag_sets, self._lattices(chunk), strict=True):
            by_chain.append(_best_entities(chunk, tag_set, lattice))
        return by_chain


def _best_entities(chunk: Chunk, tag_set: TagSet, lattice: Lattice) -> list[list[Entity]]:
    found: list[list[Entity]] = [[] for _ in chunk.texts]
    firsts, lasts, labels = tag_set.decode(lattice.best_path)
    if not labels:
        return found
    scores = lattice.stretch_probabilities(lattice.best_path, firsts, lasts).tolist()
    owners = chunk.lengths.cumsum().searchsorted(firsts, side="right").tolist()
    starts, ends = chunk.tokens.starts[firsts].tolist(), chunk.tokens.ends[lasts].tolist()
    for owner, start, end, label, score in zip(owners, starts, ends, labels, scores, strict=True):
        found[owner].append(Entity(start, end, label, chunk.texts[owner][start:end], score))
    return found


def _merged(by_chain: list[list[list[Entity]]]) -> list[list[Entity]]:
    """Each text's entities by their start, the outer one first. One found twice is given once."""
    if len(by_chain) == 1:
        return by_chain[0]
    merged = []
    for of_text in zip(*by_chain, strict=True):
        likeliest: dict[tuple[int, int, str], Entity] = {}
        for entities in of_text:
            for entity in entities:
                place = entity.start, -entity.end, entity.label
                if place not in likeliest or entity.score > likeliest[place].score:
                    likeliest[place] = entity
        merged.append([likeliest[place] for place in sorted(likeliest)])
    return merged
