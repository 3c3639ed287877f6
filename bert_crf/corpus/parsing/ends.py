"""Tells inclusive ends from exclusive ones, in a file that quotes no entity.

Entities often end at a break, such as a comma or 的. Read wrongly, they stop one character short.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from bert_crf.core.spans import Span
from bert_crf.corpus.parsing.words import is_inside_word

BREAKS = "，。、；：！？,;!?（( \r\n的了在是和与及等说吧吗呢"
OPENING_BRACKETS = {"》": "《", "）": "（", ")": "(", "”": "“"}  # by the closing one

# What a span adds to the suspicion that ends are inclusive.
STOPS_BEFORE_A_BREAK = 1
CUTS_OFF_A_CHARACTER = 3  # the last letter of a word, or a closing bracket
ENDS_AT_A_BREAK = -3
ENOUGH_SUSPICION = 3


@dataclass
class EndTally:
    """Weighs the ends of a file's spans, which have been read as exclusive."""

    suspicion: int = 0
    reaches_text_end: bool = False  # which no inclusive end can
    first_line: int = 0  # of a suspect span
    first_if_inclusive: str = ""  # that span's text, with one more character

    def add(self, text: str, spans: Iterable[Span], line: int) -> None:
        if self.reaches_text_end:
            return
        for span in spans:
            if span.end == len(text):
                self.reaches_text_end = True
                return
            suspicion = _suspicion(text, span)
            self.suspicion += suspicion
            if suspicion > 0 and not self.first_line:
                self.first_line = line
                self.first_if_inclusive = text[span.start : span.end + 1]

    @property
    def look_inclusive(self) -> bool:
        return self.suspicion >= ENOUGH_SUSPICION and not self.reaches_text_end


def _suspicion(text: str, span: Span) -> int:
    following = text[span.end]
    if following in BREAKS:
        return ENDS_AT_A_BREAK
    if following in OPENING_BRACKETS:
        inside = text[span.start : span.end]
        is_left_open = inside.count(OPENING_BRACKETS[following]) > inside.count(following)
        return CUTS_OFF_A_CHARACTER if is_left_open else ENDS_AT_A_BREAK
    inclusive_end = span.end + 1
    if is_inside_word(text, span.end) and not is_inside_word(text, inclusive_end):
        return CUTS_OFF_A_CHARACTER
    if inclusive_end == len(text):
        return STOPS_BEFORE_A_BREAK
    if text[inclusive_end] in BREAKS or text[inclusive_end] in OPENING_BRACKETS:
        return STOPS_BEFORE_A_BREAK
    return 0
