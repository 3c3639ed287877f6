"""Two files that match line by line: ``sentences.txt`` and ``tags.txt``."""

from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from bert_crf.core.spans import Example
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.tags import refuse_begins_only, split_tags, tagged_example
from bert_crf.corpus.parsing.words import split_text

# The part of the text file's name, and what replaces it in the tag file's name.
NAME_PAIRS = (
    ("sentences", "tags"),
    ("sentences", "labels"),
    ("words", "tags"),
    ("words", "labels"),
    ("text", "tags"),
    ("text", "labels"),
    ("source", "target"),
    ("seq.in", "seq.out"),
)


class Pair(NamedTuple):
    texts: Path
    tags: Path


def find_pair(path: Path) -> Pair | None:
    """Returns the text file and the tag file, given either of them."""
    for text_part, tag_part in NAME_PAIRS:
        if text_part in path.name or tag_part in path.name:
            texts = path.with_name(path.name.replace(tag_part, text_part))
            tags = path.with_name(path.name.replace(text_part, tag_part))
            if texts.is_file() and tags.is_file():
                return Pair(texts, tags)
    return None


def read_parallel(file: InputFile) -> Iterator[Example]:
    pair = find_pair(file.path)
    if pair is None:
        raise file.error(1, "found no matching file. Name the two sentences.txt and tags.txt.")
    text_file, tag_file = file.at(pair.texts), file.at(pair.tags)
    texts = (line.rstrip("\n") for _, line in text_file.lines())
    tag_lines = (line for _, line in tag_file.lines())
    for number, (text, tag_line) in enumerate(zip_longest(texts, tag_lines, fillvalue=""), 1):
        tags = split_tags(tag_line)
        if tags or text.strip():
            example = tagged_example(split_text(text, len(tags)), tags, tag_file, [number])
            yield Example(example.text, example.spans, text_file.name, number)
    refuse_begins_only(tag_file)
