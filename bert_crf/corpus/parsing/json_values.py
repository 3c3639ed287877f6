"""The records of a JSON or JSON lines file, each with the line that it starts on."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from bert_crf.corpus.options import Format
from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.input_file import InputFile, Line, is_fence
from bert_crf.corpus.parsing.messages import shown

_OPENING = re.compile(r"""\s*(\{\s*(["'}]|$)|\[\s*([{\["\]]|$))""")
_ARRAY_OF_RECORDS = re.compile(r'\s*\[(?!\s*")')
_GAP = re.compile(r"[\s,\ufeff]*")
_DECODER = json.JSONDecoder()


def looks_like_json(head: Sequence[Line]) -> bool:
    return _OPENING.match(head[0][1]) is not None


def json_records(source: InputFile) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, value in _values(source):
        is_record = isinstance(value, dict) and source.options.text_column in value
        for record in [value] if is_record else _unwrapped(value):
            match record:
                case dict():
                    yield number, record
                case [str(text), dict(labels)]:  # spaCy's training pairs
                    yield number, {**labels, "text": text}
                case _:
                    raise source.error(
                        number, f'expected a record such as {{"text": …}}, not {shown(record)}.'
                    )


def _unwrapped(value: Any) -> list[Any]:
    """The records inside ``{"version": 1, "data": [...]}``, or else the value itself."""
    match value:
        case {"classes": list(), "annotations": list(pairs)}:  # spaCy's pairs, with their types
            return [pair for pair in pairs if pair is not None]
    if not isinstance(value, dict) or names.matching(value, names.LABELS + names.CHAT):
        return [value]
    if isinstance(names.value_of(value, names.TEXT), str | dict) or _is_record_of_tokens(value):
        return [value]
    groups = [inner for inner in value.values() if isinstance(inner, dict)]
    lists = [item for group in (value, *groups) for item in group.values() if _is_objects(item)]
    with_text = [items for items in lists if names.matching(items[0], names.TEXT)]
    for found in (with_text, lists):
        if len(found) == 1:
            return found[0]
    return [value]


def _is_record_of_tokens(value: dict[str, Any]) -> bool:
    tokens = names.value_of(value, names.TEXT)
    return isinstance(tokens, list) and bool(tokens) and isinstance(tokens[0], str)


def _is_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _values(source: InputFile) -> Iterator[tuple[int, Any]]:
    # With the format given, nothing has read the head, so even a pipe can be followed live.
    lines = source.stream() if source.options.format else iter(source.lines())
    lines = ((number, "\n" if is_fence(line) else line) for number, line in lines)
    number, first = next(((n, line) for n, line in lines if line.strip()), (1, ""))
    is_document = _ARRAY_OF_RECORDS.match(first) or first.rstrip().endswith(("{", "[", ","))
    if is_document and source.options.format != Format.JSONL:
        yield from _parse(source, number, first + "".join(line for _, line in lines))
    else:
        for line_number, line in chain([(number, first)], lines):
            yield from _parse(source, line_number, line.rstrip())


def _parse(source: InputFile, number: int, text: str) -> Iterator[tuple[int, Any]]:
    """Decode an array's items one by one, since only that tells the line of each."""
    array = _ARRAY_OF_RECORDS.match(text)
    position, counted = array.end() if array else 0, 0
    while (position := _skip_gap(text, position)) < len(text):
        number += text.count("\n", counted, position)
        counted = position
        if array and text[position] == "]":
            array = _ARRAY_OF_RECORDS.match(text, position + 1)
            position = array.end() if array else position + 1
            continue
        try:
            value, position = _DECODER.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise source.error(
                number + text.count("\n", position, error.pos),
                f"invalid JSON at column {error.colno}: {error.msg.removesuffix(' at')}.",
            ) from None
        except (RecursionError, ValueError):
            raise source.error(number, "the JSON nests too deeply or has a huge number.") from None
        yield number, value
    if array:
        raise source.error(number, "the JSON array is never closed. Is the file cut short?")


def _skip_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position
