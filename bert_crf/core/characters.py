"""A shortcut for tokenizers that read each character by itself: ask once, then look it up."""

import json
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, models

from .arrays import Ints

EACH_CHARACTER = r"[\s\S]"
# The text of a pattern that matches exactly one character: a class in brackets, or white space.
ONE_CHARACTER = re.compile(r"\[[^\[\]]+\]|\\s")
CODE_POINTS = 0x110000
NO_TOKEN, SEVERAL_TOKENS, NOT_ASKED = -1, -2, -3


class CharacterTable:
    """The token id of each code point, filled in as characters are met."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._ids = np.full(CODE_POINTS, NOT_ASKED, np.int32)

    def look_up(self, code_points: NDArray[np.uint32]) -> Ints:
        """Each character's id, or ``NO_TOKEN`` or ``SEVERAL_TOKENS``."""
        is_new = self._ids[code_points] == NOT_ASKED
        for code_point in set(code_points[is_new].tolist()):
            self._ids[code_point] = self._ask_tokenizer(chr(code_point))
        return self._ids[code_points].astype(np.int64)

    def _ask_tokenizer(self, character: str) -> int:
        ids = self._tokenizer.encode(character, add_special_tokens=False).ids
        if not ids:
            return NO_TOKEN
        return ids[0] if len(ids) == 1 else SEVERAL_TOKENS


def reads_characters_alone(tokenizer: Tokenizer) -> bool:
    """Whether no character's token can depend on its neighbours."""
    if not isinstance(tokenizer.model, models.WordLevel):
        return False
    settings = json.loads(tokenizer.to_str())
    if settings["added_tokens"]:
        return False
    pre_tokenizer = settings["pre_tokenizer"] or {}
    if pre_tokenizer.get("pattern") != {"Regex": EACH_CHARACTER}:
        return False
    normalizer = settings["normalizer"]
    if not normalizer:
        return True
    steps = normalizer.get("normalizers", [normalizer])  # a sequence of steps, or only one
    return all(_changes_characters_alone(step) for step in steps)


def _changes_characters_alone(step: dict[str, Any]) -> bool:
    if step["type"] == "Lowercase":
        return True
    replaced = step.get("pattern", {}).get("Regex", "")
    return ONE_CHARACTER.fullmatch(replaced) is not None
