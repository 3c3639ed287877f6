"""Which matches of the rules hold, alone or among a model's entities."""

from collections.abc import Sequence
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
    dictionary: Dictionary | None = None
    patterns: Patterns | None = None

    def __bool__(self) -> bool:
        return bool(self._matchers)

    @property
    def types(self) -> set[str]:
        return set().union(*(matcher.labels for matcher in self._matchers)) - {"O"}

    def entities(self, text: str) -> list[Entity]:
        """What the rules find with no model."""
        held = without_overlaps(self._matches(text))
        return [_entity(span, text) for span in held if span.label != "O"]

    def pins(self, text: str, found: Sequence[Sequence[Entity]], chains: Chains) -> Pins | None:
        """What must hold in a text where a model's chains found these entities.

        A match of a type that the model lacks is "no entity" to every chain, and is then added.
        """
        matches = self._matches(text)
        if not matches:
            return None
        rivals = [span for span in matches if span.label not in chains.types]
        if chains.is_nested:  # new types and O are a chain of their own
            rivals = without_overlaps(rivals)

        held = []
        for labels, entities in zip(chains.first_types, found, strict=True):
            candidates = rivals + [span for span in matches if span.label in labels]
            sure_length = _sure_lengths(entities, len(text))
            allowed = [s for s in candidates if matches[s] or _breaks_none(s, sure_length)]
            held.append(without_overlaps(allowed))

        standing = rivals if chains.is_nested else held[0]
        added = [s for s in standing if s.label != "O" and s.label not in chains.types]
        by_chain = []
        for spans in held:
            by_chain.append(
                [s if s.label in chains.types else replace(s, label="O") for s in spans]
            )
        return Pins(by_chain, [_entity(span, text) for span in added])

    @property
    def _matchers(self) -> list[Dictionary | Patterns]:
        return [matcher for matcher in (self.dictionary, self.patterns) if matcher]

    def _matches(self, text: str) -> Matches:
        """Of two matches of the same characters, an entry wins, and then the earlier pattern."""
        matches, extents = {}, set()
        for matcher in self._matchers:
            for span in matcher.matches(text):
                if (span.start, span.end) not in extents:
                    extents.add((span.start, span.end))
                    matches[span] = matcher.force
        return matches


def _sure_lengths(entities: Sequence[Entity], characters: int) -> list[int]:
    """For each character, the length of the sure entity that covers it, or 0."""
    lengths = [0] * characters
    for entity in entities:
        if entity.score >= SURE:
            length = entity.end - entity.start
            lengths[entity.start : entity.end] = [length] * length
    return lengths


def _breaks_none(span: Span, sure_length: Sequence[int]) -> bool:
    return max(sure_length[span.start], sure_length[span.end - 1]) <= span.end - span.start


def _entity(span: Span, text: str) -> Entity:
    return Entity(span.start, span.end, span.label, text[span.start : span.end], 1.0, forced=True)
