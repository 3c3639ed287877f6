"""What rules demand of one text's entities, and how the result is marked as theirs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from .chains import Chains
from .spans import Entity, Span, reading_order
from .tokens import Tokens


@dataclass(frozen=True, slots=True)
class Pins:
    """The spans that rules have fixed in one text."""

    by_chain: Sequence[Sequence[Span]]  # what each chain must agree with
    added: Sequence[Entity]  # of types that the model lacks

    @property
    def is_empty(self) -> bool:
        return not any(self.by_chain) and not self.added

    def applied(self, entities: list[Entity], tokens: Tokens) -> list[Entity]:
        """The final entities, from those that were decoded under these pins.

        A pinned entity gets a score of 1, and another chain may not give its phrase another type.
        """
        pinned: set[Span] = set()  # counted in tokens
        for spans in self.by_chain:
            pinned.update(tokens.covering(span) for span in spans)
        pinned_places = {(span.start, span.end) for span in pinned}

        final = list(self.added)
        for entity in entities:
            in_tokens = tokens.covering(entity)
            if in_tokens in pinned:
                final.append(replace(entity, score=1.0, forced=True))
            elif (in_tokens.start, in_tokens.end) not in pinned_places:
                final.append(entity)
        return sorted(final, key=reading_order)


# Takes a text and the entities that each chain found in it. Returns its pins, if it has any.
Pin = Callable[[str, Sequence[Sequence[Entity]], Chains], Pins | None]
