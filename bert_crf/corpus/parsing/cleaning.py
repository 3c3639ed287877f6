"""Checks and tidies every example, whichever reader made it."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from bert_crf.core.errors import UserError
from bert_crf.core.spans import MAX_TEXT_LENGTH, MAX_TYPES, SURROGATE, UNKNOWN, Example, Span
from bert_crf.corpus.notes import Notes
from bert_crf.corpus.parsing.messages import shown

# White space, and the marks for joining and for direction that copied text brings along.
_UNSEEN_CATEGORIES = ("Zs", "Zl", "Zp", "Cc", "Cf")


def check_text(text: str, place: str) -> None:
    """Raises if the text is too long, or holds half of a character."""
    if len(text) > MAX_TEXT_LENGTH:
        raise UserError(f"{place}: a text may have {MAX_TEXT_LENGTH:,} characters. Split this one.")
    half = SURROGATE.search(text)
    if half:
        raise UserError(f"{place}: {half[0]!r} is half of a character, cut in two. Remove it.")


def cleaned(
    examples: Iterable[Example], rename: Mapping[str, str | None], notes: Notes
) -> Iterator[Example]:
    """Yields the examples with their spans renamed, trimmed, free of repeats and sorted."""
    cleaner = Cleaner(rename, notes)
    file = ""
    for example in examples:
        file = example.file
        yield cleaner.clean(example)
    for name in sorted(cleaner.unused_renames):
        notes.add(f"files without the type {name!r} that data.rename names", f"{file}:1")


class Cleaner:
    """Cleans the examples of one file, whose types it counts."""

    def __init__(self, rename: Mapping[str, str | None], notes: Notes) -> None:
        self.rename = rename
        self.notes = notes
        self.types: set[str] = set()
        self.unused_renames = set(rename)

    def clean(self, example: Example) -> Example:
        check_text(example.text, example.place)
        spans = set()
        for span in example.spans:
            tidy = self.clean_span(span, example)
            if tidy is None:
                continue
            if tidy in spans:
                self.notes.add("repeated spans, kept once", example.place)
            spans.add(tidy)
        ordered = tuple(sorted(spans))
        return example if ordered == example.spans else replace(example, spans=ordered)

    def clean_span(self, span: Span, example: Example) -> Span | None:
        """Returns the span renamed and trimmed of white space, or None if it is dropped."""
        name = " ".join(span.label.split())
        label = self.rename.get(name, name)
        self.unused_renames.discard(name)
        if label is None or label == "O":
            return None
        if label not in self.types and label != UNKNOWN:
            self.types.add(label)
            _check_type(label, len(self.types), example.place)
        if label != span.label:
            span = Span(span.start, span.end, label)
        tidy = trimmed(span, example.text)
        if tidy is None:
            self.notes.add("spans of white space only, dropped", example.place)
        elif tidy is not span:
            self.notes.add("spans trimmed of white space", example.place)
        return tidy


def trimmed(span: Span, text: str) -> Span | None:
    """Returns the span less any white space at its ends, or None if it holds nothing else."""
    covered = text[span.start : span.end]
    length = len(covered.strip())
    if length == 0:
        return None
    if length == len(covered):
        return span
    start = span.end - len(covered.lstrip())
    return Span(start, start + length, span.label)


def without_padding(rule: str) -> str:
    """Returns a phrase or pattern less unseen characters at its ends, which no text would match."""
    start, end = 0, len(rule)
    while start < end and unicodedata.category(rule[start]) in _UNSEEN_CATEGORIES:
        start += 1
    while start < end and unicodedata.category(rule[end - 1]) in _UNSEEN_CATEGORIES:
        end -= 1
    return rule[start:end]


def _check_type(label: str, count: int, place: str) -> None:
    if not label or not label.isprintable():
        raise UserError(f"{place}: the type {shown(label)} is empty or has invisible characters.")
    if count > MAX_TYPES:
        raise UserError(
            f"{place}: {shown(label)} is one more than the {MAX_TYPES} types allowed. "
            "Check that the labels are types, or merge some with data.rename."
        )
