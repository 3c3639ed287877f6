"""Decodes the values of a JSON or JSON lines file, each with the line that it starts on."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from bert_crf.corpus.options import Format
from bert_crf.corpus.parsing.input_file import InputFile, Line, is_blank, is_fence
from bert_crf.corpus.parsing.literals import object_from_pairs

_OPENING = re.compile(r"""\s*(\{\s*(["'}]|$)|\[\s*([{\["\]]|$))""")
# An array that starts with a string is itself one record: a text and its labels.
_ARRAY_OF_RECORDS = re.compile(r'\s*\[(?!\s*")')
_GAP = re.compile(r"[\s,\ufeff]*")
_DECODER = json.JSONDecoder(object_pairs_hook=object_from_pairs)


def looks_like_json(head: Sequence[Line]) -> bool:
    _, first_line = head[0]
    return _OPENING.match(first_line) is not None


def json_values(file: InputFile) -> Iterator[tuple[int, Any]]:
    """Yields each value and its line. An array of records gives its items one by one."""
    # With the format given, nothing has read the head, so even a pipe can be followed live.
    lines = file.stream() if file.options.format else iter(file.lines())
    may_be_document = file.options.format != Format.JSONL
    for number, line in lines:
        if is_blank(line):
            continue
        if may_be_document and _opens_document(line):
            rest = ["\n" if is_fence(later) else later for _, later in lines]
            yield from _values_in(line + "".join(rest), file, number)
            return
        may_be_document = False  # only the first line can open one
        yield from _values_in(line.rstrip(), file, number)


def _opens_document(line: str) -> bool:
    """Whether the line starts JSON that may run over several lines."""
    return bool(_ARRAY_OF_RECORDS.match(line)) or line.rstrip().endswith(("{", "[", ","))


def _values_in(text: str, file: InputFile, line: int) -> Iterator[tuple[int, Any]]:
    """Decodes an array's items one by one, since only that tells the line of each."""
    position, is_in_array = _enter_array(text, 0)
    lines_counted_to = 0
    while True:
        position = _skip_gap(text, position)
        if position == len(text):
            break
        line += text.count("\n", lines_counted_to, position)
        lines_counted_to = position
        if is_in_array and text[position] == "]":  # another may follow, as in joined files
            position, is_in_array = _enter_array(text, position + 1)
        else:
            value, position = _decode(text, position, file, line)
            yield line, value
    if is_in_array:
        raise file.error(line, "the JSON array is never closed. Is the file cut short?")


def _decode(text: str, position: int, file: InputFile, line: int) -> tuple[Any, int]:
    """Returns the value that starts at this position and line, and the position after it."""
    try:
        return _DECODER.raw_decode(text, position)
    except json.JSONDecodeError as error:
        raise file.error(
            line + text.count("\n", position, error.pos),
            f"invalid JSON at column {error.colno}: {error.msg.removesuffix(' at')}.",
        ) from None
    except (RecursionError, ValueError):
        raise file.error(line, "the JSON nests too deeply or has a huge number.") from None


def _enter_array(text: str, position: int) -> tuple[int, bool]:
    """Returns the position after the bracket of an array of records, and whether one opens here."""
    opening = _ARRAY_OF_RECORDS.match(text, position)
    if opening is None:
        return position, False
    return opening.end(), True


def _skip_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position
