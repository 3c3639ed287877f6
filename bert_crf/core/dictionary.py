"""Phrases whose type is known beforehand, as spans for the decoder to pin."""

import re
from collections.abc import Container, Iterable, Sequence

import ahocorasick

from .spans import Entity, Span, without_overlaps

# An entity more likely than all its alternatives together.
SURE = 0.5
LATIN_PAIR = re.compile("[0-9A-Za-zÀ-ÖØ-öø-ɏ０-９Ａ-Ｚａ-ｚ]{2}")


class Dictionary:
    """Matches exactly, the longest phrase first, and never inside a Latin word or a number."""

    def __init__(self, entries: Iterable[tuple[str, str]], *, force: bool = False) -> None:
        self.force = force
        self._automaton = ahocorasick.Automaton()
        values: dict[tuple[int, str], tuple[int, str]] = {}  # shared, to save memory
        for phrase, label in entries:
            value = (len(phrase), label)
            self._automaton.add_word(phrase, values.setdefault(value, value))
        self._automaton.make_automaton()

    def __call__(self, text: str, found: Sequence[Entity], labels: Container[str]) -> list[Span]:
        """The matches with these labels, less those that would break up a longer, sure entity."""
        matches = list(self._automaton.iter(text)) if len(self._automaton) else []
        if not matches:
            return []
        sure_length = [0] * len(text)
        for entity in found:
            if entity.score >= SURE and not self.force:
                length = entity.end - entity.start
                sure_length[entity.start : entity.end] = [length] * length
        return without_overlaps(
            Span(first, last + 1, label)
            for last, (length, label) in matches
            if label in labels
            and max(sure_length[first := last + 1 - length], sure_length[last]) <= length
            and not _is_inside_word(text, first)
            and not _is_inside_word(text, last + 1)
        )


def _is_inside_word(text: str, cut: int) -> bool:
    return cut > 0 and LATIN_PAIR.match(text, cut - 1) is not None
