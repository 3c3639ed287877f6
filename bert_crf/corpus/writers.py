"""Writes records one at a time, in our format or in another tool's."""

import re
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from typing import Any, TextIO

from bert_crf.core.spans import UNKNOWN, Entity, Span, without_overlaps
from bert_crf.corpus.json_text import as_json
from bert_crf.corpus.notes import Notes
from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.counting import to_doccano
from bert_crf.corpus.parsing.tags import NOT_IN_TYPES
from bert_crf.corpus.record import Record

_UNSAFE_IN_COLUMNS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff]")

JsonObject = dict[str, Any]


class OutputFormat(StrEnum):
    JSONL = "jsonl"
    CONLL = "conll"
    DOCCANO = "doccano"
    LABEL_STUDIO = "label-studio"


def write(
    records: Iterable[Record], to: OutputFormat, stream: TextIO, *, annotated: bool = False
) -> None:
    """Writes each record as it arrives.

    ``annotated`` says that a record with no spans is known to have none, and not predicted to.
    """
    match OutputFormat(to):
        case OutputFormat.JSONL:
            for record in records:
                stream.write(as_json(_as_ours(record)) + "\n")
        case OutputFormat.DOCCANO:
            for record in records:
                stream.write(as_json(_as_doccano(record)) + "\n")
        case OutputFormat.LABEL_STUDIO:
            tasks = (_as_label_studio(record, annotated) for record in records)
            _write_json_array(tasks, stream)
        case OutputFormat.CONLL:
            losses = Notes()
            for number, record in enumerate(records, 1):
                stream.write(_as_columns(record, losses, f"record {number}"))
            losses.log()


def _write_json_array(values: Iterable[JsonObject], stream: TextIO) -> None:
    is_empty = True
    for value in values:
        stream.write("[\n" if is_empty else ",\n")
        stream.write(as_json(value))
        is_empty = False
    stream.write("[]\n" if is_empty else "\n]\n")


def _as_ours(record: Record) -> JsonObject:
    entities = []
    for span in record.spans:
        quote = record.text[span.start : span.end]
        entity = {"start": span.start, "end": span.end, "label": span.label, "text": quote}
        entities.append(entity | _confidence(span))
    fields = _making_room(record.fields, ["entities"])
    return {**fields, "text": record.text, "entities": _with_ids(entities, record)}


def _as_doccano(record: Record) -> JsonObject:
    if not record.is_labelled:
        return {**record.fields, "text": record.text}
    fields = _making_room(record.fields, names.matching(record.fields, names.LABELS))
    spans = to_doccano(record.text, record.spans)
    is_of_relation_project = record.span_ids or ("relations" in fields and not spans)
    if not is_of_relation_project:
        triples = [[span.start, span.end, span.label] for span in spans]
        return {**fields, "text": record.text, "label": triples}
    entities = []
    for span in spans:
        entities.append({"label": span.label, "start_offset": span.start, "end_offset": span.end})
    return {**fields, "text": record.text, "entities": _with_ids(entities, record)}


def _making_room(fields: Mapping[str, Any], label_keys: Sequence[str]) -> JsonObject:
    """Returns the fields without those keys, which a reader would take for the new labels.

    A list or an object there holds the old labels. A plain value moves to a key like ``label_2``.
    """
    kept = {}
    for key, value in fields.items():
        if key not in label_keys:
            kept[key] = value
        elif not isinstance(value, list | dict | None):
            kept[names.unused(key, fields)] = value
    return kept


def _as_label_studio(record: Record, annotated: bool) -> JsonObject:
    """Label Studio counts code points. The names are those of its own NER template."""
    if record.task is not None:
        return dict(record.task)
    data = {**record.fields, "text": record.text}
    if not record.is_labelled:
        return {"data": data}
    regions = []
    for span in record.spans:
        quote = record.text[span.start : span.end]
        value = {"start": span.start, "end": span.end, "labels": [span.label], "text": quote}
        region = {"from_name": "label", "to_name": "text", "type": "labels", "value": value}
        regions.append(region | _confidence(span))
    for region, span_id in zip(regions, record.span_ids, strict=False):
        region["id"] = str(span_id)
    is_predicted = not annotated and all(isinstance(span, Entity) for span in record.spans)
    key = "predictions" if is_predicted else "annotations"
    return {"data": data, key: [{"result": regions}]}


def _as_columns(record: Record, losses: Notes, place: str) -> str:
    """Returns a line for each character, with its BIO tag. What that cannot hold is counted."""
    if not record.text:
        losses.add("empty texts, left out", place)
        return ""
    text = _UNSAFE_IN_COLUMNS.sub(" ", record.text)
    if text != record.text:
        losses.add("texts with line breaks or control characters, written as spaces", place)
    tags = _bio_tags(record, losses, place)
    lines = [f"{character}\t{tag}\n" for character, tag in zip(text, tags, strict=True)]
    return "".join(lines) + "\n"


def _bio_tags(record: Record, losses: Notes, place: str) -> list[str]:
    kept = without_overlaps(record.spans)
    for _ in range(len(record.spans) - len(kept)):
        losses.add("nested or overlapping spans, dropped", place)
    tags = ["O"] * len(record.text)
    for span in kept:  # these come first, since a labelled span may lie over one
        if span.label == UNKNOWN:
            tags[span.start : span.end] = [UNKNOWN] * (span.end - span.start)
    for span in kept:
        if span.label != UNKNOWN:
            label = re.sub(f"[{NOT_IN_TYPES}]", "_", span.label)
            if label != span.label:
                losses.add("types with spaces or separators, written with underscores", place)
            tags[span.start : span.end] = [f"I-{label}"] * (span.end - span.start)
            tags[span.start] = f"B-{label}"
    return tags


def _with_ids(entities: list[JsonObject], record: Record) -> list[JsonObject]:
    if not record.span_ids:
        return entities
    pairs = zip(record.span_ids, entities, strict=True)
    return [{"id": span_id, **entity} for span_id, entity in pairs]


def _confidence(span: Span) -> JsonObject:
    """Returns the fields that only a predicted entity has."""
    if not isinstance(span, Entity):
        return {}
    return {"score": span.score, "forced": True} if span.forced else {"score": span.score}
