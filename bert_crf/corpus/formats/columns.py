"""Column files: a token and its tag on each line, and a blank line after each sentence."""

from collections.abc import Iterator
from functools import lru_cache

from bert_crf.core.errors import UserError
from bert_crf.core.spans import MAX_TEXT_LENGTH, Example
from bert_crf.corpus.notes import COMMENTS, TITLES
from bert_crf.corpus.parsing.column_finding import find_column_format
from bert_crf.corpus.parsing.column_format import ColumnFormat
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.tags import tagged_example

CACHED_LINES = 2**15  # few lines are new: most repeat a character and its tag

Sentence = list[tuple[int, str, str]]  # the line, the token and the tag of each of its tokens


def read_columns(file: InputFile) -> Iterator[Example]:
    column_format = (
        find_column_format(file.head)
        or find_column_format(file.head, is_faulty=True)
        or ColumnFormat()
    )
    if column_format.has_other_tags and not column_format.rival_columns:
        kind = "files with several tag columns, of which the last is read"
        file.note(file.first_line_number, kind)
    if column_format.header_line and file.first_line_number < column_format.header_line:
        file.note(file.first_line_number, TITLES)
    for sentence in _sentences(file, column_format):
        lines, tokens, tags = zip(*sentence, strict=True)
        yield tagged_example(tokens, tags, file, lines)


def _sentences(file: InputFile, column_format: ColumnFormat) -> Iterator[Sentence]:
    """A sentence ends at a blank line, or where the sentence id changes."""
    parse = lru_cache(maxsize=CACHED_LINES)(column_format.parse)
    sentence: Sentence = []
    current_id = ""
    for number, line in file.lines():
        if number <= column_format.header_line:
            continue
        try:
            tagged = parse(line)
        except UserError as error:
            is_comment = line.startswith("#") and line.strip() != "#" and not sentence
            if not is_comment:
                raise file.error(number, *error.parts) from None
            file.note(number, COMMENTS)
            continue
        ends_sentence = tagged is None or tagged.sentence_id not in ("", current_id)
        if ends_sentence and sentence:
            yield sentence
            sentence = []
        if tagged is not None:
            sentence.append((number, tagged.token, tagged.tag))
            current_id = tagged.sentence_id or current_id
            if len(sentence) > MAX_TEXT_LENGTH:
                raise file.error(number, "the sentence is too long. End each with a blank line.")
    if sentence:
        yield sentence
