"""Tagged text for a terminal."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import cycle
from typing import TextIO

from rich.console import Console
from rich.text import Text

from bert_crf.corpus import Record

COLOURS = ("cyan", "green", "magenta", "yellow", "blue", "red")
CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f]")


def write_in_colour(records: Iterable[Record], stream: TextIO) -> None:
    console = Console(file=stream, force_terminal=True, soft_wrap=True)
    colours = defaultdict[str, str](cycle(COLOURS).__next__)
    for record in records:
        text = CONTROL.sub("\ufffd", record.text)  # or the text could command the terminal
        line, done = Text(), 0
        for span in record.spans:
            line.append(text[done : span.start])
            line.append(text[span.start : span.end], f"bold underline {colours[span.label]}")
            line.append(f"[{span.label}]", f"dim {colours[span.label]}")
            done = span.end
        console.print(line.append(text[done:]))
