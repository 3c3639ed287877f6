"""Lists and objects inside a string: a cell that pandas saved, or a language model's answer."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

_FENCED = re.compile(r"```[A-Za-z]*(.*?)```", re.DOTALL)
_OPENING = re.compile(r"[\[{]")
_PIECE = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|,\s*dtype=[^)]*|[\w.+-]+|\S""")
_NUMPY_CALL = re.compile(r"array|np\.\w+|,\s*dtype=.*")


def decoded(value: Any) -> Any:
    """The list or object that a string spells, in JSON or Python. Anything else is unchanged."""
    if not isinstance(value, str):
        return value
    text = value.strip()
    if text.startswith("```"):
        return answer_in(value)
    if not text.startswith(("[", "{")):
        return value
    with suppress(ValueError, RecursionError):
        return json.loads(text, object_pairs_hook=_merged)
    with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return ast.literal_eval(_as_python(text))
    return value


def answer_in(reply: str) -> Any:
    """The JSON in a reply, without its reasoning, code fence or remarks; or else the reply."""
    text = reply.rpartition("</think>")[2]
    fenced = _FENCED.findall(text)
    if len(fenced) == 1:
        text = fenced[0]
    opening = _OPENING.search(text)
    if opening is None:
        return reply
    text = text[opening.start() : max(text.rfind("]"), text.rfind("}")) + 1]
    for spelling in (text, f"[{text}]"):  # the second, for an object on each line
        value = decoded(spelling)
        if text and not isinstance(value, str):
            return value
    return reply


def _merged(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A language model may repeat a type as a key, where JSON would keep only the last."""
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
    """Undo NumPy's way of printing. Python would read its ``['a' 'b']`` as ``['ab']``."""
    pieces = ["("]
    for piece in _PIECE.findall(text):
        if _NUMPY_CALL.fullmatch(piece):
            continue
        follows_item = pieces[-1] not in "([{,:"
        if follows_item and piece not in ")]},:":
            pieces.append(",")
        pieces.append(piece)
    return "".join(pieces[1:])
