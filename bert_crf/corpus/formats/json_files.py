"""JSON and JSON lines: finds the records among a file's values."""

from collections.abc import Iterator
from typing import Any

from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.json_values import json_values
from bert_crf.corpus.parsing.messages import shown


def json_records(file: InputFile) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yields each record with its line."""
    for line, value in json_values(file):
        for record in _records_in(value, file.options.text_column):
            match record:
                case dict():
                    yield line, record
                case [str(text), dict(labels)]:  # spaCy's training pairs
                    yield line, {**labels, "text": text}
                case _:
                    raise file.error(
                        line, f'expected a record such as {{"text": …}}, not {shown(record)}.'
                    )


def _records_in(value: Any, text_column: str | None) -> list[Any]:
    """Returns the records inside ``{"version": 1, "data": [...]}``, or else the value alone."""
    if not isinstance(value, dict) or text_column in value:
        return [value]
    match value:
        case {"classes": list(), "annotations": list(pairs)}:  # spaCy's pairs, with their types
            return [pair for pair in pairs if pair is not None]
    if _is_record(value):
        return [value]
    lists = _lists_of_objects(value)
    lists_with_text = [objects for objects in lists if names.matching(objects[0], names.TEXT)]
    if len(lists_with_text) == 1:
        return lists_with_text[0]
    if len(lists) == 1:
        return lists[0]
    return [value]


def _is_record(value: dict[str, Any]) -> bool:
    """Whether the object has labels, a chat, a text, tokens or a task's data of its own."""
    if names.matching(value, names.LABELS + names.CHAT):
        return True
    text = names.value_of(value, names.TEXT)
    if isinstance(text, list) and text:
        return isinstance(text[0], str)
    return isinstance(text, str | dict)


def _lists_of_objects(wrapper: dict[str, Any]) -> list[list[Any]]:
    """Returns those among the wrapper's values, and those one level deeper."""
    candidates = list(wrapper.values())
    for value in wrapper.values():
        if isinstance(value, dict):
            candidates += value.values()
    return [value for value in candidates if _is_list_of_objects(value)]


def _is_list_of_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)
