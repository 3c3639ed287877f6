"""Finds a record's spans by their shape, in any nesting of lists and objects.

A span with offsets becomes a ``Claim``, and one that is only a string a ``Mention``.
"""

import re
from collections.abc import Iterator
from typing import Any

from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.mentions import Mention
from bert_crf.corpus.parsing.offsets import Claim
from bert_crf.corpus.parsing.span_fields import from_fields, is_one_span, usual_claim
from bert_crf.corpus.parsing.span_lists import from_list, is_one_span_list
from bert_crf.corpus.parsing.span_values import checked_claim, not_a_span, offset_pair

# What a language model writes for a type that the text has none of.
NOTHING = ("", "无", "没有", "未提及", "none", "null", "n/a")
DEEPEST = 8
BETWEEN_STRINGS = re.compile("[,，、;；|]")

Found = Iterator[Claim | Mention]


def read_claims(labels: Any, text: str, outer_type: str | None = None, depth: int = 0) -> Found:
    """Yields all that ``labels`` holds. A ValueError shows a part that is no span.

    ``outer_type`` is the key that they stand under, as LOC is in ``{"LOC": [[0, 2]]}``.
    """
    if depth > DEEPEST:
        raise not_a_span(labels)
    if isinstance(labels, dict):
        usual = usual_claim(labels)
        if usual:
            yield usual
        elif _is_grouped_by_quote(labels):
            yield from _from_groups(labels)
        else:
            yield from _from_object(labels, text, outer_type, depth)
        return
    pair = offset_pair(labels) if outer_type is not None else None
    if pair:
        yield checked_claim(labels, *pair, outer_type)
    elif isinstance(labels, list | tuple):
        if depth > 0 and is_one_span_list(labels, outer_type):
            yield from_list(labels, text, outer_type)
        else:
            for part in labels:
                yield from read_claims(part, text, outer_type, depth + 1)
    elif outer_type is None:
        raise not_a_span(labels)
    elif isinstance(labels, str):
        yield from _from_string(labels, text, outer_type)
    elif labels is not None:
        raise not_a_span({outer_type: labels})


def _from_object(value: dict[str, Any], text: str, outer_type: str | None, depth: int) -> Found:
    wrapper_key = _wrapper_key(value)
    if _is_columns(value):
        yield from _from_columns(value, text, outer_type)
    elif wrapper_key:
        yield from read_claims(value[wrapper_key], text, outer_type, depth)
    elif is_one_span(value, text, is_nested=depth > 0):
        yield from from_fields(value, text, outer_type)
    elif _maps_strings_to_types(value, text):
        for string, label in value.items():
            yield Mention(str(string).strip(), label)  # in a Python literal, it may be a number
    else:
        for label, group in value.items():
            yield from read_claims(group, text, str(label), depth + 1)


def _is_grouped_by_quote(value: dict[str, Any]) -> bool:
    """Whether this is CLUENER's ``{"LOC": {"北京": [[0, 1]]}}``."""
    for label, group in value.items():
        if label in names.SPANS or not isinstance(group, dict):
            return False
        for pairs in group.values():
            if not isinstance(pairs, list):
                return False
            for pair in pairs:
                if not isinstance(pair, list) or len(pair) != 2:
                    return False
    return True


def _from_groups(value: dict[str, Any]) -> Iterator[Claim]:
    for label, group in value.items():
        for quote, pairs in group.items():
            for start, end in pairs:
                yield checked_claim(group, start, end, label, quote)


def _is_columns(value: dict[str, Any]) -> bool:
    """Whether this is a list for each field, which is how a dataset stores a list of spans."""
    if isinstance(names.value_of(value, names.START), list):
        return True
    types = names.value_of(value, names.TYPE)
    quotes = names.value_of(value, names.QUOTE)
    return isinstance(types, list) and isinstance(quotes, list)


def _from_columns(value: dict[str, Any], text: str, outer_type: str | None) -> Found:
    columns = {key: cells for key, cells in value.items() if isinstance(cells, list)}
    lengths = {len(cells) for cells in columns.values()}
    if len(lengths) > 1:
        raise not_a_span(value)
    for row in zip(*columns.values(), strict=True):
        fields = dict(zip(columns, row, strict=True))
        yield from from_fields(fields, text, outer_type)


def _wrapper_key(value: dict[str, Any]) -> str | None:
    """Returns the key of the spans in an object such as ``{"entities": [...], "reason": ""}``."""
    nested = [key for key, inner in value.items() if isinstance(inner, list | dict)]
    if len(nested) != 1 or not names.matching(nested, names.SPANS):
        return None
    is_typed_group = isinstance(names.value_of(value, names.TYPE), str)
    return None if is_typed_group else nested[0]


def _maps_strings_to_types(value: dict[str, Any], text: str) -> bool:
    """Tells ``{"北京": "LOC"}`` from ``{"LOC": "北京"}``, by which side the text holds."""
    if not all(isinstance(inner, str) and str(key).strip() for key, inner in value.items()):
        return False
    keys_in_text = sum(str(key) in text for key in value)
    values_in_text = sum(inner in text for inner in value.values())
    return keys_in_text > values_in_text


def _from_string(value: str, text: str, label: str) -> Iterator[Mention]:
    """Yields the string, or each of several in one, as in ``"北京、上海"``."""
    value = value.strip()
    if value.casefold() in NOTHING:
        return
    parts = [part.strip() for part in BETWEEN_STRINGS.split(value) if part.strip()]
    is_several = value not in text and any(part in text for part in parts)
    strings = parts if is_several else [value]
    for string in strings:
        yield Mention(string, label)
