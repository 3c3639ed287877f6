"""Slash-tagged text, a sentence on each line: ``在/o 北京/ns``, or ``在/O 北/B-LOC 京/I-LOC``."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from bert_crf.core.spans import Example, Span
from bert_crf.corpus.formats.segmented import is_segmented, read_segmented
from bert_crf.corpus.parsing.input_file import InputFile, Line
from bert_crf.corpus.parsing.messages import shown
from bert_crf.corpus.parsing.tags import parse_tag, tagged_example
from bert_crf.corpus.parsing.words import join_tokens

MSRA_TYPES = {"nr": "PER", "ns": "LOC", "nt": "ORG"}
OUTSIDE = ("o", "O")

_TAG = re.compile(r"[^\W\d][\w.-]*|\?")
_FINAL_TAG = re.compile(r"/([^\s/]+)(?!\S)")
_TAG_BEFORE_WORD = re.compile("/[a-z]{1,3}[\u4e00-\u9fff，。]")


def looks_slashed(head: Sequence[Line]) -> bool:
    if all(len(_TAG_BEFORE_WORD.findall(line)) > len(line.split()) for _, line in head):
        return False  # with no spaces, nothing says where a tag ends
    items = [item.rpartition("/") for _, line in head for item in line.split()]
    tags = [tag.partition("]")[0] for word, _, tag in items if word and "//" not in word]
    return sum(_TAG.fullmatch(tag) is not None for tag in tags) > 0.7 * len(items)


def read_slashed(source: InputFile) -> Iterator[Example]:
    if is_segmented(Counter(tag for _, line in source.head for tag in _FINAL_TAG.findall(line))):
        yield from read_segmented(source)
        return
    # What a tag means depends on which others the file uses, so they are collected first.
    used: set[str] = set()
    for number, line in source.lines():
        for tag in set(_FINAL_TAG.findall(line)) - used:
            if not _TAG.fullmatch(tag):
                raise source.error(
                    number, f"{shown(tag)} is not a tag. Write each chunk as 北京/ns, unbracketed."
                )
            used.add(tag)
    has_roles = any(tag[:2].upper() in ("B-", "B_", "I-", "I_") for tag in used) or all(
        map(parse_tag, used)
    )
    types = MSRA_TYPES if used <= {*MSRA_TYPES, *OUTSIDE} else {}
    for number, line in source.lines():
        if not (items := line.split()):
            continue
        words, _, tags = zip(*[item.rpartition("/") for item in items], strict=True)
        if not (all(words) and all(tags)):
            item = next(i for i, w, t in zip(items, words, tags, strict=True) if not (w and t))
            raise source.error(number, f"{shown(item)} needs a text and a tag, as in 北京/ns.")
        if has_roles:
            yield tagged_example(words, tags, source, [number])
            continue
        text, starts = join_tokens(words)
        spans = [
            Span(starts[i], starts[i] + len(words[i]), types.get(tag, tag))
            for i, tag in enumerate(tags)
            if tag not in OUTSIDE
        ]
        yield Example(text, tuple(spans), source.name, number)
