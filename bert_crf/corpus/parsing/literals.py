"""Decodes lists and objects inside a string: a cell that pandas saved, or a model's answer."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

_FENCED = re.compile(r"```[A-Za-z]*(.*?)```", re.DOTALL)
_OPENING = re.compile(r"[\[{]")
# A piece of Python: a string in either quotes, NumPy's dtype, a word or a number, or one sign.
_PIECE = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|,\s*dtype=[^)]*|[\w.+-]+|\S""")
_NUMPY_CALL = re.compile(r"array|np\.\w+|,\s*dtype=.*")
_BEFORE_A_VALUE = set("([{,:")
_AFTER_A_VALUE = set(")]},:")


def decoded(value: Any) -> Any:
    """Returns the list or object that a string spells in JSON or Python, or else the value."""
    if not isinstance(value, str):
        return value
    text = value.strip()
    if text.startswith("```"):
        return answer_in(value)
    if not text.startswith(("[", "{")):
        return value
    with suppress(ValueError, RecursionError):
        return json.loads(text, object_pairs_hook=object_from_pairs)
    with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return ast.literal_eval(_as_python(text))
    return value


def answer_in(reply: str) -> Any:
    """Returns the JSON in a reply, less its reasoning, code fence or remarks; or else the reply."""
    _, _, text = reply.rpartition("</think>")
    fenced = _FENCED.findall(text)
    if len(fenced) == 1:
        text = fenced[0]
    opening = _OPENING.search(text)
    last_closing = max(text.rfind("]"), text.rfind("}"))
    if opening is None or last_closing < opening.start():
        return reply
    bracketed = text[opening.start() : last_closing + 1]
    for spelling in (bracketed, f"[{bracketed}]"):  # the second, for an object on each line
        value = decoded(spelling)
        if not isinstance(value, str):
            return value
    return reply


def object_from_pairs(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Makes a JSON object in which a repeated key has a list of all its values.

    A language model may repeat a type as a key, where JSON would keep only the last.
    """
    last_values = dict(pairs)
    if len(last_values) == len(pairs) or all(last_values[key] == value for key, value in pairs):
        return last_values  # which loses nothing
    merged: dict[str, Any] = {}
    for key, value in pairs:
        if key in merged:
            merged[key] = _as_list(merged[key]) + _as_list(value)
        else:
            merged[key] = value
    return merged


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _as_python(text: str) -> str:
    """Undoes NumPy's way of printing. Python would read its ``['a' 'b']`` as ``['ab']``."""
    pieces: list[str] = []
    for piece in _PIECE.findall(text):
        if _NUMPY_CALL.fullmatch(piece):
            continue
        follows_a_value = pieces and pieces[-1] not in _BEFORE_A_VALUE
        if follows_a_value and piece not in _AFTER_A_VALUE:
            pieces.append(",")
        pieces.append(piece)
    return "".join(pieces)
