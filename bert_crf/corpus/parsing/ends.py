"""Telling inclusive ends from exclusive ones, in a file that quotes no entity.

Entities often end at a break, such as a comma. Read wrongly, they stop one character short of it.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from bert_crf.core.spans import Span

BREAKS = "，。、；：！？,; \n"
# In sound corpora, more spans end at a break than one character short of it.
FEWEST_SHORT, SHORT_PER_CLOSING = 8, 20


@dataclass
class Ends:
    closing: int = 0
    short: int = 0
    reaches_text_end: bool = False  # which no inclusive end can
    first_line: int = 0
    first_reading: tuple[str, str] = ("", "")  # as exclusive and as inclusive

    def add(self, text: str, spans: Iterable[Span], line: int) -> None:
        for span in spans:
            if span.end == len(text):
                self.reaches_text_end = True
            elif text[span.end] in BREAKS:
                self.closing += 1
            elif span.end + 1 == len(text) or text[span.end + 1] in BREAKS:
                if not self.short:
                    whole = text[span.start : span.end + 1]
                    self.first_line, self.first_reading = line, (whole[:-1], whole)
                self.short += 1

    @property
    def look_inclusive(self) -> bool:
        enough = FEWEST_SHORT + SHORT_PER_CLOSING * self.closing
        return self.short >= enough and not self.reaches_text_end
