"""brat's standoff files: a document in ``NAME.txt`` and its entities in ``NAME.ann``."""

import re
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path

from bert_crf.core.spans import Example, Span
from bert_crf.corpus.notes import UNLABELLED
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.messages import shown
from bert_crf.corpus.parsing.offsets import Claim, locate

# An id, a type, one or more ranges and a quote, as in "T1 LOC 0 2;3 5 北京 大学".
_ENTITY = re.compile(r"T\S*\s+(\S+)\s+(\d{1,9}\s\d{1,9}(?:;\d{1,9} \d{1,9})*)\s(.*)")
# Relations, events, attributes, normalisations, equivalences and comments.
_OTHER_ANNOTATION = re.compile(r"[REAMN*#]\S*\s")


def is_annotation(line: str) -> bool:
    return bool(_ENTITY.match(line) or _OTHER_ANNOTATION.match(line))


def read_brat(file: InputFile) -> Iterator[Example]:
    """Reads a folder's documents, or the one that either of its two files names."""
    for document in documents(file):
        annotations = file.at(document.path.with_suffix(".ann"))
        # brat makes an empty file for each document that nobody has annotated yet.
        if not annotations.path.exists() or not annotations.head:
            document.note(1, UNLABELLED)
            continue
        text = text_of(document)
        yield Example(text, tuple(_spans(text, annotations)), document.name, 1)


def documents(file: InputFile) -> list[InputFile]:
    """Returns the text files, annotated or not, in the same order on every system."""
    paths = _files_in(file.path) if file.path.is_dir() else [file.path]
    text_paths: dict[Path, Path] = {}
    for path in paths:
        name = path.with_suffix("")
        if path.suffix.lower() == ".txt":
            text_paths[name] = path  # as it is spelt, which may be .TXT
        else:
            text_paths.setdefault(name, path.with_suffix(".txt"))
    return [file.at(path) for path in sorted(text_paths.values(), key=attrgetter("parts"))]


def text_of(document: InputFile) -> str:
    return "".join(line for _, line in document.lines())


def _files_in(folder: Path) -> Iterator[Path]:
    """Yields brat's files at any depth. Hidden ones are tools' copies."""
    for path in folder.rglob("*"):
        is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if path.suffix.lower() in (".txt", ".ann") and not is_hidden:
            yield path


def _spans(text: str, annotations: InputFile) -> list[Span]:
    """An entity that only white space interrupts is one span. Otherwise each part is a span."""
    claims = list(_claims(annotations))
    spans: list[Span] = []
    previous_line = 0
    for claim, span in zip(claims, locate(text, claims, annotations, 1), strict=True):
        is_later_part = claim.line == previous_line
        previous_line = claim.line
        if is_later_part and _only_space_between(spans[-1], span, text):
            spans[-1] = Span(spans[-1].start, span.end, span.label)
            continue
        if is_later_part:
            annotations.note(claim.line, "gaps in entities, whose parts are read separately")
        spans.append(span)
    return spans


def _only_space_between(first: Span, second: Span, text: str) -> bool:
    return first.end <= second.start and not text[first.end : second.start].strip()


def _claims(annotations: InputFile) -> Iterator[Claim]:
    """Yields a claim for each part of each entity."""
    for number, line in annotations.lines():
        entity = _ENTITY.match(line)
        if entity:
            label, ranges, quote = entity.groups()
            *earlier_ranges, last_range = ranges.split(";")
            for offsets in earlier_ranges:  # the quote joins the parts with a space
                start, end = map(int, offsets.split())
                length = end - start
                yield Claim(start, end, label, quote[:length], number)
                quote = quote[length:].removeprefix(" ")
            start, end = map(int, last_range.split())
            yield Claim(start, end, label, quote, number)
        elif line.strip() and not _OTHER_ANNOTATION.match(line):
            raise annotations.error(
                number, f"expected an entity such as 'T1\\tLOC 0 2\\t北京', not {shown(line)}."
            )
