"""Entities marked inside their text, as in ``去<LOC>北京</LOC>``."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from bert_crf.core.spans import Span
from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.messages import shown

_HTML = "a|b|i|u|s|p|em|strong|span|div|font|li|td|th|h[1-6]|sub|sup|code|pre|title|doc|text"
_NAME = r"[^\W\d][\w.-]{0,50}"
_LABEL = f"(?P<label>{_NAME})"
# Ordinary text has brackets too, so the types that stand in them are in capitals.
_CAPITALS = r"(?P<label>[A-Z][A-Z_.-]{1,30})"
_TEXT = "(?P<text>.{1,500}?)"
_UNBRACKETED = r"(?P<text>[^\[\]]{1,500}?)"


class Style(NamedTuple):
    """One way of marking entities."""

    entity: re.Pattern[str]  # a whole mark, with the groups "label" and "text"
    remains: re.Pattern[str]  # what is left of a mark that is never opened or never closed


def _style(entity: str, remains: str) -> Style:
    return Style(re.compile(entity), re.compile(remains))


STYLES = (
    _style(  # <e type="LOC">北京</e>
        rf"""<(?P<element>\w+) (?i:type|label)=["']{_LABEL}["']>{_TEXT}</(?P=element)>""",
        r"<\w+ (?i:type|label)=|</\w+>",
    ),
    _style(rf"<(?!(?:{_HTML})>){_LABEL}>{_TEXT}</(?P=label)>", f"</?{_NAME}>"),  # <LOC>北京</LOC>
    _style(rf"<START:{_LABEL}> ?{_TEXT} ?<END>", "<START|<END>"),  # OpenNLP
    _style(rf"\{{\{{{_LABEL}:{_TEXT}\}}\}}", rf"\{{\{{{_NAME}:"),  # Boson
    _style(rf"\[[@$]{_UNBRACKETED}#{_LABEL}\*\]", r"\[[@$]|\*\]"),  # YEDDA
    _style(rf"\[{_UNBRACKETED}\]\((?P<label>[^\W\d][\w-]{{0,50}})\)", r"\]\(\w+\)"),  # Rasa
    _style(rf"\[{_UNBRACKETED}[|/#]{_CAPITALS}\]", r"[|/#][A-Z]+\]"),  # [北京/LOC]
    _style(rf"\[{_CAPITALS}[ :：]{_UNBRACKETED}\]", r"\[[A-Z]{2,30}[ :：]"),  # [LOC 北京]
)
MARKED_SHARE = 0.1  # of the texts; fewer are more likely an accident, unless a type is common


def find_style(texts: Sequence[str]) -> Style | None:
    """Returns the style that marks most of these texts, if any marks enough."""
    marked_counts = []
    for style in STYLES:
        marked_counts.append(sum(style.entity.search(text) is not None for text in texts))
    most_marked = max(marked_counts)
    best = STYLES[marked_counts.index(most_marked)]
    if most_marked > MARKED_SHARE * len(texts):
        return best
    for text in texts:
        types = [match["label"] for match in best.entity.finditer(text)]
        if names.matching(types, names.COMMON_TYPES):
            return best
    return None


def unmark(marked: str, style: Style, file: InputFile, line: int) -> tuple[str, list[Span]]:
    """Returns the plain text and its spans, which may nest. Raises at a broken mark."""
    text = ""
    spans = []
    position = 0
    for match in style.entity.finditer(marked):
        text += _between_marks(marked[position : match.start()], style, file, line)
        inner_text, inner_spans = unmark(match["text"], style, file, line)
        start = len(text)
        spans.append(Span(start, start + len(inner_text), match["label"]))
        for inner in inner_spans:
            spans.append(Span(start + inner.start, start + inner.end, inner.label))
        text += inner_text
        position = match.end()
    text += _between_marks(marked[position:], style, file, line)
    return text, spans


def _between_marks(text: str, style: Style, file: InputFile, line: int) -> str:
    """Returns the text, once it is known to hold no part of a mark."""
    remains = style.remains.search(text)
    if remains:
        raise file.error(
            line,
            f"the mark at {shown(text[remains.start() :])} does not enclose one entity. "
            "Complete it or remove it.",
        )
    return text
