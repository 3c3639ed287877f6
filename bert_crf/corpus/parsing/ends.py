"""Telling inclusive ends from exclusive ones, in a file that quotes no entity.

Entities often end at a break, such as a comma or 的. Read wrongly, they stop one character short.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from bert_crf.core.spans import Span
from bert_crf.corpus.parsing.words import is_inside_word

BREAKS = "，。、；：！？,;!?（( \r\n的了在是和与及等说吧吗呢"
BRACKETS = {"》": "《", "）": "（", ")": "(", "”": "“"}  # by the closing one
# What a span adds to the suspicion: one that stops short of a break, one that cuts off the last
# letter of a word or a closing bracket, and one that ends at a break.
SHORT, CUT, CLOSING = 1, 3, -3
ENOUGH = 3


@dataclass
class Ends:
    suspicion: int = 0
    reaches_text_end: bool = False  # which no inclusive end can
    first_line: int = 0
    first_reading: tuple[str, str] = ("", "")  # as exclusive and as inclusive

    def add(self, text: str, spans: Iterable[Span], line: int) -> None:
        for span in () if self.reaches_text_end else spans:
            if span.end == len(text):
                self.reaches_text_end = True
                return
            weight = _weight(text, span)
            self.suspicion += weight
            if weight > 0 and not self.first_line:
                whole = text[span.start : span.end + 1]
                self.first_line, self.first_reading = line, (whole[:-1], whole)

    @property
    def look_inclusive(self) -> bool:
        return self.suspicion >= ENOUGH and not self.reaches_text_end


def _weight(text: str, span: Span) -> int:
    following = text[span.end]
    if following in BREAKS:
        return CLOSING
    if following in BRACKETS:
        inside = text[span.start : span.end]
        return CUT if inside.count(BRACKETS[following]) > inside.count(following) else CLOSING
    if is_inside_word(text, span.end) and not is_inside_word(text, span.end + 1):
        return CUT
    after_that = text[span.end + 1 : span.end + 2]
    return SHORT if after_that in BREAKS or after_that in BRACKETS else 0
