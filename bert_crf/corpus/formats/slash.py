"""Slash-tagged text, a sentence on each line: ``在/o 北京/ns``, or ``在/O 北/B-LOC 京/I-LOC``."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from bert_crf.core.spans import Example
from bert_crf.corpus.formats.segmented import is_segmented, not_a_chunk, read_segmented
from bert_crf.corpus.parsing.input_file import InputFile, Line
from bert_crf.corpus.parsing.messages import shown
from bert_crf.corpus.parsing.parts_of_speech import NAME_TYPES
from bert_crf.corpus.parsing.tags import OUTSIDE, parse_tag, tagged_example
from bert_crf.corpus.parsing.words import join_with_spans

TAGGED_SHARE = 0.7  # of the chunks between spaces, for a file to count as slash-tagged

_TAG = re.compile(r"[^\W\d][\w.-]*|\?")
_FINAL_TAG = re.compile(r"/([^\s/]+)(?!\S)")
_TAG_BEFORE_WORD = re.compile("/[a-z]{1,3}[\u4e00-\u9fff，。]")


def looks_slashed(head: Sequence[Line]) -> bool:
    lines = [line for _, line in head]
    if all(len(_TAG_BEFORE_WORD.findall(line)) > len(line.split()) for line in lines):
        return False  # with no spaces, nothing says where a tag ends
    chunks = " ".join(lines).split()
    return sum(_is_tagged(chunk) for chunk in chunks) > TAGGED_SHARE * len(chunks)


def read_slashed(file: InputFile) -> Iterator[Example]:
    head_tags: Counter[str] = Counter()
    for _, line in file.head:
        head_tags.update(_FINAL_TAG.findall(line))
    return read_segmented(file) if is_segmented(head_tags) else _read_chunks(file)


def _is_tagged(chunk: str) -> bool:
    word, _, tag = chunk.rpartition("/")
    tag, _, _ = tag.partition("]")  # which closes a bracketed name
    is_url = "//" in word
    return bool(word) and not is_url and _TAG.fullmatch(tag) is not None


def _read_chunks(file: InputFile) -> Iterator[Example]:
    """Each chunk is a token with a tag such as B-LOC, or else a whole entity with its type."""
    used = _used_tags(file)  # what a tag means depends on which others the file uses
    has_prefixes = any(tag[:2].upper() in ("B-", "B_", "I-", "I_") for tag in used)
    are_tokens = has_prefixes or all(parse_tag(tag) for tag in used)
    is_msra = used <= {*NAME_TYPES, *OUTSIDE}
    renamed = NAME_TYPES if is_msra else {}
    for number, line in file.lines():
        words, tags = _words_and_tags(line, file, number)
        if not words:
            continue
        if are_tokens:
            yield tagged_example(words, tags, file, [number])
            continue
        token_spans = []
        for index, tag in enumerate(tags):
            if tag not in OUTSIDE:
                token_spans.append((index, index, renamed.get(tag, tag)))
        text, spans = join_with_spans(words, token_spans)
        yield Example(text, spans, file.name, number)


def _used_tags(file: InputFile) -> set[str]:
    used: set[str] = set()
    for number, line in file.lines():
        for tag in sorted(set(_FINAL_TAG.findall(line)) - used):
            if not _TAG.fullmatch(tag):
                raise file.error(
                    number, f"{shown(tag)} is not a tag. Write each chunk as 北京/ns, unbracketed."
                )
            used.add(tag)
    return used


def _words_and_tags(line: str, file: InputFile, number: int) -> tuple[list[str], list[str]]:
    words = []
    tags = []
    for chunk in line.split():
        word, _, tag = chunk.rpartition("/")
        if not word or not tag:
            raise file.error(number, not_a_chunk(chunk))
        words.append(word)
        tags.append(tag)
    return words, tags
