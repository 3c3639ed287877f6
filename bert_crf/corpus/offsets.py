"""Offsets as files count them, turned into code points with exclusive ends."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bert_crf.core.spans import Span
from bert_crf.corpus.options import Offsets
from bert_crf.corpus.source import Source, shown

_TWO_UTF16_UNITS = re.compile("[\U00010000-\U0010ffff]")
_LINE_END = re.compile("\n")


class Claim(NamedTuple):
    """A span as a file states it, with the entity's text if the file quotes that."""

    start: int
    end: int
    label: str
    quote: str | None = None


def locate(text: str, claims: Sequence[Claim], source: Source, line: int) -> list[Span]:
    """Find the one way of counting that fits all the claims. The spans keep their order."""
    if all(claim.quote is not None for claim in claims):
        for spans in _every_reading(text, claims):
            if all(_fits(text, span, claim) for span, claim in zip(spans, claims, strict=True)):
                return spans
    stated = source.options.offsets
    readings = [
        _reading(text, claims, offsets)
        for offsets in ([stated] if stated else [Offsets.CODE_POINTS, Offsets.UTF16])
    ]
    misfits = [
        [claim for span, claim in zip(spans, claims, strict=True) if not _fits(text, span, claim)]
        for spans in readings
    ]
    fitting = [spans for spans, wrong in zip(readings, misfits, strict=True) if not wrong]
    if not fitting:
        if not stated and any(claim.quote is not None for claim in claims):
            misfits.append(_inclusive_misfits(text, claims))
        raise source.error(line, _explain(text, min(filter(None, misfits), key=len)[0]))
    if fitting[0] != fitting[-1]:
        raise source.error(
            line,
            "the offsets after an emoji or a rare character can be read in two ways. Pass "
            "--offsets utf-16 for a file from doccano, or --offsets code-points for one made "
            "in Python (in a config, data.offsets).",
        )
    if fitting[0] != readings[0]:
        source.note(line, "records whose offsets fit only as UTF-16 units")
    return fitting[0]


def to_utf16(text: str, spans: Sequence[Span]) -> list[Span]:
    wide = [match.start() for match in _TWO_UTF16_UNITS.finditer(text)]
    return [
        Span(s.start + bisect_left(wide, s.start), s.end + bisect_left(wide, s.end), s.label)
        for s in spans
    ]


def _every_reading(text: str, claims: Sequence[Claim]) -> Iterator[list[Span]]:
    for offsets in Offsets:
        yield _reading(text, claims, offsets)
    yield _narrowed(text, claims, _LINE_END)  # counted while the lines ended in CR LF


def _reading(text: str, claims: Sequence[Claim], offsets: Offsets) -> list[Span]:
    if offsets == Offsets.UTF16:
        return _narrowed(text, claims, _TWO_UTF16_UNITS)
    return [Span(c.start, c.end + (offsets == Offsets.INCLUSIVE), c.label) for c in claims]


def _narrowed(text: str, claims: Sequence[Claim], counted_twice: re.Pattern[str]) -> list[Span]:
    middles = [match.end() + n for n, match in enumerate(counted_twice.finditer(text))]

    def position(offset: int) -> int:
        before = bisect_left(middles, offset)
        return -1 if middles[before : before + 1] == [offset] else offset - before

    return [Span(position(c.start), position(c.end), c.label) for c in claims]


def _inclusive_misfits(text: str, claims: Sequence[Claim]) -> list[Claim]:
    return [c for c in claims if not _fits(text, Span(c.start, c.end + 1, c.label), c)]


def _fits(text: str, span: Span, claim: Claim) -> bool:
    if not 0 <= span.start < span.end <= len(text):
        return False
    found = text[span.start : span.end]
    return claim.quote in (None, found) or _visible(found) == _visible(claim.quote or "")


def _visible(text: str) -> str:
    """Tools trim a quote, and write its line breaks as a space or as backslash n."""
    return "".join(text.replace("\\n", "").split())


def _explain(text: str, claim: Claim) -> str:
    span = f"the span from {shown(claim.start)} to {shown(claim.end)}"
    if claim.quote is not None:
        found = text[max(claim.start, 0) : claim.end]
        return f"{span} holds {shown(found)}, not {shown(claim.quote)}. Correct its offsets."
    if claim.start == claim.end:
        return f"{span} is empty. If ends are inclusive, pass --offsets inclusive (data.offsets)."
    return f"{span} does not fit a text of {len(text):,} characters. Correct its offsets."
