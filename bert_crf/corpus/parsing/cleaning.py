"""What holds for every example, whichever reader made it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from bert_crf.core.errors import UserError
from bert_crf.core.spans import MAX_TEXT_LENGTH, MAX_TYPES, SURROGATE, UNKNOWN, Example, Span
from bert_crf.corpus.notes import Notes
from bert_crf.corpus.parsing.messages import shown


def check_text(text: str, place: str) -> None:
    if len(text) > MAX_TEXT_LENGTH:
        raise UserError(f"{place}: a text may have {MAX_TEXT_LENGTH:,} characters. Split this one.")
    if match := SURROGATE.search(text):
        raise UserError(f"{place}: {match[0]!r} is half of a character, cut in two. Remove it.")


def cleaned(
    examples: Iterable[Example], rename: Mapping[str, str | None], notes: Notes
) -> Iterator[Example]:
    """With spans renamed, trimmed of white space, free of repeats and sorted."""
    cleaner = Cleaner(rename, notes)
    file = ""
    for example in examples:
        file = example.file
        yield cleaner.clean(example)
    for name in sorted(cleaner.unused):
        notes.add(f"files without the type {name!r} that data.rename names", f"{file}:1")


class Cleaner:
    """Cleans the examples of one file, whose types it counts."""

    def __init__(self, rename: Mapping[str, str | None], notes: Notes) -> None:
        self.rename, self.notes = rename, notes
        self.types: set[str] = set()
        self.unused = set(rename)

    def clean(self, example: Example) -> Example:
        check_text(example.text, example.place)
        spans = set()
        for span in example.spans:
            if tidy := self.clean_span(span, example):
                if tidy in spans:
                    self.notes.add("repeated spans, kept once", example.place)
                spans.add(tidy)
        ordered = tuple(sorted(spans))
        return example if ordered == example.spans else replace(example, spans=ordered)

    def clean_span(self, span: Span, example: Example) -> Span | None:
        name = " ".join(span.label.split())
        label = self.rename.get(name, name)
        self.unused.discard(name)
        if label is None or label == "O":
            return None
        if label not in self.types and label != UNKNOWN:
            self.types.add(label)
            _check_type(label, len(self.types), example.place)
        return _trimmed(span, label, example, self.notes)


def _check_type(label: str, count: int, place: str) -> None:
    if not label or not label.isprintable():
        raise UserError(f"{place}: the type {shown(label)} is empty or has invisible characters.")
    if count > MAX_TYPES:
        raise UserError(
            f"{place}: {shown(label)} is one more than the {MAX_TYPES} types allowed. "
            "Check that the labels are types, or merge some with data.rename."
        )


def _trimmed(span: Span, label: str, example: Example, notes: Notes) -> Span | None:
    text = example.text[span.start : span.end]
    length = len(text.strip())
    if length == 0:
        notes.add("spans of white space only, dropped", example.place)
        return None
    if length == len(text) and label == span.label:
        return span
    if length < len(text):
        notes.add("spans trimmed of white space", example.place)
    start = span.end - len(text.lstrip())
    return Span(start, start + length, label)
