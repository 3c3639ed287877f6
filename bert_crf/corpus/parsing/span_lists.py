"""Reads one span that is given as a list, such as ``[0, 2, "LOC"]`` or ``["北京", "LOC"]``."""

from collections.abc import Sequence
from typing import Any

from bert_crf.corpus.parsing.mentions import Mention
from bert_crf.corpus.parsing.offsets import Claim
from bert_crf.corpus.parsing.span_values import checked_claim, not_a_span, offset_pair


def is_one_span_list(values: Sequence[Any], outer_type: str | None) -> bool:
    """Whether the values are the parts of one span, and not each a span of its own."""
    if not values or any(isinstance(value, dict) for value in values):
        return False
    if outer_type is not None:  # under a type, a list of strings is so many mentions
        return any(isinstance(value, int) for value in values)
    return not all(isinstance(value, list | tuple) for value in values)


def from_list(values: Sequence[Any], text: str, outer_type: str | None) -> Claim | Mention:
    match values:
        case [int(start), int(end), label] if outer_type is None:
            return checked_claim(values, start, end, label)
        case [str(first), str(second)] if first.strip() and not offset_pair(first):
            return _mention(first, second, text)

    start, end, words = _offsets_and_words(values)
    if outer_type is not None and len(words) == 1 and str(words[0]) in text:
        words = [outer_type, *words]
    match words:
        case [label]:
            return checked_claim(values, start, end, label)
        case [label, quote]:
            if str(quote) not in text and str(label) in text:  # the quote came before the type
                label, quote = quote, label
            return checked_claim(values, start, end, label, quote)
    raise not_a_span(values)


def _mention(first: str, second: str, text: str) -> Mention:
    """The string comes before its type, unless the text holds only the second of the two."""
    if first not in text and second in text and second.strip():
        return Mention(second.strip(), first)
    return Mention(first.strip(), second)


def _offsets_and_words(values: Sequence[Any]) -> tuple[Any, Any, list[Any]]:
    """Returns the start, the end, and the values that may be the type and the quote."""
    strings = [value for value in values if isinstance(value, str)]
    match values:
        case [_, str(label), int(start), int(end), str(quote)]:  # led by an id, as in brat
            return start, end, [label, quote]
        case [[start, end], *_] | [str(), [start, end], *_]:
            return start, end, strings
        case [str(), int(start), int(end), *_] | [str(), str(), int(start), int(end)]:
            return start, end, strings
        case [start, end, *rest]:
            return start, end, rest
    raise not_a_span(values)
