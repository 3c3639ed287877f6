"""A tally of what was repaired, skipped or noticed, so that none of it happens silently."""

import logging
from collections import Counter
from dataclasses import dataclass, field

PLACES_KEPT = 5

# The kinds of note that several files use.
COMMENTS = "comment lines, skipped"
TITLES = "titles above a header, skipped"
UNLABELLED = "unlabelled records, skipped"
REJECTED = "records that the annotator rejected or ignored, skipped"
MISSING_STRINGS = "entities that are not in their texts, dropped"

logger = logging.getLogger(__name__)


@dataclass
class Notes:
    """Counts by kind, with the first few places of each."""

    counts: Counter[str] = field(default_factory=Counter)
    places: dict[str, list[str]] = field(default_factory=dict)

    def add(self, kind: str, place: str) -> None:
        self.counts[kind] += 1
        places = self.places.setdefault(kind, [])
        if len(places) < PLACES_KEPT and place not in places:
            places.append(place)

    def summary(self) -> list[str]:
        """Returns a line for each kind, with its first place or its first few missing strings."""
        lines = []
        for kind, count in self.counts.items():
            places = self.places[kind] if kind == MISSING_STRINGS else self.places[kind][:1]
            lines.append(f"{kind}: {count:,}, first at {', '.join(places)}")
        return lines

    def log(self) -> None:
        for line in self.summary():
            logger.warning("%s", line)
