"""Joins a file's tokens into text, and splits text into them.

Chinese takes no spaces between words, and English does.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise

from bert_crf.core.spans import Span

PADDLE_SEPARATOR = "\x02"  # PaddleNLP puts it between tokens

# Han, kana, and their full-width punctuation, letters and digits.
_UNSPACED = re.compile(
    "[\u2e80-\u9fff\uf900-\ufaff\ufe30-\ufe4f\uff00-\uffef\U00020000-\U0003ffff]"
)
_LATIN_PAIR = re.compile("[0-9A-Za-zÀ-ÖØ-öø-ɏ]{2}")

TokenSpan = tuple[int, int, str]  # the index of its first token, that of its last, and its type


def join_tokens(tokens: Sequence[str]) -> str:
    """Returns the text that the tokens spell."""
    text, _ = _text_and_starts(tokens)
    return text


def join_with_spans(
    tokens: Sequence[str], token_spans: Iterable[TokenSpan]
) -> tuple[str, tuple[Span, ...]]:
    """Returns the text that the tokens spell, and the spans counted in its characters."""
    text, starts = _text_and_starts(tokens)
    spans = []
    for first, last, label in token_spans:
        end = starts[last] + len(tokens[last])
        spans.append(Span(starts[first], end, label))
    return text, tuple(spans)


def _text_and_starts(tokens: Sequence[str]) -> tuple[str, Sequence[int]]:
    text = "".join(tokens)
    are_characters = len(text) == len(tokens) and all(tokens)
    if are_characters:
        return text, range(len(text))
    is_chinese = _UNSPACED.search(text) is not None
    if not is_chinese or _LATIN_PAIR.search(text):
        tokens = _with_spaces(tokens, is_chinese)
        text = "".join(tokens)
    return text, list(accumulate(map(len, tokens), initial=0))


def _with_spaces(tokens: Sequence[str], is_chinese: bool) -> list[str]:
    """Returns the tokens, with a space after each that would run into the next."""
    spaced = []
    for left, right in pairwise([*tokens, ""]):
        last, first = left[-1:], right[:1]
        if is_chinese:
            are_words = len(left + right) > 2  # as "New" "York" are, and "I" "B" "M" are not
            needs_space = are_words and _LATIN_PAIR.match(last + first) is not None
        else:
            needs_space = bool(last.strip() and first.strip())
        spaced.append(f"{left} " if needs_space else left)
    return spaced


def is_inside_word(text: str, cut: int) -> bool:
    """Whether a cut at this offset parts two Latin letters or digits."""
    return cut > 0 and _LATIN_PAIR.match(text, cut - 1) is not None


def split_text(text: str, tag_count: int) -> Sequence[str]:
    """Returns the text's words or its characters, whichever are as many as its tags."""
    if PADDLE_SEPARATOR in text:
        return text.strip().split(PADDLE_SEPARATOR)
    words = text.split()
    readings: list[Sequence[str]] = [words, text, text.strip()]
    has_space_after_each = not text[1::2].strip()
    if has_space_after_each:
        readings.append(text[::2])  # unlike ``words``, this keeps a token that is a space
    for tokens in readings:
        if len(tokens) == tag_count:
            return tokens
    return words if len(words) > 1 else text
