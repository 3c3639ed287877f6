"""Signs of labels in a layout that no reader takes, so that it never passes for plain text."""

import re
from collections.abc import Mapping
from typing import Any

from bert_crf.core.errors import Option
from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.source import Source, shown

_SIGN = re.compile(
    r"(\|\|\||\t|[\[(])\s*\d{1,9}[\s,;]{1,9}\d{1,9}[\s,;'\"]{1,9}[^\W\d]"  # offsets, then a type
    r"|(\|\|\||\t)[^\W\d]{1,30}[\s,;]{1,9}\d{1,9}[\s,;]{1,9}\d{1,9}\b(?![,.:]\d)"  # the other way
    r"|[\t,;|]\"?\[?\{\s*[\"']"  # an object after the text
    r"|(?<![A-Za-z0-9])[BI][-_][^\W\d]{2}"  # a tag
    r"|(?<![A-Za-z])(PER|LOC|ORG)(?![A-Za-z])"
)
SIGNED_SHARE = 0.3  # of the lines


def refuse_unread_labels(source: Source) -> None:
    """For a file that no format was recognised in."""
    signs = []
    for number, line in source.head:
        if match := _SIGN.search(line):
            signs.append((number, line[max(match.start() - 10, 0) :]))
    if len(signs) > SIGNED_SHARE * len(source.head):
        number, excerpt = signs[0]
        raise source.error(
            number,
            f"{shown(excerpt)} looks like labels, in a layout that is not recognised. Head a "
            'table\'s columns "text" and "entities", write JSON lines, or name the format with ',
            Option("format"),
            ".",
        )


def refuse_columns_of_types(
    record: Mapping[str, Any], text: str, source: Source, line: int
) -> None:
    """For a record with no field of labels. Its other fields may be types, or anything else."""
    for key in names.matching(record, names.COMMON_TYPES):
        words = re.findall(r"\w+", str(record[key] or ""))
        if words and words[0] in text:
            raise source.error(
                line,
                f"{shown(key)} looks like a type, but nothing says which other fields are. Gather "
                'them in one field called "entities", as in {"LOC": ["北京"], "PER": []}.',
            )
