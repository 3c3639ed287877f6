"""Phrases whose type is known beforehand."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import ahocorasick

from bert_crf.core.errors import UserError
from bert_crf.core.spans import Span
from bert_crf.rules.folding import DIGITS, LATIN_LETTERS, folded

LATIN_PAIR = re.compile(f"[{DIGITS}{LATIN_LETTERS}]{{2}}")


class Dictionary:
    """Finds phrases, but never inside a Latin word or a number."""

    def __init__(
        self, phrases: Mapping[str, str], force: bool = False, ignore_case: bool = False
    ) -> None:
        self.force = force  # whether a match may break up a longer, sure entity
        self.ignore_case = ignore_case
        self.labels = set(phrases.values())
        self._json = json.dumps(dict(phrases), ensure_ascii=False)  # for pickling; it is compact
        self._automaton = ahocorasick.Automaton()
        values: dict[tuple[int, str], tuple[int, str]] = {}  # shared, to save memory
        for phrase, label in phrases.items():
            key = self._key(phrase)
            value = (len(phrase), label)
            if ignore_case and self._automaton.get(key, value) != value:
                raise UserError(f"{phrase!r} has two types when case is ignored. Keep one.")
            self._automaton.add_word(key, values.setdefault(value, value))
        self._automaton.make_automaton()

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self._json, self.force, self.ignore_case)

    def matches(self, text: str) -> Iterator[Span]:
        """Yields every match, overlapping or not."""
        if len(self._automaton) == 0:  # an empty one cannot be searched
            return
        for last, (length, label) in self._automaton.iter(self._key(text)):
            end = last + 1
            start = end - length
            if not _is_inside_word(text, start) and not _is_inside_word(text, end):
                yield Span(start, end, label)

    def _key(self, text: str) -> str:
        return folded(text) if self.ignore_case else text


def _is_inside_word(text: str, cut: int) -> bool:
    return cut > 0 and LATIN_PAIR.match(text, cut - 1) is not None


def _unpickled(phrases: str, force: bool, ignore_case: bool) -> Dictionary:
    return Dictionary(json.loads(phrases), force, ignore_case)
