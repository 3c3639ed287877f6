"""Gives a field of labels to records that mark them in their text, or have a row for each."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from bert_crf.core.spans import Span
from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.markup import Style, find_style, unmark
from bert_crf.corpus.parsing.names import Fields, NumberedRecord
from bert_crf.corpus.parsing.text_fields import find_text


def style_of_texts(head: Sequence[NumberedRecord], file: InputFile) -> Style | None:
    """Returns the style in which the texts mark their entities, if no field holds labels."""
    if any(names.matching(record, names.LABELS + names.ANSWER) for _, record in head):
        return None
    texts = []
    for line, record in head:
        _, text = find_text(record, file, line)
        texts.append(text)
    return find_style(texts)


def with_marks_read(record: Fields, style: Style, file: InputFile, line: int) -> Fields:
    """Returns the record with the marks moved from its text into ``entities``."""
    text_key, marked = find_text(record, file, line)
    text, spans = unmark(marked, style, file, line)
    return {**record, text_key: text, "entities": as_entities(spans, text)}


def has_a_row_for_each_entity(head: Sequence[NumberedRecord]) -> bool:
    """Whether the first record is one entity beside its text, as a spreadsheet lists them."""
    if not head:
        return False
    _, record = head[0]
    has_offsets = names.matching(record, names.START) and names.matching(record, names.END)
    has_string = isinstance(names.value_of(record, names.ENTITY), str)
    has_list = any(isinstance(record[key], list) for key in names.matching(record, names.LABELS))
    has_type = isinstance(names.value_of(record, names.TYPE), str)
    return bool(has_type and (has_offsets or has_string) and not has_list)


def grouped_by_text(rows: Iterable[NumberedRecord], file: InputFile) -> Iterator[NumberedRecord]:
    """Yields one record for each text, with its rows' entities as its ``spans``."""
    records: dict[str, NumberedRecord] = {}
    text = ""
    for line, row in rows:
        text_key, own_text = find_text(row, file, line)
        text = own_text or text  # a row with no text, as under a merged cell, continues the last
        entity_keys = names.matching(row, names.ENTITY_FIELDS)
        if text not in records:
            records[text] = line, {**without(row, entity_keys), text_key: text, "spans": []}
        entity = {key: row[key] for key in entity_keys if row[key] not in (None, "")}
        if entity:
            _, record = records[text]
            record["spans"].append(entity)
    yield from records.values()


def as_entities(spans: Iterable[Span], text: str) -> list[Fields]:
    """Returns the spans as a record's ``entities`` hold them, each with its quote."""
    entities: list[Fields] = []
    for span in spans:
        quote = text[span.start : span.end]
        entities.append({"start": span.start, "end": span.end, "label": span.label, "text": quote})
    return entities


def without(record: Fields, keys: Sequence[str]) -> dict[str, Any]:
    return {key: value for key, value in record.items() if key not in keys}
