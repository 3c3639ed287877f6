"""A shortcut for tokenizers that read each character by itself: ask once, then look it up."""

import json
import re

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, models

from .arrays import Ints

EACH_CHARACTER = r"[\s\S]"
ONE_CHARACTER = re.compile(r"\[[^\[\]]+\]|\\s")  # a pattern that matches exactly one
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
            ids = self._tokenizer.encode(chr(code_point), add_special_tokens=False).ids
            if len(ids) == 1:
                self._ids[code_point] = ids[0]
            else:
                self._ids[code_point] = SEVERAL_TOKENS if ids else NO_TOKEN
        return self._ids[code_points].astype(np.int64)


def reads_characters_alone(tokenizer: Tokenizer) -> bool:
    """Whether no character's token can depend on its neighbours."""
    if not isinstance(tokenizer.model, models.WordLevel):
        return False
    settings = json.loads(tokenizer.to_str())
    splitting = settings["pre_tokenizer"] or {}
    if splitting.get("pattern") != {"Regex": EACH_CHARACTER} or settings["added_tokens"]:
        return False
    normalizer = settings["normalizer"] or {"normalizers": []}
    for step in normalizer.get("normalizers", [normalizer]):
        pattern = step.get("pattern", {}).get("Regex", "")
        if step["type"] != "Lowercase" and not ONE_CHARACTER.fullmatch(pattern):
            return False
    return True
