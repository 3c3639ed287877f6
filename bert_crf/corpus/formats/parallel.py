"""Two files that match line by line: ``sentences.txt`` and ``tags.txt``."""

from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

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


def find_pair(path: Path) -> tuple[Path, Path] | None:
    """The text file and the tag file, given either of them."""
    for text, tags in NAME_PAIRS:
        if text in path.name or tags in path.name:
            pair = path.name.replace(tags, text), path.name.replace(text, tags)
            if all(path.with_name(name).is_file() for name in pair):
                return path.with_name(pair[0]), path.with_name(pair[1])
    return None


def read_parallel(source: InputFile) -> Iterator[Example]:
    pair = find_pair(source.path)
    if pair is None:
        raise source.error(1, "found no matching file. Name the two sentences.txt and tags.txt.")
    texts, tag_lines = map(source.at, pair)
    both = zip_longest(texts.lines(), tag_lines.lines(), fillvalue=(0, ""))
    for number, ((_, text), (_, tag_line)) in enumerate(both, 1):
        if (tags := split_tags(tag_line)) or text.strip():
            tokens = split_text(text.rstrip("\n"), len(tags))
            example = tagged_example(tokens, tags, tag_lines, [number])
            yield Example(example.text, example.spans, texts.name, number)
    refuse_begins_only(tag_lines)
