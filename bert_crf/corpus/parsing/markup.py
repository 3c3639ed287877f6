"""Entities marked inside their text, as in ``去<LOC>北京</LOC>``."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from bert_crf.core.spans import Span
from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.messages import shown

_HTML = "a|b|i|u|s|p|em|strong|span|div|font|li|td|th|h[1-6]|sub|sup|code|pre|title|doc|text"
_NAME = r"[^\W\d][\w.-]{0,50}"
_LABEL = f"(?P<label>{_NAME})"
# Ordinary text has brackets too, so the types that stand in them are in capitals.
_CAPITALS = r"(?P<label>[A-Z][A-Z_.-]{1,30})"
_TEXT = "(?P<text>.{1,500}?)"
_UNBRACKETED = r"(?P<text>[^\[\]]{1,500}?)"


class Style(NamedTuple):
    entity: re.Pattern[str]
    remains: re.Pattern[str]  # of an entity that is never opened or never closed


def _style(entity: str, remains: str) -> Style:
    return Style(re.compile(entity), re.compile(remains))


STYLES = (
    _style(
        rf"""<(?P<element>\w+) (?i:type|label)=["']{_LABEL}["']>{_TEXT}</(?P=element)>""",
        r"<\w+ (?i:type|label)=|</\w+>",
    ),
    _style(rf"<(?!(?:{_HTML})>){_LABEL}>{_TEXT}</(?P=label)>", f"</?{_NAME}>"),
    _style(rf"<START:{_LABEL}> ?{_TEXT} ?<END>", "<START|<END>"),  # OpenNLP
    _style(rf"\{{\{{{_LABEL}:{_TEXT}\}}\}}", rf"\{{\{{{_NAME}:"),  # Boson
    _style(rf"\[[@$]{_UNBRACKETED}#{_LABEL}\*\]", r"\[[@$]|\*\]"),  # YEDDA
    _style(rf"\[{_UNBRACKETED}\]\((?P<label>[^\W\d][\w-]{{0,50}})\)", r"\]\(\w+\)"),  # Rasa
    _style(rf"\[{_UNBRACKETED}[|/#]{_CAPITALS}\]", r"[|/#][A-Z]+\]"),
    _style(rf"\[{_CAPITALS}[ :：]{_UNBRACKETED}\]", r"\[[A-Z]{2,30}[ :：]"),
)
MARKED_SHARE = 0.1  # of the texts; fewer are more likely an accident, unless a type is common


def find_style(texts: Sequence[str]) -> Style | None:
    """The style that marks most of these texts, if any marks enough."""
    counts = {style: sum(bool(style.entity.search(text)) for text in texts) for style in STYLES}
    best = max(STYLES, key=counts.__getitem__)
    types = {match["label"] for text in texts for match in best.entity.finditer(text)}
    is_enough = counts[best] > MARKED_SHARE * len(texts) or names.matching(
        types, names.COMMON_TYPES
    )
    return best if is_enough else None


def unmark(marked: str, style: Style) -> tuple[str, list[Span]]:
    """The plain text and its spans, which may nest. A ValueError shows a broken mark."""
    text, spans, position = "", [], 0
    for match in style.entity.finditer(marked):
        text += _plain(marked[position : match.start()], style)
        inner_text, inner_spans = unmark(match["text"], style)
        start = len(text)
        spans.append(Span(start, start + len(inner_text), match["label"]))
        spans += [Span(start + span.start, start + span.end, span.label) for span in inner_spans]
        text += inner_text
        position = match.end()
    return text + _plain(marked[position:], style), spans


def _plain(text: str, style: Style) -> str:
    if match := style.remains.search(text):
        raise ValueError(
            f"the mark at {shown(text[match.start() :])} does not enclose one entity. "
            "Complete it or remove it."
        )
    return text
