import io
import json

import pytest

from bert_crf.core.spans import Entity, Span
from bert_crf.corpus import OutputFormat, Record, write

TAGGED = Record("😀北京", [Entity(1, 3, "LOC", "北京", 0.5)], {"id": 7})


def written(to, *records):
    stream = io.StringIO()
    write(records, OutputFormat(to), stream)
    return stream.getvalue()


def test_our_lines():
    forced = Record("沪\u2028", [Entity(0, 1, "LOC", "沪", 1.0, forced=True)])
    assert written("jsonl", TAGGED, forced) == (
        '{"id": 7, "text": "😀北京", "entities": '
        '[{"start": 1, "end": 3, "label": "LOC", "text": "北京", "score": 0.5}]}\n'
        '{"text": "沪\\u2028", "entities": '
        '[{"start": 0, "end": 1, "label": "LOC", "text": "沪", "score": 1.0, "forced": true}]}\n'
    )


def test_doccano_gets_utf16_units():
    assert json.loads(written("doccano", TAGGED))["label"] == [[2, 4, "LOC"]]


@pytest.mark.parametrize(
    ("to", "key"), [("doccano", "label"), ("doccano", "标签"), ("jsonl", "entities")]
)
def test_a_plain_value_in_the_labels_way_is_kept(read, to, key):
    spans = (Span(0, 1, "LOC"),)
    line = written(to, Record("沪好", spans, {key: "好评"}))
    assert json.loads(line)[f"{key}_2"] == "好评"
    assert read(line, "a.jsonl") == ["[沪|LOC]好"]
    assert f"{key}_2" not in written(to, Record("沪好", spans, {key: [[1, 2, "OLD"]]}))


def test_label_studio_gets_predictions_in_code_points():
    tagged, empty = json.loads(written("label-studio", TAGGED, Record("好")))
    [result] = tagged["predictions"][0]["result"]
    assert result["value"] == {"start": 1, "end": 3, "labels": ["LOC"], "text": "北京"}
    assert empty == {"data": {"text": "好"}, "predictions": [{"result": []}]}
    assert json.loads(written("label-studio")) == []


@pytest.mark.parametrize(
    ("record", "columns", "loss"),
    [
        (Record("北大", [Span(0, 1, "X"), Span(0, 2, "Y")]), "北\tB-Y\n大\tI-Y\n\n", "nested"),
        (Record("沪", [Span(0, 1, "big city")]), "沪\tB-big_city\n\n", "underscores"),
        (Record("好\n"), "好\tO\n \tO\n\n", "line breaks"),
        (Record(""), "", "empty"),
    ],
)
def test_conll_reports_what_it_cannot_hold(monkeypatch, record, columns, loss):
    logged = []
    monkeypatch.setattr("bert_crf.corpus.notes.logger.warning", lambda _, line: logged.append(line))
    assert written("conll", record) == columns
    assert loss in logged[0]
