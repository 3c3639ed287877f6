"""A sentence on each line, with its entities marked inside it."""

from collections.abc import Iterator, Sequence

from bert_crf.core.spans import Example
from bert_crf.corpus.parsing.input_file import InputFile, Line, is_fence
from bert_crf.corpus.parsing.markup import Style, find_style, unmark


def looks_inline(head: Sequence[Line]) -> bool:
    return find_style([line for _, line in head]) is not None


def read_inline(source: InputFile) -> Iterator[Example]:
    style = find_style([line for _, line in source.head]) or _any_style(source)
    for number, line in source.lines():
        if not line.strip() or is_fence(line):
            continue
        try:
            text, spans = unmark(line.strip(), style)
        except ValueError as error:
            raise source.error(number, str(error)) from None
        yield Example(text, tuple(spans), source.name, number)


def _any_style(source: InputFile) -> Style:
    """That of the first mark, in a file whose first lines have few."""
    for _, line in source.lines():
        if style := find_style([line]):
            return style
    raise source.error(1, "found no marked entity, such as <LOC>北京</LOC>.")
