"""A sentence on each line, with its entities marked inside it."""

from collections.abc import Iterator, Sequence

from bert_crf.core.spans import Example
from bert_crf.corpus.parsing.input_file import InputFile, Line, is_blank
from bert_crf.corpus.parsing.markup import Style, find_style, unmark


def looks_inline(head: Sequence[Line]) -> bool:
    return _style_of(head) is not None


def read_inline(file: InputFile) -> Iterator[Example]:
    style = _style_of(file.head) or _style_of_first_mark(file)
    for number, line in file.lines():
        if not is_blank(line):
            text, spans = unmark(line.strip(), style, file, number)
            yield Example(text, tuple(spans), file.name, number)


def _style_of(head: Sequence[Line]) -> Style | None:
    return find_style([line for _, line in head])


def _style_of_first_mark(file: InputFile) -> Style:
    """For a file whose first lines have too few marks to show their style."""
    for _, line in file.lines():
        style = find_style([line])
        if style:
            return style
    raise file.error(1, "found no marked entity, such as <LOC>北京</LOC>.")
