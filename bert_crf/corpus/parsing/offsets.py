"""Offsets as files count them, turned into code points with exclusive ends."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from bert_crf.core.errors import Option
from bert_crf.core.spans import Span
from bert_crf.corpus.options import Format, Offsets
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.messages import shown

_TWO_UTF16_UNITS = re.compile("[\U00010000-\U0010ffff]")
_LINE_END = re.compile("\n")
_CR_LF = re.compile("\r\n")
# Offsets counted while the lines ended in CR LF. Only a quote can show that.
_CRLF = "crlf"


class Claim(NamedTuple):
    """A span as a file states it, with the entity's text if the file quotes that."""

    start: int
    end: int
    label: str
    quote: str | None = None
    line: int = 0  # if it has a line to itself
    counts_words: bool = False  # by the definition of its format


def locate(text: str, claims: Sequence[Claim], source: InputFile, line: int) -> list[Span]:
    """Find the one way of counting that fits all the claims. The spans keep their order."""
    is_quoted = all(claim.quote is not None for claim in claims)
    if is_quoted:
        spans = _exactly_quoted(text, claims, 0) or _exactly_quoted(text, claims, 1)
        if spans:
            return spans
    ways: list[str] = [Offsets.CODE_POINTS]
    if _TWO_UTF16_UNITS.search(text):
        ways.append(Offsets.UTF16)
    is_doccano = source.options.format == Format.DOCCANO
    stated = source.options.offsets or (Offsets.DOCCANO if is_doccano else None)
    if is_quoted:
        ways += [Offsets.INCLUSIVE, _CRLF, Offsets.DOCCANO]
    elif stated:
        ways = [stated]
    elif "\r\n" in text and not source.is_table:  # doccano exports no tables
        ways.append(Offsets.DOCCANO)
    fitting, misfits = {}, []
    for way in ways:
        spans = _reading(text, claims, way)
        if wrong := [c for span, c in zip(spans, claims, strict=True) if not fits(text, span, c)]:
            misfits.append(wrong)
        elif is_quoted:
            return spans
        else:
            fitting[way] = spans
    if not fitting:
        claim = min(misfits, key=len)[0]
        raise source.error(claim.line or line, *_explain(text, claim))
    spans, *others = fitting.values()
    if any(other != spans for other in others):
        is_line_end = fitting.get(Offsets.DOCCANO) not in (None, fitting.get(Offsets.UTF16))
        cause = "a Windows line end" if is_line_end else "an emoji or a rare character"
        raise source.error(
            line,
            f"the offsets after {cause} can be read in two ways. Pass ",
            Option("offsets", Offsets.DOCCANO),
            " for a file from doccano, ",
            Option("offsets", Offsets.UTF16),
            " for one made in JavaScript, or ",
            Option("offsets", Offsets.CODE_POINTS),
            " for one made in Python.",
        )
    if ways[0] not in fitting:
        way = "UTF-16 units" if Offsets.UTF16 in fitting else "doccano counts them"
        source.note(line, f"records whose offsets fit only as {way}")
    if not stated:
        source.ends.add(text, spans, line)
    return spans


def to_doccano(text: str, spans: Sequence[Span]) -> list[Span]:
    """The spans as doccano counts them: an emoji as two, and CR LF as one."""
    wide = [match.start() for match in _TWO_UTF16_UNITS.finditer(text)]
    line_feeds = [match.end() - 1 for match in _CR_LF.finditer(text)]

    def offset(position: int) -> int:
        return position + bisect_left(wide, position) - bisect_left(line_feeds, position)

    return [Span(offset(span.start), offset(span.end), span.label) for span in spans]


def _exactly_quoted(text: str, claims: Sequence[Claim], added_to_end: int) -> list[Span]:
    """A short cut for sound files. Empty unless every span is its quote to the letter."""
    spans = []
    for claim in claims:
        end = claim.end + added_to_end
        if not 0 <= claim.start < end <= len(text) or text[claim.start : end] != claim.quote:
            return []
        spans.append(Span(claim.start, end, claim.label))
    return spans


def _reading(text: str, claims: Sequence[Claim], way: str) -> list[Span]:
    if way == Offsets.DOCCANO:
        return _widened(text, _narrowed(text.replace("\r\n", "\n"), claims, _TWO_UTF16_UNITS))
    if way in (Offsets.UTF16, _CRLF):
        return _narrowed(text, claims, _LINE_END if way == _CRLF else _TWO_UTF16_UNITS)
    return [Span(c.start, c.end + (way == Offsets.INCLUSIVE), c.label) for c in claims]


def _narrowed(text: str, claims: Sequence[Claim], counted_twice: re.Pattern[str]) -> list[Span]:
    """An offset in the middle of a character that counts twice becomes -1, which fits nothing."""
    middles = [match.end() + n for n, match in enumerate(counted_twice.finditer(text))]

    def position(offset: int) -> int:
        before = bisect_left(middles, offset)
        return -1 if middles[before : before + 1] == [offset] else offset - before

    return [Span(position(c.start), position(c.end), c.label) for c in claims]


def _widened(text: str, spans: Sequence[Span]) -> list[Span]:
    """Spans that count each CR LF of the text as one character, with it counted as two."""
    line_ends = [match.start() - n for n, match in enumerate(_CR_LF.finditer(text))]

    def position(offset: int) -> int:
        return offset + bisect_left(line_ends, offset)

    return [Span(position(span.start), position(span.end), span.label) for span in spans]


def fits(text: str, span: Span, claim: Claim) -> bool:
    if not 0 <= span.start < span.end <= len(text):
        return False
    found = text[span.start : span.end]
    return claim.quote in (None, found) or _visible(found) == _visible(claim.quote or "")


def _visible(text: str) -> str:
    """Tools trim a quote, and write its line breaks as a space or as backslash n."""
    return "".join(text.replace("\\n", "").split())


def _explain(text: str, claim: Claim) -> list[str | Option]:
    span = f"the span from {shown(claim.start)} to {shown(claim.end)}"
    if claim.quote is not None:
        found = text[max(claim.start, 0) : claim.end]
        return [f"{span} holds {shown(found)}, not {shown(claim.quote)}. Correct its offsets."]
    if claim.start == claim.end:
        inclusive = Option("offsets", Offsets.INCLUSIVE)
        return [f"{span} is empty. If ends are inclusive, pass ", inclusive, "."]
    return [f"{span} does not fit a text of {len(text):,} characters. Correct its offsets."]
