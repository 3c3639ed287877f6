"""Entities given as strings with no offsets, as a language model lists them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from bert_crf.core.spans import Span
from bert_crf.corpus.notes import MISSING_STRINGS, PLACES_KEPT
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.messages import shown
from bert_crf.corpus.parsing.words import is_inside_word

# A file is refused if its texts lack more than this share of its strings, and at least this many.
MISSING_SHARE = 0.2
FEWEST_MISSING = 3

Extent = tuple[int, int]  # a start and an end


class Mention(NamedTuple):
    """A string and its type, with no offsets."""

    text: str
    label: str


def mark(text: str, mentions: Iterable[Mention]) -> list[Span]:
    """Returns a span for each occurrence of each string.

    An occurrence inside a longer string's is left out, if the string also stands alone.
    """
    mentions = list(dict.fromkeys(mentions))
    occurrences = {mention.text: _occurrences(text, mention.text) for mention in mentions}
    enclosed = _enclosed(chain.from_iterable(occurrences.values()))
    spans = []
    for string, label in mentions:
        alone = [extent for extent in occurrences[string] if extent not in enclosed]
        for start, end in alone or occurrences[string]:
            spans.append(Span(start, end, label))
    return spans


def _occurrences(text: str, string: str) -> list[Extent]:
    """``Ann`` is not found in ``Annual``, unless it is found nowhere else."""
    whole = []
    in_words = []
    start = text.find(string)
    while start >= 0:
        end = start + len(string)
        if is_inside_word(text, start) or is_inside_word(text, end):
            in_words.append((start, end))
        else:
            whole.append((start, end))
        start = text.find(string, end)
    return whole or in_words


def _enclosed(extents: Iterable[Extent]) -> set[Extent]:
    """Returns the extents that lie inside another."""
    enclosed = set()
    furthest_end = 0
    for start, end in sorted(extents, key=_outermost_first):
        if end <= furthest_end:
            enclosed.add((start, end))
        furthest_end = max(furthest_end, end)
    return enclosed


def _outermost_first(extent: Extent) -> tuple[int, int]:
    start, end = extent
    return start, -end


@dataclass
class MentionTally:
    """Marks a file's strings, and counts those that their texts lack."""

    file: InputFile
    found: int = 0
    missing: int = 0
    first_missing: list[tuple[int, str]] = field(default_factory=list)  # with their lines

    def spans(self, text: str, mentions: list[Mention], line: int) -> list[Span]:
        strings = dict.fromkeys(mention.text for mention in mentions)
        if len(strings) < len(set(mentions)):
            self.file.note(line, "records that give one string several types, all marked")
        for string in strings:
            if string in text:
                self.found += 1
                continue
            self.missing += 1
            self.file.notes.add(MISSING_STRINGS, f"{self.file.place(line)} ({shown(string)})")
            if len(self.first_missing) < PLACES_KEPT:
                self.first_missing.append((line, string))
        return mark(text, mentions)

    def refuse_many_missing(self) -> None:
        total = self.found + self.missing
        are_many = self.missing >= FEWEST_MISSING and self.missing > MISSING_SHARE * total
        are_all = self.missing > 0 and self.found == 0
        if are_many or are_all:
            examples = [f"{shown(string)} on line {line}" for line, string in self.first_missing]
            first_line, _ = self.first_missing[0]
            raise self.file.error(
                first_line,
                f"{self.missing:,} of {total:,} entities are not in their texts: "
                f"{', '.join(examples)}. Copy each exactly as its text spells it.",
            )
