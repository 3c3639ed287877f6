import json

import pytest

from bert_crf import UserError

TEXT = "去北京"
RECORDS = [
    {"text": TEXT, "label": {"LOC": {"北京": [[1, 2]]}}},
    {"text": TEXT, "label": {"LOC": [[1, 3]]}},
    {"text": TEXT, "entities": [{"start_idx": 1, "end_idx": 2, "type": "LOC", "entity": "北京"}]},
    {"Text": TEXT, "entity_list": [{"startOffset": "1", "endOffset": 3.0, "Type": "LOC"}]},
    {"content": TEXT, "mentions": [{"span": [1, 3], "type": "LOC"}]},
    {"text": TEXT, "labels": [["T0", "LOC", 1, 3, "北京"]]},
    {"text": TEXT, "spans": [["LOC", 1, 3]], "label": "travel"},
    {"text": TEXT, "spans": {"start": [1], "end": [3], "label": ["LOC"]}},
    {"sentence": list(TEXT), "ner": [{"index": [1, 2], "type": "LOC"}]},
    {"text": TEXT, "tokens": ["去", "北京"], "ner_tags": ["O", "B-LOC"]},
    {"text": TEXT, "labels": "O B-LOC I-LOC"},
    [TEXT, {"entities": [[1, 3, "LOC"]]}],
    {"version": 1, "data": [{"text": TEXT, "label": [[1, 3, "LOC"]]}]},
]


@pytest.mark.parametrize("record", RECORDS)
@pytest.mark.parametrize(
    "dump",
    [
        json.dumps,
        lambda record: json.dumps([record]),
        lambda record: json.dumps([record], indent=2),
    ],
    ids=["line", "array", "indented"],
)
def test_every_spelling_reads_the_same(read, record, dump):
    assert read(dump(record)) == ["去[北京|LOC]"]


def test_an_empty_prediction_outranks_labels_that_passed_through(read):
    assert read('{"text": "沪", "label": [[0, 1, "LOC"]], "entities": []}') == ["沪"]


@pytest.mark.parametrize("rest", ["", ', "label": null', ', "ner_tags": []'])
def test_a_record_without_labels_is_not_taught_as_empty(read, notes, rest):
    assert read(f'{{"text": "好", "label": []}}\n{{"text": "沪"{rest}}}\n') == ["好"]
    assert notes.places == {"unlabelled records, skipped": ["a.txt:2"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"tokens": ["沪"], "ner_tags": [5]}', ":1: 5 is not a tag"),
        ('{"tokens": ["去", "北京"], "spans": [[1, 2, "LOC"]]}', ":1: .*words or characters"),
        ('{"text": "北京", "label": {"LOC": ["北京"]}}', ":1: .*not a span"),
        ('{"text": "北京市", "ner": [{"index": [0, 2], "type": "LOC"}]}', ":1: .*not a span"),
        ('[\n{"text": "好", "label": []},\n{"body": "好"}\n]', ":3: no text"),
        ('[\n{"text": "好", "label": []},\n{"text":\n好}]', ":4: invalid JSON"),
        ('[\n{"text": "好", "label": []},\n', ":2: .*never closed"),
        ("[" * 100_000, ":1: .*nests too deeply"),
    ],
    ids=lambda value: value[:30],
)
def test_a_broken_record_is_named(read, content, message):
    with pytest.raises(UserError, match=message):
        read(content)
