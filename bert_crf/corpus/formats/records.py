"""A file of records, from JSON, a table or a dataset: the shape that they share."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from bert_crf.corpus.formats import label_studio, reshaping
from bert_crf.corpus.formats.entries import HEAD_RECORDS, Entry, EntryReader, Fields
from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.text_fields import find_text


def read_entries(records: Iterable[tuple[int, Fields]], source: InputFile) -> Iterator[Entry]:
    records = iter(records)
    head = list(islice(records, HEAD_RECORDS))
    records = chain(head, records)
    head = [(line, record) for line, record in head if _has_text(record, source)]
    style = reshaping.style_of_texts(head, source)
    if head and reshaping.is_entity_row(head[0][1]):
        records = reshaping.grouped_by_text(records, source)
    reader = EntryReader(source)
    for line, record in head:
        reader.label_fields.learn(record, find_text(record, source, line)[1])
    for line, record in records:
        if label_studio.is_task(record):
            yield reader.task_entry(record, line)
        elif style and not reader.label_fields.learnt:
            yield reader.entry(reshaping.with_marks_read(record, style, source, line), line)
        else:
            yield reader.entry(reshaping.with_answer_read(record, source, line), line)
    reader.refuse_doubts()


def _has_text(record: Fields, source: InputFile) -> bool:
    chosen = source.options.text_column
    return isinstance(names.value_of(record, (chosen,) if chosen else names.TEXT), str | list)
