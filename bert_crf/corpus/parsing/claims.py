"""Spans and strings, found by their shape in any nesting of lists and objects."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.mentions import Mention
from bert_crf.corpus.parsing.offsets import Claim
from bert_crf.corpus.parsing.span_fields import (
    claim,
    from_fields,
    is_one_entity,
    not_a_span,
    offset_pair,
    usual_claim,
)

# What a language model writes for a type that the text has none of.
NOTHING = ("", "无", "没有", "未提及", "none", "null", "n/a")
DEEPEST = 8

_BETWEEN_STRINGS = re.compile("[,，、;；|]")

Found = Iterator[Claim | Mention]


def read_claims(labels: Any, text: str, label: str | None = None, depth: int = 0) -> Found:
    """``label`` is the type that ``labels`` stand under. A ValueError shows what is no span."""
    if depth > DEEPEST:
        raise not_a_span(labels)
    if isinstance(labels, dict) and (usual := usual_claim(labels)):
        yield usual
    elif isinstance(labels, dict) and _is_grouped_by_quote(labels):
        for name, group in labels.items():
            for quote, pairs in group.items():
                for start, end in pairs:
                    yield claim(group, start, end, name, quote)
    elif isinstance(labels, dict):
        yield from _from_object(labels, text, label, depth)
    elif label is not None and (pair := offset_pair(labels)):
        yield claim(labels, *pair, label)
    elif isinstance(labels, list | tuple):
        if depth and _is_one_row(labels, label):
            yield _from_row(labels, text, label)
        else:
            for item in labels:
                yield from read_claims(item, text, label, depth + 1)
    elif label is not None and isinstance(labels, str):
        yield from _strings(labels, text, label)
    elif label is None or labels is not None:
        raise not_a_span(labels if label is None else {label: labels})


def _from_object(value: dict[str, Any], text: str, label: str | None, depth: int) -> Found:
    if _is_columns(value):
        columns = {key: cells for key, cells in value.items() if isinstance(cells, list)}
        if len(set(map(len, columns.values()))) > 1:
            raise not_a_span(value)
        for row in zip(*columns.values(), strict=True):
            yield from from_fields(dict(zip(columns, row, strict=True)), text, label)
    elif wrapper := _wrapper(value):
        yield from read_claims(value[wrapper], text, label, depth)
    elif is_one_entity(value, text, is_listed=depth > 0):
        yield from from_fields(value, text, label)
    elif _maps_strings_to_types(value, text):
        yield from (Mention(string.strip(), name) for string, name in value.items())
    else:
        for name, group in value.items():
            yield from read_claims(group, text, str(name), depth + 1)


def _is_columns(value: dict[str, Any]) -> bool:
    """A dataset stores a list of entities as a list for each field."""
    if isinstance(names.value_of(value, names.START), list):
        return True
    types, quotes = names.value_of(value, names.TYPE), names.value_of(value, names.QUOTE)
    return isinstance(types, list) and isinstance(quotes, list)


def _wrapper(value: dict[str, Any]) -> str | None:
    """The key in ``{"entities": [...], "reason": "..."}``."""
    filled = [key for key, item in value.items() if isinstance(item, list | dict)]
    if len(filled) == 1 and names.matching(filled, names.SPANS):
        is_typed_group = isinstance(names.value_of(value, names.TYPE), str)
        return None if is_typed_group else filled[0]
    return None


def _is_grouped_by_quote(value: dict[str, Any]) -> bool:
    """CLUENER's ``{"LOC": {"北京": [[0, 1]]}}``."""
    for name, group in value.items():
        if name in names.SPANS or not isinstance(group, dict):
            return False
        for pairs in group.values():
            if not isinstance(pairs, list) or not all(map(_is_list_of_two, pairs)):
                return False
    return True


def _is_list_of_two(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 2


def _maps_strings_to_types(value: dict[str, Any], text: str) -> bool:
    """``{"北京": "LOC"}`` and not ``{"LOC": "北京"}``, by which side the text holds."""
    if not all(isinstance(item, str) and str(key).strip() for key, item in value.items()):
        return False
    keys_in_text = sum(str(key) in text for key in value)
    return keys_in_text > sum(item in text for item in value.values())


def _is_one_row(items: Sequence[Any], label: str | None) -> bool:
    """``[0, 2, "LOC"]`` or ``["北京", "LOC"]``, and not a list of entities."""
    if not items or any(isinstance(item, dict) for item in items):
        return False
    if label is not None:
        return any(isinstance(item, int) for item in items)
    return not all(isinstance(item, list | tuple) for item in items)


def _from_row(row: Sequence[Any], text: str, label: str | None) -> Claim | Mention:
    match row:
        case [int(start), int(end), name] if label is None:
            return claim(row, start, end, name)
        case [str(first), str(second)] if not offset_pair(first) and first.strip():
            is_swapped = first not in text and second in text and second.strip()
            return Mention(second.strip(), first) if is_swapped else Mention(first.strip(), second)
        case [_, str(name), int(start), int(end), str(quote)]:  # led by an id, as in brat
            words = [name, quote]
        case [[start, end], *_] | [str(), [start, end], *_]:
            words = [item for item in row if isinstance(item, str)]
        case [str(), int(start), int(end), *_] | [str(), str(), int(start), int(end)]:
            words = [item for item in row if isinstance(item, str)]
        case [start, end, *words] if words:
            pass
        case _:
            raise not_a_span(row)
    if label is not None and len(words) == 1 and str(words[0]) in text:
        words = [label, *words]
    if not 0 < len(words) <= 2:
        raise not_a_span(row)
    is_in_order = isinstance(start, int) and text.startswith(str(words[-1]), max(start, 0))
    if not is_in_order and str(words[-1]) not in text and str(words[0]) in text:
        words.reverse()  # the quote came before the type
    return claim(row, start, end, *words)


def _strings(value: str, text: str, label: str) -> Iterator[Mention]:
    """One string, or several in one, as in ``"北京、上海"``."""
    value = value.strip()
    if value.casefold() in NOTHING:
        return
    parts = [part.strip() for part in _BETWEEN_STRINGS.split(value) if part.strip()]
    is_list = value not in text and any(part in text for part in parts)
    for string in parts if is_list else [value]:
        yield Mention(string, label)
