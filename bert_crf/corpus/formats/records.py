"""Reads a whole file of records, whether they came from JSON, a table or a dataset."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from bert_crf.corpus.formats import answers, label_studio, reshaping
from bert_crf.corpus.formats.record_parser import HEAD_RECORDS, ParsedRecord, RecordParser
from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.names import Fields, NumberedRecord
from bert_crf.corpus.parsing.text_fields import find_text


def parse_records(records: Iterable[NumberedRecord], file: InputFile) -> Iterator[ParsedRecord]:
    """Learns the file's shape from its first records, then parses them all."""
    rest = iter(records)
    first_records = list(islice(rest, HEAD_RECORDS))
    records = chain(first_records, rest)

    head = [(line, record) for line, record in first_records if _has_text(record, file)]
    style = reshaping.style_of_texts(head, file)
    if reshaping.has_a_row_for_each_entity(head):
        records = reshaping.grouped_by_text(records, file)
    parser = RecordParser(file)
    for line, record in head:
        _, text = find_text(record, file, line)
        parser.label_fields.learn(record, text)

    for line, record in records:
        if label_studio.is_task(record):
            yield parser.parse_task(record, line)
        elif style and not parser.label_fields.learnt:
            yield parser.parse(reshaping.with_marks_read(record, style, file, line), line)
        else:
            yield parser.parse(answers.with_answer_read(record, file, line), line)
    parser.refuse_doubts()


def _has_text(record: Fields, file: InputFile) -> bool:
    text = names.value_of(record, names.of_text(file.options.text_column))
    return isinstance(text, str | list)
