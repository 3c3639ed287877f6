"""brat's standoff files: a document in ``NAME.txt`` and its entities in ``NAME.ann``."""

import re
from collections.abc import Iterator

from bert_crf.core.spans import Example, Span
from bert_crf.corpus.notes import UNLABELLED
from bert_crf.corpus.parsing.input_file import InputFile, Line
from bert_crf.corpus.parsing.messages import shown
from bert_crf.corpus.parsing.offsets import Claim, locate

_ENTITY = re.compile(r"T\S*\s+(\S+)\s+(\d{1,9}\s\d{1,9}(?:;\d{1,9} \d{1,9})*)\s(.*)")
# Relations, events, attributes, normalisations, equivalences and comments.
_OTHER_ANNOTATION = re.compile(r"[REAMN*#]\S*\s")


def is_annotation(line: Line) -> bool:
    return bool(_ENTITY.match(line[1]) or _OTHER_ANNOTATION.match(line[1]))


def read_brat(source: InputFile) -> Iterator[Example]:
    for document in documents(source):
        annotations = source.at(document.path.with_suffix(".ann"))
        # brat makes an empty file for each document that nobody has annotated yet.
        if not annotations.path.exists() or not annotations.head:
            document.note(1, UNLABELLED)
            continue
        text = text_of(document)
        yield Example(text, tuple(_spans(text, annotations)), document.name, 1)


def documents(source: InputFile) -> list[InputFile]:
    """Annotated or not, in the same order on every system. Hidden files are tools' copies."""
    paths = [source.path]
    if source.path.is_dir():
        paths = []
        for path in source.path.rglob("*"):
            is_hidden = any(part.startswith(".") for part in path.relative_to(source.path).parts)
            if path.suffix.lower() in (".txt", ".ann") and not is_hidden:
                paths.append(path)
    texts = {path.with_suffix(""): path.with_suffix(".txt") for path in paths}
    texts |= {path.with_suffix(""): path for path in paths if path.suffix.lower() == ".txt"}
    return [source.at(path) for path in sorted(texts.values(), key=lambda path: path.parts)]


def text_of(document: InputFile) -> str:
    return "".join(line for _, line in document.lines())


def _spans(text: str, annotations: InputFile) -> list[Span]:
    """An entity that only white space interrupts is one span. Otherwise each part is a span."""
    claims = list(_claims(annotations))
    spans: list[Span] = []
    previous_line = 0
    for claim, span in zip(claims, locate(text, claims, annotations, 1), strict=True):
        if claim.line == previous_line:
            if spans[-1].end <= span.start and not text[spans[-1].end : span.start].strip():
                span = Span(spans.pop().start, span.end, span.label)
            else:
                annotations.note(claim.line, "gaps in entities, whose parts are read separately")
        spans.append(span)
        previous_line = claim.line
    return spans


def _claims(annotations: InputFile) -> Iterator[Claim]:
    for number, line in annotations.lines():
        if entity := _ENTITY.match(line):
            label, ranges, quote = entity.groups()
            *parts, last = [[int(offset) for offset in part.split()] for part in ranges.split(";")]
            for start, end in parts:  # the quote joins the parts with a space
                yield Claim(start, end, label, quote[: end - start], number)
                quote = quote[end - start :].removeprefix(" ")
            yield Claim(last[0], last[1], label, quote, number)
        elif line.strip() and not _OTHER_ANNOTATION.match(line):
            raise annotations.error(
                number, f"expected an entity such as 'T1\\tLOC 0 2\\t北京', not {shown(line)}."
            )
