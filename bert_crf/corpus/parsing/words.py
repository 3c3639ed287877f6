"""Tokens to text and back. Chinese takes no spaces between words, and English does."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise

# Han, kana, and their full-width punctuation, letters and digits.
_UNSPACED = re.compile(
    "[\u2e80-\u9fff\uf900-\ufaff\ufe30-\ufe4f\uff00-\uffef\U00020000-\U0003ffff]"
)
_LATIN_PAIR = re.compile("[0-9A-Za-zÀ-ÖØ-öø-ɏ]{2}")


def join_tokens(tokens: Sequence[str]) -> tuple[str, Sequence[int]]:
    """The text that the tokens spell, and where each starts in it."""
    text = "".join(tokens)
    if len(text) == len(tokens) and all(tokens):
        return text, range(len(text))
    is_chinese = _UNSPACED.search(text) is not None
    if not is_chinese or _LATIN_PAIR.search(text):
        tokens = [
            f"{left} " if _needs_space(left, right, is_chinese) else left
            for left, right in pairwise([*tokens, ""])
        ]
        text = "".join(tokens)
    return text, list(accumulate(map(len, tokens), initial=0))


def _needs_space(left: str, right: str, is_chinese: bool) -> bool:
    if is_chinese:  # "New" "York" are words, but "I" "B" "M" are characters
        return len(left + right) > 2 and _LATIN_PAIR.match(left[-1:] + right[:1]) is not None
    return bool(left[-1:].strip() and right[:1].strip())


def is_inside_word(text: str, cut: int) -> bool:
    """Whether a cut at this offset parts two Latin letters or digits."""
    return cut > 0 and _LATIN_PAIR.match(text, cut - 1) is not None


def split_text(text: str, count: int) -> Sequence[str]:
    """The tokens of a text that has ``count`` tags: its characters, or its separated words."""
    if "\x02" in text:  # PaddleNLP's separator
        return text.strip().split("\x02")
    words = text.split()
    spaced_characters = "" if text[1::2].strip() else text[::2]  # one may itself be a space
    for tokens in (words, text, text.strip(), spaced_characters):
        if len(tokens) == count:
            return tokens
    return words if len(words) > 1 else text
