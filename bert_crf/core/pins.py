"""What rules demand of one text, and their mark on the entities that result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from .chains import Chains
from .spans import Entity, Span
from .tokens import Tokens


@dataclass(frozen=True, slots=True)
class Pins:
    by_chain: Sequence[Sequence[Span]]  # what each chain must agree with
    added: Sequence[Entity]  # of types that the model lacks

    def applied(self, entities: list[Entity], tokens: Tokens) -> list[Entity]:
        """A pinned entity is certain, and another chain may not give its phrase another type."""
        forced = {tokens.covering(span) for spans in self.by_chain for span in spans}
        extents = {(span.start, span.end) for span in forced}
        marked = list(self.added)
        for entity in entities:
            covered = tokens.covering(entity)
            if covered in forced:
                marked.append(replace(entity, score=1.0, forced=True))
            elif (covered.start, covered.end) not in extents:
                marked.append(entity)
        return sorted(marked, key=lambda entity: (entity.start, -entity.end, entity.label))


# From a text and the entities that each chain found in it, to its pins if it has any.
Pin = Callable[[str, Sequence[Sequence[Entity]], Chains], Pins | None]
