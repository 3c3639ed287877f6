"""Converts offsets between the ways that tools count, and code points with exclusive ends."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from bert_crf.core.spans import Span
from bert_crf.corpus.options import Offsets

# A way that no option names, since only a quote can show it: the lines ended in CR LF when the
# offsets were counted, and now end in LF.
WITH_LOST_CR = "crlf"
NO_POSITION = -1  # for an offset in the middle of a character; it fits no text

TWO_UTF16_UNITS = re.compile("[\U00010000-\U0010ffff]")
_LINE_FEED = re.compile("\n")
_CR_LF = re.compile("\r\n")


def to_code_points(text: str, spans: Sequence[Span], way: str) -> list[Span]:
    """Converts spans that were counted in this way: one of ``Offsets``, or ``WITH_LOST_CR``."""
    if way == Offsets.INCLUSIVE:
        return [Span(span.start, span.end + 1, span.label) for span in spans]
    if way == Offsets.UTF16:
        return _counted_once(TWO_UTF16_UNITS, text, spans)
    if way == WITH_LOST_CR:
        return _counted_once(_LINE_FEED, text, spans)
    if way == Offsets.DOCCANO:
        without_cr = _counted_once(TWO_UTF16_UNITS, text.replace("\r\n", "\n"), spans)
        return _with_cr_counted(text, without_cr)
    return list(spans)


def to_doccano(text: str, spans: Sequence[Span]) -> list[Span]:
    """Converts spans to doccano's way of counting: an emoji as two, and CR LF as one."""
    wide_characters = [match.start() for match in TWO_UTF16_UNITS.finditer(text)]
    line_feeds = [match.end() - 1 for match in _CR_LF.finditer(text)]

    def offset(position: int) -> int:
        wide_before = bisect_left(wide_characters, position)
        line_feeds_before = bisect_left(line_feeds, position)
        return position + wide_before - line_feeds_before

    return [Span(offset(span.start), offset(span.end), span.label) for span in spans]


def _counted_once(doubled: re.Pattern[str], text: str, spans: Sequence[Span]) -> list[Span]:
    """Converts spans in whose offsets each match of ``doubled`` counted as two."""
    middles = []  # the offset between the two halves of each match
    for earlier_matches, match in enumerate(doubled.finditer(text)):
        middles.append(match.end() + earlier_matches)

    def position(offset: int) -> int:
        doubled_before = bisect_left(middles, offset)
        is_a_middle = doubled_before < len(middles) and middles[doubled_before] == offset
        return NO_POSITION if is_a_middle else offset - doubled_before

    return [Span(position(span.start), position(span.end), span.label) for span in spans]


def _with_cr_counted(text: str, spans: Sequence[Span]) -> list[Span]:
    """Converts spans in whose offsets each CR LF of the text counted as one."""
    line_ends = []  # the offset of each, counted in that way
    for earlier_matches, match in enumerate(_CR_LF.finditer(text)):
        line_ends.append(match.start() - earlier_matches)

    def position(offset: int) -> int:
        return offset + bisect_left(line_ends, offset)

    return [Span(position(span.start), position(span.end), span.label) for span in spans]
