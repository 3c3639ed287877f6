"""brat's standoff files: a document in ``NAME.txt`` and its entities in ``NAME.ann``."""

import re
from collections.abc import Iterator

from bert_crf.core.spans import Example, Span
from bert_crf.corpus.notes import UNLABELLED
from bert_crf.corpus.offsets import Claim, locate
from bert_crf.corpus.source import Source, shown

_ENTITY = re.compile(r"T\S*\s+(\S+)\s+(\d{1,9}\s\d{1,9}(?:;\d{1,9} \d{1,9})*)\s(.*)")
# Relations, events, attributes, normalisations, equivalences and comments.
_OTHER_ANNOTATION = re.compile(r"[REAMN*#]\S*\s")


def read_brat(source: Source) -> Iterator[Example]:
    paths = [source.path]
    if source.path.is_dir():
        paths = [path for pattern in ("*.txt", "*.ann") for path in source.path.rglob(pattern)]
    for path in sorted({p.with_suffix(".txt") for p in paths if not p.name.startswith("._")}):
        document, annotations = source.at(path), source.at(path.with_suffix(".ann"))
        # brat makes an empty file for each document that nobody has annotated yet.
        if not annotations.path.exists() or not annotations.head:
            document.note(1, UNLABELLED)
            continue
        text = "".join(line for _, line in document.lines())
        yield Example(text, tuple(_spans(text, annotations)), document.name, 1)


def _spans(text: str, annotations: Source) -> Iterator[Span]:
    for number, line in annotations.lines():
        if entity := _ENTITY.match(line):
            yield from _fragments(text, entity, annotations, number)
        elif line.strip() and not _OTHER_ANNOTATION.match(line):
            raise annotations.error(
                number, f"expected an entity such as 'T1\\tLOC 0 2\\t北京', not {shown(line)}."
            )


def _fragments(text: str, entity: re.Match[str], annotations: Source, number: int) -> list[Span]:
    """An entity that only white space interrupts is one span. Otherwise each part is a span."""
    label, ranges, quote = entity.groups()
    pairs = [[int(offset) for offset in pair.split()] for pair in ranges.split(";")]
    claims = []
    for start, end in pairs[:-1]:  # the quote joins the parts with a space
        claims.append(Claim(start, end, label, quote[: end - start]))
        quote = quote[end - start :].removeprefix(" ")
    claims.append(Claim(pairs[-1][0], pairs[-1][1], label, quote))
    spans: list[Span] = []
    for span in sorted(locate(text, claims, annotations, number)):
        if spans and not text[spans[-1].end : span.start].strip():
            span = Span(spans.pop().start, span.end, label)
        spans.append(span)
    if len(spans) > 1:
        annotations.note(number, "discontinuous entities, read as one entity for each part")
    return spans
