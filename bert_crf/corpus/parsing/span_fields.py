"""Reads one span that is given as an object: finds its offsets, its type and its quote."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.mentions import Mention
from bert_crf.corpus.parsing.names import Fields
from bert_crf.corpus.parsing.offsets import Claim
from bert_crf.corpus.parsing.span_values import checked_claim, not_a_span, offset_pair

# Some tools put the type under these names, and others the span's text.
_TYPE_OR_QUOTE = ("entity", "name", "entity_name")


def usual_claim(fields: Fields) -> Claim | None:
    """A short cut for what most files hold: whole offsets and a type, under known names."""
    keys = _usual_keys(tuple(fields))
    if keys is None:
        return None
    start, end, label, quote = map(fields.get, keys)
    if isinstance(start, int) and isinstance(end, int) and isinstance(label, str):
        return checked_claim(fields, start, end, label, quote)
    return None


@lru_cache(maxsize=1024)
def _usual_keys(keys: tuple[str, ...]) -> tuple[str, str, str, str] | None:
    """Returns the keys of the start, the end, the type and the quote. Only the last may be ""."""
    starts = names.matching(keys, names.START)
    ends = names.matching(keys, names.END)
    types = names.matching(keys, names.TYPE)
    quotes = names.matching(keys, names.QUOTE) or [""]
    if starts and ends and types:
        return starts[0], ends[0], types[0], quotes[0]
    return None


def is_one_span(fields: Fields, text: str, is_nested: bool) -> bool:
    """Whether the object is a span, and not one whose keys are types, such as ``name``."""
    if isinstance(names.value_of(fields, names.START), int):
        return True
    if not is_nested:  # as all of a record's labels, it must be just a type and a quote
        if len(fields) != 2 or not isinstance(names.value_of(fields, names.TYPE), str):
            return False
        return _quote(fields, text, _type_key(fields, text)) is not None
    if names.matching(fields, names.TYPE + names.START + names.START_AND_END):
        return True
    has_string = any(isinstance(value, str) for value in fields.values())
    has_pair = any(offset_pair(value) for value in fields.values() if not isinstance(value, str))
    return has_string and (has_pair or bool(names.matching(fields, names.QUOTE)))


def from_fields(fields: Fields, text: str, outer_type: str | None) -> Iterator[Claim | Mention]:
    """Yields a claim for each type and pair of offsets, or mentions if there are no offsets."""
    type_key = None
    if outer_type is None or names.matching(fields, names.TYPE):
        type_key = _type_key(fields, text)
    written_type = fields[type_key] if type_key else outer_type
    labels = written_type if isinstance(written_type, list) and written_type else [written_type]

    quote = _quote(fields, text, type_key)
    pairs, counts_words = _offset_pairs(fields, quote)
    if pairs and quote and quote not in text and type_key == "entity":
        quote = None  # Rasa's value may be a synonym

    for label in labels:
        if pairs is None:
            yield from _mentions(fields, label, quote)
            continue
        for pair in pairs:
            start, end = offset_pair(pair) or pair
            own_quote = names.value_of(pair, names.QUOTE) if isinstance(pair, dict) else None
            claim = checked_claim(fields, start, end, label, own_quote or quote)
            yield claim._replace(counts_words=counts_words)


def _type_key(fields: Fields, text: str) -> str | None:
    """Returns the key so named, or else that of the one string that the text does not hold."""
    named = names.matching(fields, names.TYPE)
    if named:
        return named[0]
    strings = _strings_in(fields)
    foreign = [
        key for key, value in strings.items() if value not in text and not offset_pair(value)
    ]
    either_kind = names.matching(foreign, _TYPE_OR_QUOTE)
    can_be_placed_without = len(strings) > 1 or names.matching(fields, names.START)
    if either_kind and can_be_placed_without:
        return either_kind[0]
    quotes_and_ids = names.matching(foreign, names.QUOTE + names.ID)
    unnamed = [key for key in foreign if key not in quotes_and_ids and not fields[key].isdecimal()]
    return unnamed[0] if len(unnamed) == 1 else None


def _quote(fields: Fields, text: str, type_key: str | None) -> str | None:
    """Returns the string so named, or else the one string that could be a quote."""
    strings = {key: value for key, value in _strings_in(fields).items() if key != type_key}
    named = names.matching(strings, names.QUOTE)
    if named:
        return strings[named[0]]
    if names.matching(fields, names.START):  # a remark must not pass for a quote
        return None
    candidates = [value for value in strings.values() if value.strip() and not offset_pair(value)]
    candidates = [value for value in candidates if not value.isdecimal()] or candidates
    in_text = [value for value in candidates if value in text]
    if len(in_text) == 1:
        return in_text[0]
    if len(candidates) == 1 and len(fields) == 2:
        return candidates[0]
    return None


def _strings_in(fields: Fields) -> dict[str, str]:
    return {key: value for key, value in fields.items() if isinstance(value, str)}


def _offset_pairs(fields: Fields, quote: str | None) -> tuple[list[Any] | None, bool]:
    """Returns the pairs of offsets, or None if none is stated; and whether they count words."""
    start = names.value_of(fields, names.START)
    end = names.value_of(fields, names.END)
    if start is not None and end is not None:
        return [(start, end)], False
    match fields.get("index"):
        case [int(first), *_] as index:  # W2NER lists the position of every token
            end = first + len(index)
            if index != list(range(first, end)):
                raise not_a_span(fields)
            return [(first, end)], True
    pairs = _pairs_in_one_field(fields)
    if pairs is None:
        pairs = _pair_by_length(fields, quote)
    return pairs, False


def _pairs_in_one_field(fields: Fields) -> list[Any] | None:
    """Finds a field that holds a pair, such as ``[0, 2]``, or a list of pairs."""
    named = names.matching(fields, names.START_AND_END)
    for key in [*named, *fields]:
        value = fields[key]
        if offset_pair(value):
            return [value]
        is_list_of_pairs = isinstance(value, list) and all(offset_pair(pair) for pair in value)
        if is_list_of_pairs and (value or key in named):
            return value
    return None


def _pair_by_length(fields: Fields, quote: str | None) -> list[Any] | None:
    """Finds a start with a length or a quote, or two numbers as far apart as the quote is long."""
    start = names.value_of(fields, names.START)
    if start is None:
        start = names.value_of(fields, names.START_AND_END)
    length = names.value_of(fields, names.LENGTH) or len(quote or "")
    if isinstance(start, int) and isinstance(length, int) and length:
        return [(start, start + length)]
    numbers = [value for value in fields.values() if type(value) is int]
    expected_numbers = 3 if "id" in fields else 2
    if quote and len(numbers) == expected_numbers:
        for start in numbers:
            if start + len(quote) in numbers:
                return [(start, start + len(quote))]
    return None


def _mentions(fields: Fields, label: Any, quote: str | None) -> Iterator[Mention]:
    """Yields the quote, or a list's strings, as in ``{"type": "LOC", "names": ["北京"]}``."""
    lists = [value for value in fields.values() if isinstance(value, list) and value != [label]]
    strings: list[Any] = lists[0] if quote is None and len(lists) == 1 else [quote]
    if not isinstance(label, str) or not all(isinstance(string, str) for string in strings):
        raise not_a_span(fields)
    for string in strings:
        if string.strip():
            yield Mention(string.strip(), label)
