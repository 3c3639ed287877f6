"""What holds for every example, whichever reader made it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from bert_crf.core.errors import UserError
from bert_crf.core.spans import MAX_TEXT_LENGTH, MAX_TYPES, SURROGATE, UNKNOWN, Example, Span
from bert_crf.corpus.notes import Notes
from bert_crf.corpus.parsing.source import shown


def check_text(text: str, place: str) -> None:
    if len(text) > MAX_TEXT_LENGTH:
        raise UserError(f"{place}: a text may have {MAX_TEXT_LENGTH:,} characters. Split this one.")
    if match := SURROGATE.search(text):
        raise UserError(f"{place}: {match[0]!r} is half of a character, cut in two. Remove it.")


def cleaned(
    examples: Iterable[Example], rename: Mapping[str, str | None], notes: Notes
) -> Iterator[Example]:
    """With spans renamed, trimmed of white space, free of repeats and sorted."""
    types: set[str] = set()
    unused, file = set(rename), ""
    for example in examples:
        check_text(example.text, example.place)
        spans = set()
        for span in example.spans:
            name = " ".join(span.label.split())
            label = rename.get(name, name)
            unused.discard(name)
            if label in (None, "O"):
                continue
            if label not in types and label != UNKNOWN:
                types.add(label)
                _check_type(label, len(types), example.place)
            if trimmed := _trimmed(span, label, example, notes):
                if trimmed in spans:
                    notes.add("repeated spans, kept once", example.place)
                spans.add(trimmed)
        file = example.file
        yield replace(example, spans=tuple(sorted(spans)))
    for name in sorted(unused):
        notes.add(f"files without the type {name!r} that data.rename names", f"{file}:1")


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
    if length < len(text):
        notes.add("spans trimmed of white space", example.place)
    start = span.end - len(text.lstrip())
    return Span(start, start + length, label)
