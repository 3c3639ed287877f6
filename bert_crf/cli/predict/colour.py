"""Tagged text for a terminal."""

import colorsys
import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import TextIO

from rich.color import Color
from rich.console import Console
from rich.style import Style
from rich.text import Text

from bert_crf.core.spans import Span, without_overlaps
from bert_crf.corpus import Record
from bert_crf.pages.colours import colour_of

CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f]")
# Black on a background this light can be read in a dark terminal and in a light one.
LIGHTNESS = 0.8


def write_in_colour(records: Iterable[Record], stream: TextIO) -> None:
    """Each text on a line, and under it a line for each entity that a longer one hides."""
    console = Console(file=stream, force_terminal=True, soft_wrap=True)
    for record in records:
        text = harmless(record.text)
        in_line = without_overlaps(record.spans)
        console.print(_line(text, in_line))
        hidden = set(record.spans) - set(in_line)
        for span in sorted(hidden, key=attrgetter("start", "end", "label")):
            console.print(_line_below(text, span, in_line))


def _line(text: str, spans: Sequence[Span]) -> Text:
    """The text with its spans marked. They are in order, and do not overlap."""
    line, done = Text(), 0
    for span in spans:
        line.append(text[done : span.start])
        line.append(_marked(text, span))
        done = span.end
    return line.append(text[done:])


def _line_below(text: str, span: Span, in_line: Sequence[Span]) -> Text:
    """For example ``└ 北京[LOC] at 2, inside 北京大学[ORG]``."""
    ended_before = bisect_right(in_line, span.start, key=attrgetter("end"))
    other = in_line[ended_before]  # the first one that overlaps the span
    if (other.start, other.end) == (span.start, span.end):
        relation = "also"
    elif other.start <= span.start and span.end <= other.end:
        relation = "inside"
    else:
        relation = "overlapping"
    where = f" at {span.start}, {relation} "
    return Text.assemble("  └ ", _marked(text, span), (where, "dim"), _marked(text, other))


def _marked(text: str, span: Span) -> Text:
    """The span's text in its type's colour, and then the type in brackets."""
    hue, saturation = colour_of(span.label)
    red, green, blue = colorsys.hls_to_rgb(hue / 360, LIGHTNESS, saturation / 100)
    background = Color.from_rgb(255 * red, 255 * green, 255 * blue)
    style = Style(color="#000000", bgcolor=background, underline=True)
    label = f"[{harmless(span.label)}]"
    return Text.assemble((text[span.start : span.end], style), (label, "dim"))


def harmless(text: str) -> str:
    """Replaces the control characters, with which a text could command the terminal."""
    return CONTROL.sub("\ufffd", text)
