"""Checks the values that a file gives for a span: its offsets and its type."""

import re
from typing import Any

from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.messages import shown
from bert_crf.corpus.parsing.offsets import Claim

TOO_MANY_DIGITS = 99

_PAIR = re.compile(r"\s*(\d{1,9})\s*[;,:]\s*(\d{1,9})\s*")


def offset_pair(value: Any) -> tuple[Any, Any] | None:
    """Returns the start and end in ``[0, 2]``, ``"0;2"`` or ``{"begin": 0, "end": 2}``."""
    match value:
        case [int(start), int(end)]:
            return start, end
        case str():
            pair = _PAIR.fullmatch(value)
            return (pair[1], pair[2]) if pair else None
        case dict() if names.matching(value, names.START) and names.matching(value, names.END):
            return names.value_of(value, names.START), names.value_of(value, names.END)
    return None


def checked_claim(
    whole: object, start: object, end: object, label: object, quote: object = None
) -> Claim:
    """Makes a claim of parts of ``whole``, which a ValueError shows if they are no span."""
    if type(start) is not int or type(end) is not int:  # isinstance would let True pass
        start, end = _as_offset(start, whole), _as_offset(end, whole)
    if isinstance(label, int):
        raise ValueError(f"the type {shown(label)} is a number. Replace it with the type's name.")
    if not isinstance(label, str):
        raise not_a_span(whole)
    if label.startswith("I-"):
        raise ValueError(f"{shown(label)} tags a token. Give whole entities, or a list of tags.")
    return Claim(start, end, label, quote if isinstance(quote, str) else None)


def not_a_span(value: object) -> ValueError:
    return ValueError(
        f"{shown(value)} is not a span. Give the name of a type with two offsets or a string, "
        'as in {"start": 0, "end": 2, "label": "LOC"} or {"text": "北京", "label": "LOC"}.'
    )


def _as_offset(value: object, whole: object) -> int:
    """A table holds 2 as ``"2"``, and pandas may write ``2.0``."""
    digits = str(value).removesuffix(".0")
    if not digits.removeprefix("-").isdecimal() or len(digits) >= TOO_MANY_DIGITS:
        raise not_a_span(whole)
    return int(digits)
