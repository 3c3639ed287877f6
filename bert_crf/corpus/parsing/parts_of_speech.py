"""The part-of-speech tags of the People's Daily corpus, which jieba and other segmenters share."""

import re

# A word class and up to three letters that refine it, as in v, vn, nrfg and Ng.
_TAG = re.compile(r"[a-z][a-z0-9]{0,3}|[A-Z]g")
_NAME_TYPES = {"nr": "PER", "ns": "LOC", "nt": "ORG"}


def is_part_of_speech(tag: str) -> bool:
    return _TAG.fullmatch(tag) is not None and tag not in ("per", "loc", "org", "gpe", "name")


def name_type(tag: str) -> str | None:
    """PER, LOC or ORG for the tag of a name, and None for any other word's."""
    return _NAME_TYPES.get(tag[:2]) if is_part_of_speech(tag) else None
