"""One entity as an object: which of its fields are the offsets, the type and the quote."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.mentions import Mention
from bert_crf.corpus.parsing.messages import shown
from bert_crf.corpus.parsing.offsets import Claim

_PAIR = re.compile(r"\s*(\d{1,9})\s*[;,:]\s*(\d{1,9})\s*")
# Some tools put the type under these names, and others the entity's text.
_TYPE_OR_QUOTE = ("entity", "name", "entity_name")

Item = Mapping[str, Any]


def usual_claim(item: Item) -> Claim | None:
    """A short cut for what most files hold: whole offsets and a type, under known names."""
    keys = _usual_keys(tuple(item))
    if keys is None:
        return None
    start, end, label, quote = map(item.get, keys)
    if isinstance(start, int) and isinstance(end, int) and isinstance(label, str):
        return claim(item, start, end, label, quote)
    return None


@lru_cache(maxsize=1024)
def _usual_keys(keys: tuple[str, ...]) -> list[str] | None:
    found = [names.matching(keys, role) for role in (names.START, names.END, names.TYPE)]
    if not all(found):
        return None
    return [matches[0] for matches in (*found, names.matching(keys, names.QUOTE) or [""])]


def is_one_entity(item: Item, text: str, is_listed: bool) -> bool:
    """Rather than an object whose keys are types, one of which may be called ``name``."""
    if isinstance(names.value_of(item, names.START), int):
        return True
    if not is_listed:
        has_type = isinstance(names.value_of(item, names.TYPE), str)
        return len(item) == 2 and has_type and _quote(item, text, _type_key(item, text)) is not None
    if names.matching(item, names.TYPE + names.START + names.START_AND_END):
        return True
    has_string = any(isinstance(value, str) for value in item.values())
    has_pair = any(offset_pair(value) for value in item.values() if not isinstance(value, str))
    return has_string and (has_pair or bool(names.matching(item, names.QUOTE)))


def from_fields(item: Item, text: str, label: str | None) -> Iterator[Claim | Mention]:
    """``label`` is the type that the item stands under, if any."""
    type_key = _type_key(item, text) if label is None or names.matching(item, names.TYPE) else None
    types = item[type_key] if type_key else label
    quote = _quote(item, text, type_key)
    pairs, counts_words = _offsets(item, quote)
    if quote and quote not in text and type_key == "entity":
        quote = None if pairs else quote  # Rasa's value may be a synonym
    for name in types if isinstance(types, list) and types else [types]:
        if pairs is None:
            yield from _mentions(item, name, quote)
        for pair in pairs or ():
            start, end = offset_pair(pair) or pair
            own_quote = names.value_of(pair, names.QUOTE) if isinstance(pair, dict) else None
            found = claim(item, start, end, name, own_quote or quote)
            yield found._replace(counts_words=counts_words)


def _type_key(item: Item, text: str) -> str | None:
    """By its name, or else the one string that the text does not hold."""
    for key in names.matching(item, names.TYPE):
        return key
    strings = [key for key, value in item.items() if isinstance(value, str)]
    foreign = [key for key in strings if item[key] not in text and not offset_pair(item[key])]
    if len(strings) > 1 or names.matching(item, names.START):
        for key in names.matching(foreign, _TYPE_OR_QUOTE):
            return key
    unnamed = [key for key in foreign if not names.matching([key], names.QUOTE + names.ID)]
    unnamed = [key for key in unnamed if not item[key].isdecimal()]
    return unnamed[0] if len(unnamed) == 1 else None


def _quote(item: Item, text: str, type_key: str | None) -> str | None:
    for key in names.matching(item, names.QUOTE):
        if key != type_key and isinstance(item[key], str):
            return item[key]
    if names.matching(item, names.START):  # a remark must not pass for a quote
        return None
    strings = [v for key, v in item.items() if key != type_key and isinstance(v, str) and v.strip()]
    strings = [string for string in strings if not offset_pair(string)]
    strings = [string for string in strings if not string.isdecimal()] or strings
    in_text = [string for string in strings if string in text]
    for found in (in_text, strings if len(item) == 2 else []):
        if len(found) == 1:
            return found[0]
    return None


def _offsets(item: Item, quote: str | None) -> tuple[list[Any] | None, bool]:
    """The item's pairs of offsets, or None if it states none; and whether they count words."""
    start, end = names.value_of(item, names.START), names.value_of(item, names.END)
    if start is not None and end is not None:
        return [(start, end)], False
    match item.get("index"):
        case [int(first), *rest] as index:  # W2NER lists the position of every token
            if index != list(range(first, first + len(rest) + 1)):
                raise not_a_span(item)
            return [(first, first + len(index))], True
    for key in [*names.matching(item, names.START_AND_END), *item]:
        value = item[key]
        if offset_pair(value):
            return [value], False
        is_named = bool(names.matching([key], names.START_AND_END))
        if isinstance(value, list) and all(map(offset_pair, value)) and (value or is_named):
            return value, False
    start = names.value_of(item, names.START_AND_END) if start is None else start
    length = names.value_of(item, names.LENGTH) or len(quote or "")
    if isinstance(start, int) and isinstance(length, int) and length:
        return [(start, start + length)], False
    numbers = [value for value in item.values() if type(value) is int]
    for first in numbers if quote else ():
        if first + len(quote or "") in numbers and len(numbers) - ("id" in item) == 2:
            return [(first, first + len(quote or ""))], False
    return None, False


def offset_pair(value: Any) -> tuple[Any, Any] | None:
    """The start and end in ``[0, 2]``, ``"0;2"`` or ``{"begin": 0, "end": 2}``."""
    match value:
        case [int(start), int(end)]:
            return start, end
        case str() if match := _PAIR.fullmatch(value):
            return match[1], match[2]
        case dict() if names.matching(value, names.START) and names.matching(value, names.END):
            return names.value_of(value, names.START), names.value_of(value, names.END)
    return None


def _mentions(item: Item, label: Any, quote: str | None) -> Iterator[Mention]:
    """The item's string, or its list of them, as in ``{"type": "LOC", "names": ["北京"]}``."""
    lists = [value for value in item.values() if isinstance(value, list) and value != [label]]
    strings: list[Any] = lists[0] if quote is None and len(lists) == 1 else [quote]
    if not isinstance(label, str) or not all(isinstance(string, str) for string in strings):
        raise not_a_span(item)
    yield from (Mention(string.strip(), label) for string in strings if string.strip())


def claim(item: object, start: object, end: object, label: object, quote: object = None) -> Claim:
    if type(start) is not int or type(end) is not int:
        offsets = [str(offset).removesuffix(".0") for offset in (start, end)]
        if not all(offset.removeprefix("-").isdecimal() and len(offset) < 99 for offset in offsets):
            raise not_a_span(item)
        start, end = map(int, offsets)
    if isinstance(label, int):
        raise ValueError(f"the type {shown(label)} is a number. Replace it with the type's name.")
    if not isinstance(label, str):
        raise not_a_span(item)
    if label.startswith("I-"):
        raise ValueError(f"{shown(label)} tags a token. Give whole entities, or a list of tags.")
    return Claim(start, end, label, quote if isinstance(quote, str) else None)


def not_a_span(item: object) -> ValueError:
    return ValueError(
        f"{shown(item)} is not a span. Give the name of a type with two offsets or a string, as in "
        '{"start": 0, "end": 2, "label": "LOC"} or {"text": "北京", "label": "LOC"}.'
    )
