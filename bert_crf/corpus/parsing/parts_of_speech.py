"""The part-of-speech tags of the People's Daily corpus, which jieba and other segmenters share."""

import re

# Longer tags are listed, because a word such as "city" is a type.
_TAG = re.compile(
    r"[a-z]{1,2}\d?|[A-Z]g|(n[rstnihbm]|r[zy])[a-z]{1,2}|eng|v(shi|you)|pb(a|ei)|w[ky][zy]"
    r"|u(de\d|zhe|le|guo|deng|yy|dh|ls|zhi|lian|suo)"
)
NAME_TYPES = {"nr": "PER", "ns": "LOC", "nt": "ORG"}


def is_part_of_speech(tag: str) -> bool:
    return _TAG.fullmatch(tag) is not None


def name_type(tag: str) -> str | None:
    """Returns PER, LOC or ORG for the tag of a name, and None for any other word's."""
    return NAME_TYPES.get(tag[:2]) if is_part_of_speech(tag) else None
