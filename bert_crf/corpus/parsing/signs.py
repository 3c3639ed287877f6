"""Looks for signs of labels that no reader takes, so that they never pass for plain text."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from bert_crf.core.errors import Option
from bert_crf.core.spans import Example
from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.claims import BETWEEN_STRINGS
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.messages import listed, shown
from bert_crf.corpus.parsing.tags import SAMPLE_CHARACTERS

_OFFSETS = r"\d{1,9}[\s,;]{1,9}\d{1,9}"
_TYPE = "(?:{})".format("|".join(names.COMMON_TYPES))
_SIGNS = (
    rf"(?:\|\|\||\t|[\[(])['\"\s]{{0,9}}{_OFFSETS}[\s,;'\"]{{1,9}}[^\W\d]",  # offsets, then a type
    rf"(?:\|\|\||\t)[^\W\d]{{1,30}}[\s,;]{{1,9}}{_OFFSETS}\b(?![,.:]\d)",  # a type, then offsets
    r"\S[\t,;|]\"?\[?\{\s*\"",  # an object after the text
    r"(?<!\w)[BI][-_][^\W\d]{2}",  # a tag
    rf"(?:[^\w\u3000-\u303f\uff0c]|_){_TYPE}(?![A-Za-z])|(?<!\w){_TYPE}[:： ]",  # a common type
    r"</(?![a-z]{1,6}\d?>)\w{1,30}>",  # the end of an element that is not HTML
)
_SIGN = re.compile("|".join(_SIGNS))
SIGNED_SHARE = 0.3  # of the lines or records
EXCERPT_LEAD = 10  # characters before a sign, in a message
LONGEST_ENTITY = 20  # for a field's value to be taken for one


def refuse_unread_lines(file: InputFile) -> None:
    """Raises if a file of no known format seems to hold labels."""
    signs = []
    for number, line in file.head:
        sign = _SIGN.search(line)
        if sign:
            excerpt_start = max(sign.start() - EXCERPT_LEAD, 0)
            signs.append((number, line[excerpt_start:]))
    if len(signs) > SIGNED_SHARE * len(file.head):
        number, excerpt = signs[0]
        raise file.error(
            number,
            f"{shown(excerpt)} looks like labels, in a layout that is not recognised. Head a "
            'table\'s columns "text" and "entities", write JSON lines, or name the format with ',
            Option("format"),
            ".",
        )


def refuse_unread_fields(head: Sequence[Example], file: InputFile) -> None:
    """Raises if the first records of a file with no known field of labels seem to hold some."""
    signed: Counter[str] = Counter()
    quoting: Counter[str] = Counter()
    for example in head:
        for key, value in example.fields.items():
            if value and not names.OTHER_ANNOTATION.match(str(key)):
                signed[key] += _has_sign(value, example.text)
                quoting[key] += _quotes_text(value, example.text)
    enough = SIGNED_SHARE * len(head)
    suspects = [key for key, count in signed.items() if count > enough]
    # A field that quotes the text may be named for a type. One alone may be keywords.
    types = [key for key, count in quoting.items() if count > enough]
    if len(types) > 1 or names.matching(types, names.COMMON_TYPES):
        suspects += types
    if suspects:
        raise file.error(
            head[0].line,
            f"there seem to be labels in {listed(suspects)}, in a shape that is not "
            'recognised. Give one field called "entities", as in {"LOC": ["北京"], "PER": []}.',
        )


def _has_sign(value: Any, text: str) -> bool:
    is_numbers = isinstance(value, list) and all(type(part) is int for part in value)
    if is_numbers and len(value) == len(text) and 0 in value:  # tags, by their numbers
        return True
    return _SIGN.search(str(value)[:SAMPLE_CHARACTERS]) is not None or value in names.COMMON_TYPES


def _quotes_text(value: Any, text: str) -> bool:
    """Whether the value is, or starts with, a short piece of the text."""
    first = value[0] if isinstance(value, list) else value
    if not isinstance(first, str):
        return False
    is_whole_text = "".join(map(str, value)) == text  # or its tokens
    if is_whole_text:
        return False
    word = BETWEEN_STRINGS.split(first)[0].strip(" []'\"")
    return 1 < len(word) <= LONGEST_ENTITY and not word.isdecimal() and word in text
