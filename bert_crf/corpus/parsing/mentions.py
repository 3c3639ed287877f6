"""Entities given as strings with no offsets, as a language model lists them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from bert_crf.core.spans import Span
from bert_crf.corpus.notes import MISSING_STRINGS, PLACES_KEPT
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.messages import shown
from bert_crf.corpus.parsing.words import is_inside_word

# A file is refused if its texts lack more than this share of its strings, and at least this many.
MISSING_SHARE, FEWEST_MISSING = 0.2, 3


class Mention(NamedTuple):
    text: str
    label: str


def mark(text: str, mentions: Iterable[Mention]) -> list[Span]:
    """Every occurrence of each string, except those inside a longer one if it also stands alone."""
    mentions = list(dict.fromkeys(mentions))
    places = {mention.text: _occurrences(text, mention.text) for mention in mentions}
    inner = set(_inner(place for found in places.values() for place in found))
    spans = []
    for mention in mentions:
        alone = [place for place in places[mention.text] if place not in inner]
        for start, end in alone or places[mention.text]:
            spans.append(Span(start, end, mention.label))
    return spans


def _occurrences(text: str, string: str) -> list[tuple[int, int]]:
    """``Ann`` is not found in ``Annual``, unless it is found nowhere else."""
    whole: list[tuple[int, int]] = []
    in_words: list[tuple[int, int]] = []
    start = text.find(string)
    while start >= 0:
        end = start + len(string)
        cuts_word = is_inside_word(text, start) or is_inside_word(text, end)
        (in_words if cuts_word else whole).append((start, end))
        start = text.find(string, end)
    return whole or in_words


def _inner(places: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """The places that lie inside another."""
    furthest_end = 0
    for start, end in sorted(places, key=lambda place: (place[0], -place[1])):
        if end <= furthest_end:
            yield start, end
        furthest_end = max(furthest_end, end)


@dataclass
class MentionTally:
    """Marks a file's strings, and counts those that their texts lack."""

    source: InputFile
    found: int = 0
    missing: int = 0
    first_missing: list[tuple[int, str]] = field(default_factory=list)  # with their lines

    def spans(self, text: str, mentions: list[Mention], line: int) -> list[Span]:
        strings = dict.fromkeys(mention.text for mention in mentions)
        if len(strings) < len(set(mentions)):
            self.source.note(line, "records that give one string several types, all marked")
        for string in strings:
            if string in text:
                self.found += 1
                continue
            self.missing += 1
            self.source.notes.add(MISSING_STRINGS, f"{self.source.name}:{line} ({shown(string)})")
            if len(self.first_missing) < PLACES_KEPT:
                self.first_missing.append((line, string))
        return mark(text, mentions)

    def refuse_many_missing(self) -> None:
        total = self.found + self.missing
        are_many = self.missing >= FEWEST_MISSING and self.missing > MISSING_SHARE * total
        if are_many or (self.missing and not self.found):
            examples = [f"{shown(string)} on line {line}" for line, string in self.first_missing]
            raise self.source.error(
                self.first_missing[0][0],
                f"{self.missing:,} of {total:,} entities are not in their texts: "
                f"{', '.join(examples)}. Copy each exactly as its text spells it.",
            )
