"""Column files: a token and its tag on each line, and a blank line after each sentence."""

from collections.abc import Iterator
from functools import lru_cache

from bert_crf.core.errors import UserError
from bert_crf.core.spans import MAX_TEXT_LENGTH, Example
from bert_crf.corpus.parsing.column_finding import find_column_format
from bert_crf.corpus.parsing.column_format import ColumnFormat
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.tags import tagged_example


def read_columns(source: InputFile) -> Iterator[Example]:
    layout = (
        find_column_format(source.head)
        or find_column_format(source.head, is_faulty=True)
        or ColumnFormat()
    )
    if layout.has_other_tags and not layout.rival_tags:
        source.note(source.head[0][0], "files with several tag columns, of which the last is read")
    if layout.header_line and source.head[0][0] < layout.header_line:
        source.note(source.head[0][0], "titles above a header, skipped")
    for sentence in _sentences(source, layout):
        lines, tokens, tags = zip(*sentence, strict=True)
        yield tagged_example(tokens, tags, source, lines)


def _sentences(source: InputFile, layout: ColumnFormat) -> Iterator[list[tuple[int, str, str]]]:
    parse = lru_cache(maxsize=1 << 15)(layout.parse)  # few lines are new: most repeat a character
    sentence: list[tuple[int, str, str]] = []
    current_id = ""
    for number, line in source.lines():
        if number <= layout.header_line:
            continue
        try:
            row = parse(line)
        except UserError as error:
            if line.startswith("#") and line.strip() != "#" and not sentence:
                source.note(number, "comment lines, skipped")
                continue
            raise source.error(number, *error.parts) from None
        if sentence and (row is None or row.sentence_id not in ("", current_id)):
            yield sentence
            sentence = []
        if row is not None:
            sentence.append((number, row.token, row.tag))
            current_id = row.sentence_id or current_id
            if len(sentence) > MAX_TEXT_LENGTH:
                raise source.error(number, "the sentence is too long. End each with a blank line.")
    if sentence:
        yield sentence
