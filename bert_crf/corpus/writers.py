"""Records written out, one at a time, in our format or in another tool's."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, TextIO

from bert_crf.core.spans import UNKNOWN, Entity, Span, without_overlaps
from bert_crf.corpus.notes import Notes
from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.offsets import to_doccano
from bert_crf.corpus.parsing.tags import NOT_IN_TYPES

_JSON_ENCODER = json.JSONEncoder(ensure_ascii=False, default=str)
# JSON allows these raw, but terminals obey them and some readers split lines at them.
_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u2028\u2029]")
_STRING_OR_NON_NUMBER = re.compile(r'"(?:[^"\\]|\\.)*"|Infinity|NaN')
_AS_JSON = {"Infinity": "1e999", "NaN": "null"}
_UNSAFE_IN_COLUMNS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff]")


class OutputFormat(StrEnum):
    JSONL = "jsonl"
    CONLL = "conll"
    DOCCANO = "doccano"
    LABEL_STUDIO = "label-studio"


@dataclass(frozen=True, slots=True)
class Record:
    """A text with its spans, and any other fields of the input, which pass through."""

    text: str
    spans: Sequence[Span] = ()
    fields: Mapping[str, Any] = field(default_factory=dict)
    span_ids: Sequence[Any] = ()  # one for each span, if the input's relations may point to them
    is_labelled: bool = True  # if not, having no spans does not mean having no entities
    task: Mapping[str, Any] | None = None  # the Label Studio task that this is, unchanged


def write(
    records: Iterable[Record], to: OutputFormat, stream: TextIO, *, annotated: bool = False
) -> None:
    """``annotated`` says that a record with no spans is known to have none, not predicted to."""
    match OutputFormat(to):
        case OutputFormat.JSONL:
            stream.writelines(f"{as_json(_ours(record))}\n" for record in records)
        case OutputFormat.DOCCANO:
            stream.writelines(f"{as_json(_doccano(record))}\n" for record in records)
        case OutputFormat.LABEL_STUDIO:
            opening = "["
            for record in records:
                stream.write(f"{opening}\n{as_json(_label_studio(record, annotated))}")
                opening = ","
            stream.write("[]\n" if opening == "[" else "\n]\n")
        case OutputFormat.CONLL:
            losses = Notes()
            for number, record in enumerate(records, 1):
                stream.write(_columns(record, losses, f"record {number}"))
            losses.log()


def as_json(value: object) -> str:
    text = _JSON_ENCODER.encode(value)
    if "Infinity" in text or "NaN" in text:  # which Python writes, but JSON lacks
        text = _STRING_OR_NON_NUMBER.sub(lambda match: _AS_JSON.get(match[0], match[0]), text)
    return _UNSAFE_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _ours(record: Record) -> dict[str, Any]:
    entities = [
        _quoted(span, record.text, label=span.label) | _confidence(span) for span in record.spans
    ]
    return {**record.fields, "text": record.text, "entities": _with_ids(entities, record)}


def _with_ids(entities: list[dict[str, Any]], record: Record) -> list[dict[str, Any]]:
    if not record.span_ids:
        return entities
    return [{"id": id_, **entity} for id_, entity in zip(record.span_ids, entities, strict=True)]


def _quoted(span: Span, text: str, **label: object) -> dict[str, Any]:
    return {"start": span.start, "end": span.end, **label, "text": text[span.start : span.end]}


def _confidence(span: Span) -> dict[str, Any]:
    if not isinstance(span, Entity):
        return {}
    return {"score": span.score, "forced": True} if span.forced else {"score": span.score}


def _doccano(record: Record) -> dict[str, Any]:
    """With ids or relations, this is the layout of doccano's relation projects."""
    if not record.is_labelled:
        return {**record.fields, "text": record.text}
    stale = names.matching(record.fields, names.LABELS)
    fields = {key: value for key, value in record.fields.items() if key not in stale}
    spans = to_doccano(record.text, record.spans)
    if record.span_ids or ("relations" in fields and not spans):
        entities = [{"label": s.label, "start_offset": s.start, "end_offset": s.end} for s in spans]
        return {**fields, "text": record.text, "entities": _with_ids(entities, record)}
    return {**fields, "text": record.text, "label": [[s.start, s.end, s.label] for s in spans]}


def _label_studio(record: Record, annotated: bool) -> dict[str, Any]:
    """Label Studio counts code points. The names are those of its own NER template."""
    if record.task is not None:
        return dict(record.task)
    if not record.is_labelled:
        return {"data": {**record.fields, "text": record.text}}
    result = [
        {
            "from_name": "label",
            "to_name": "text",
            "type": "labels",
            "value": _quoted(span, record.text, labels=[span.label]),
            **_confidence(span),
        }
        for span in record.spans
    ]
    for region, span_id in zip(result, record.span_ids, strict=False):
        region["id"] = str(span_id)
    annotated = annotated or any(not isinstance(span, Entity) for span in record.spans)
    return {
        "data": {**record.fields, "text": record.text},
        "annotations" if annotated else "predictions": [{"result": result}],
    }


def _columns(record: Record, losses: Notes, place: str) -> str:
    """A character and its BIO tag on each line. What that cannot hold is counted."""
    if not record.text:
        losses.add("empty texts, left out", place)
        return ""
    text = _UNSAFE_IN_COLUMNS.sub(" ", record.text)
    if text != record.text:
        losses.add("texts with line breaks or control characters, written as spaces", place)
    kept = without_overlaps(record.spans)
    for _ in range(len(record.spans) - len(kept)):
        losses.add("nested or overlapping spans, dropped", place)
    tags = ["O"] * len(text)
    for span in sorted(kept, key=lambda span: span.label != UNKNOWN):  # labels come last
        label = re.sub(f"[{NOT_IN_TYPES}]", "_", span.label)
        if label != span.label:
            losses.add("types with spaces or separators, written with underscores", place)
        first, rest = (label, label) if label == UNKNOWN else (f"B-{label}", f"I-{label}")
        tags[span.start : span.end] = [first] + [rest] * (span.end - span.start - 1)
    return "".join(f"{c}\t{tag}\n" for c, tag in zip(text, tags, strict=True)) + "\n"
