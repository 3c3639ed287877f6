"""Encodes a value as one line of JSON that is safe to print, and that any reader takes."""

import json
import re

_ENCODER = json.JSONEncoder(ensure_ascii=False, default=str)
# JSON allows these raw, but terminals obey them and some readers split lines at them.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029]")
# Python writes these, but JSON lacks them.
_NON_NUMBERS = {"Infinity": "1e999", "NaN": "null"}
# Strings are matched too, so that the same words inside one are passed over.
_STRING_OR_NON_NUMBER = re.compile(r'"(?:[^"\\]|\\.)*"|Infinity|NaN')


def as_json(value: object) -> str:
    text = _ENCODER.encode(value)
    if "Infinity" in text or "NaN" in text:
        text = _STRING_OR_NON_NUMBER.sub(_in_json_terms, text)
    return _UNSAFE.sub(_escaped, text)


def _in_json_terms(match: re.Match[str]) -> str:
    return _NON_NUMBERS.get(match[0], match[0])


def _escaped(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"
