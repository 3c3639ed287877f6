"""Which matches of the rules hold, alone or among a model's entities."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace

from bert_crf.core.chains import Chains
from bert_crf.core.pins import Pins
from bert_crf.core.spans import Entity, Span, without_overlaps
from bert_crf.rules.dictionary import Dictionary
from bert_crf.rules.patterns import Patterns

# An entity more likely than all its alternatives together.
SURE = 0.5

# Each match, and whether it may break up a longer, sure entity.
Matches = dict[Span, bool]


@dataclass(frozen=True)
class Rules:
    """A dictionary, patterns, both or neither. The type ``O`` says that a match is no entity."""

    dictionary: Dictionary | None = None
    patterns: Patterns | None = None

    def __bool__(self) -> bool:
        return bool(self._matchers)

    @property
    def types(self) -> set[str]:
        types: set[str] = set()
        for matcher in self._matchers:
            types |= matcher.labels
        return types - {"O"}

    def entities(self, text: str) -> list[Entity]:
        """Returns what the rules find with no model. Of overlapping matches, the longest holds."""
        held = without_overlaps(self._matches(text))
        return [_entity(span, text) for span in held if span.label != "O"]

    def pins(self, text: str, found: Sequence[Sequence[Entity]], chains: Chains) -> Pins | None:
        """Returns what must hold in a text where each of a model's chains found these entities.

        A match of a type that the model lacks is "no entity" to every chain, and is then added.
        """
        matches = self._matches(text)
        if not matches:
            return None
        foreign = [span for span in matches if span.label not in chains.types]  # new types and O
        if chains.is_nested:  # there, they compete only with each other, as a chain of their own
            foreign = without_overlaps(foreign)

        held_by_chain = []
        for labels, entities in zip(chains.first_types, found, strict=True):
            candidates = foreign + [span for span in matches if span.label in labels]
            held_by_chain.append(_holding(candidates, matches, entities, len(text)))

        standing = foreign if chains.is_nested else held_by_chain[0]
        added = []
        for span in standing:
            if span.label != "O" and span.label not in chains.types:
                added.append(_entity(span, text))
        pinned = [_in_known_types(held, chains.types) for held in held_by_chain]
        return Pins(pinned, added)

    @property
    def _matchers(self) -> list[Dictionary | Patterns]:
        return [matcher for matcher in (self.dictionary, self.patterns) if matcher]

    def _matches(self, text: str) -> Matches:
        """Of two matches of the same characters, an entry wins, and then the earlier pattern."""
        matches = {}
        extents = set()
        for matcher in self._matchers:
            for span in matcher.matches(text):
                if (span.start, span.end) not in extents:
                    extents.add((span.start, span.end))
                    matches[span] = matcher.force
        return matches


def _holding(
    candidates: Sequence[Span], matches: Matches, entities: Sequence[Entity], characters: int
) -> list[Span]:
    """Returns the candidates that hold against a chain's entities, and against each other."""
    sure_lengths = _sure_lengths(entities, characters)
    allowed = []
    for span in candidates:
        longest_cut = max(sure_lengths[span.start], sure_lengths[span.end - 1])
        breaks_longer_entity = longest_cut > span.end - span.start
        is_forced = matches[span]
        if is_forced or not breaks_longer_entity:
            allowed.append(span)
    return without_overlaps(allowed)


def _sure_lengths(entities: Sequence[Entity], characters: int) -> list[int]:
    """Returns, for each character, the length of the sure entity that covers it, or 0."""
    lengths = [0] * characters
    for entity in entities:
        if entity.score >= SURE:
            length = entity.end - entity.start
            lengths[entity.start : entity.end] = [length] * length
    return lengths


def _in_known_types(spans: Sequence[Span], types: Container[str]) -> list[Span]:
    """Returns the spans, with ``O`` for any type that the model lacks."""
    return [span if span.label in types else replace(span, label="O") for span in spans]


def _entity(span: Span, text: str) -> Entity:
    return Entity(span.start, span.end, span.label, text[span.start : span.end], 1.0, forced=True)
