"""Texts to entities, behind every back end: a back end only supplies emissions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .chain import Bools, Chains, Floats, Ints, Transitions
from .errors import UserError
from .packing import cut_windows
from .spans import Entity, Span, without_overlaps
from .tags import ANY_TAG, OUTSIDE, TagSet
from .tokens import TextEncoder, Tokens

# Token ids of sequences, special ones included, to each sequence's (tokens, tags) emissions.
Emit = Callable[[Sequence[Ints]], Sequence[Floats]]
# A text and the entities found in it, to the spans that must hold instead.
Pin = Callable[[str, Sequence[Entity]], Sequence[Span]]


@dataclass(frozen=True, slots=True)
class Scored:
    """A text after the encoder has read it."""

    text: str
    tokens: Tokens
    emissions: Floats  # (tokens, tags)


@dataclass(frozen=True)
class Decoder:
    text_encoder: TextEncoder
    tag_set: TagSet
    transitions: Transitions
    emit: Emit
    window: int
    temperature: float

    def predict(self, texts: Sequence[str], pin: Pin | None = None) -> list[list[Entity]]:
        scored = self.score(texts)
        found = self.entities(scored)
        if pin is None:
            return found
        pins = {
            index: spans for index, s in enumerate(scored) if (spans := pin(s.text, found[index]))
        }
        pinned = [self.restrict(scored[index], spans, ANY_TAG) for index, spans in pins.items()]
        for (index, spans), entities in zip(pins.items(), self.entities(pinned), strict=True):
            forced = set(map(scored[index].tokens.covering, spans))
            found[index] = [
                replace(e, forced=scored[index].tokens.covering(e) in forced) for e in entities
            ]
        return found

    def score(self, texts: Sequence[str]) -> list[Scored]:
        """Run the encoder. A long text's windows are stitched, so that it decodes as one chain."""
        encoder = self.text_encoder
        tokens = encoder.encode(texts)
        ids = (t.ids for t in tokens if len(t))
        windows = cut_windows(ids, self.window, encoder.cls_id, encoder.sep_id)
        emissions: Floats = np.empty((0, len(self.tag_set)), np.float32)
        if windows.sequences:
            emissions = np.concatenate(self.emit(windows.sequences))[windows.keep]
        if not np.isfinite(emissions).all():
            raise UserError("the model gave non-finite scores; try --precision float32")
        scored, stop = [], 0
        is_edge = self.tag_set.opens | self.tag_set.closes
        for text, own in zip(texts, tokens, strict=True):
            start, stop = stop, stop + len(own)
            if (is_blank := own.starts == own.ends).any():  # no entity starts or ends on a blank
                emissions[start:stop][np.ix_(is_blank, is_edge)] = -np.inf
            scored.append(Scored(text, own, emissions[start:stop]))
        return scored

    def restrict(self, scored: Scored, spans: Sequence[Span], elsewhere: int = OUTSIDE) -> Scored:
        """The same text, with only the paths left that agree with ``spans``."""
        covered = without_overlaps(map(scored.tokens.covering, spans))
        tags = self.tag_set.encode(covered, len(scored.tokens), elsewhere)
        allowed: Bools = self.tag_set.allowed(tags)
        return replace(scored, emissions=np.where(allowed, scored.emissions, -np.inf))

    def chains(self, scored: Sequence[Scored]) -> Chains:
        """The distribution over tag paths of texts that have at least one token each."""
        emissions = np.concatenate([s.emissions for s in scored], dtype=np.float64)
        emissions /= self.temperature
        transitions = self.transitions.scaled(1 / self.temperature)
        return Chains(emissions, [len(s.tokens) for s in scored], transitions)

    def entities(self, scored: Sequence[Scored]) -> list[list[Entity]]:
        found: list[list[Entity]] = [[] for _ in scored]
        filled = [index for index, s in enumerate(scored) if len(s.tokens)]
        if not filled:
            return found
        chains = self.chains([scored[index] for index in filled])
        firsts, lasts, labels = self.tag_set.decode(chains.best_path)
        scores = chains.stretch_probabilities(chains.best_path, firsts, lasts).tolist()
        owners = np.repeat(filled, chains.lengths)[firsts].tolist()
        starts = np.concatenate([s.tokens.starts for s in scored])[firsts].tolist()
        ends = np.concatenate([s.tokens.ends for s in scored])[lasts].tolist()
        for owner, start, end, label, score in zip(
            owners, starts, ends, labels, scores, strict=True
        ):
            found[owner].append(Entity(start, end, label, scored[owner].text[start:end], score))
        return found
