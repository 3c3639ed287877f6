"""The many ways in which JSON spells a span."""

from collections.abc import Iterator
from typing import Any

from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.offsets import Claim
from bert_crf.corpus.parsing.source import shown


def read_claims(labels: list[Any] | dict[str, Any]) -> Iterator[Claim]:
    """A ValueError shows the first item that is no span."""
    if isinstance(labels, dict) and isinstance(names.value_of(labels, names.START), list):
        # A dataset stores a list of spans as a list for each field.
        columns = {key: cells for key, cells in labels.items() if isinstance(cells, list)}
        if len(set(map(len, columns.values()))) > 1:
            raise _not_a_span(labels)
        labels = [
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        ]
    if isinstance(labels, dict):
        yield from _grouped_by_type(labels)
        return
    for item in labels:
        match item:
            case dict():
                yield from _from_fields(item)
            case [str(label), int(start), int(end), *rest] if len(rest) < 2:
                yield _claim(item, start, end, label, *rest)
            case [_, str(label), int(start), int(end), str(quote)]:  # led by an id, as in brat
                yield _claim(item, start, end, label, quote)
            case [start, end, label, *rest] if len(rest) < 2:
                yield _claim(item, start, end, label, *rest)
            case _:
                raise _not_a_span(item)


def _grouped_by_type(labels: dict[str, Any]) -> Iterator[Claim]:
    """CLUENER's ``{type: {text: [[start, end]]}}``, with or without the texts."""
    for label, group in labels.items():
        for quote, pairs in group.items() if isinstance(group, dict) else [(None, group)]:
            for pair in pairs if isinstance(pairs, list) else [pairs]:
                match pair:
                    case [start, end]:
                        yield _claim(pair, start, end, label, quote)
                    case _:
                        raise _not_a_span({label: group})


def _from_fields(item: dict[str, Any]) -> Iterator[Claim]:
    start, end = names.value_of(item, names.START), names.value_of(item, names.END)
    if start is None:
        match names.value_of(item, names.START_AND_END), item.get("index"):
            case [start, end], _:
                pass
            case _, [int(first), *_] as index if index == list(range(first, first + len(index))):
                start, end = first, first + len(index)  # W2NER lists every position
    types, quote = names.value_of(item, names.TYPE), names.value_of(item, names.QUOTE)
    for label in types if isinstance(types, list) and types else [types]:
        yield _claim(item, start, end, label, quote)


def _claim(item: object, start: object, end: object, label: object, quote: object = None) -> Claim:
    offsets = [str(offset).removesuffix(".0") for offset in (start, end)]
    if not isinstance(label, str) or not all(o.removeprefix("-").isdecimal() for o in offsets):
        raise _not_a_span(item)
    return Claim(int(offsets[0]), int(offsets[1]), label, quote if isinstance(quote, str) else None)


def _not_a_span(item: object) -> ValueError:
    return ValueError(
        f"{shown(item)} is not a span. Give two offsets and the name of a type, as in "
        '{"start": 0, "end": 2, "label": "LOC"} or [0, 2, "LOC"].'
    )
