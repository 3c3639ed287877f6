"""Letter case and full-width forms, folded one character for one, so that offsets stay right."""

import re
from functools import cache

LATIN_LETTERS = "A-Za-zÀ-ÖØ-öø-ɏＡ-Ｚａ-ｚ"
DIGITS = "0-9０-９"
# The code point of each full-width character, and that of its usual form.
NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}
NARROW |= {ord("\u3000"): ord(" "), ord("￥"): ord("¥"), ord("￡"): ord("£")}
LAST_CASED = 0x1E943  # no later character has a case

_LISTED_SET = r"\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]"
_NAMED_SET = r"\\[Np]\{[^^}]+\}"  # a character by its name, or all that have a property
_SET = f"{_LISTED_SET}|{_NAMED_SET}"
# A part of a regular expression: a set, a character by its code, or one that may be escaped.
_PART = re.compile(rf"(?P<set>{_SET})|\\u(?P<code>[0-9A-Fa-f]{{4}})|\\?.")


def narrowed(text: str) -> str:
    """Returns the text without full-width forms: ``Ａ１（`` becomes ``A1(``."""
    return text.translate(NARROW)


def folded(text: str) -> str:
    """Returns the text narrowed, and in lower case."""
    return text.translate(_fold_table())


def narrowed_expression(expression: str) -> str:
    """Returns an expression that finds in narrowed text what this one finds in either form."""
    return _PART.sub(_narrowed_part, expression)


def _narrowed_part(part: re.Match[str]) -> str:
    if part["set"]:
        return _narrowed_set(part["set"])
    code_point = int(part["code"], 16) if part["code"] else ord(part[0][-1])
    return _literal(NARROW[code_point]) if code_point in NARROW else part[0]


def _narrowed_set(written: str) -> str:
    """Makes a set such as ``[０-９]`` also list the narrow form of each of its characters."""
    import regex

    is_negated = written.startswith("[^")
    compiled = regex.compile(written)

    def is_listed(code_point: int) -> bool:
        matches = compiled.match(chr(code_point)) is not None
        return not matches if is_negated else matches

    lacking = ""
    for wide, narrow in NARROW.items():
        if is_listed(wide) and not is_listed(narrow):
            lacking += _literal(narrow)
    if not lacking:
        return written
    if is_negated:
        return f"(?:(?![{lacking}]){written})"
    return f"(?:{written}|[{lacking}])"


def _literal(code_point: int) -> str:
    return f"\\u{code_point:04x}"


@cache
def _fold_table() -> dict[int, str]:
    table = {}
    for code_point in range(LAST_CASED + 1):
        character = chr(NARROW.get(code_point, code_point))
        lower = character.casefold()
        if len(lower) > 1:  # such as ß, whose folded form is ss
            lower = character.lower()[0]
        if lower != chr(code_point):
            table[code_point] = lower
    return table
