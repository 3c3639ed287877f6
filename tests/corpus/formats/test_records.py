import json

import pytest

from bert_crf import UserError
from bert_crf.corpus import UnlabelledError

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
    {"text": TEXT, "answers": [{"from": 1, "to": 3, "kind": "LOC"}]},
    {"text": TEXT, "found": [{"where": {"begin": 1, "end": 3}, "what": "LOC"}]},
    {"text": TEXT, "found": [{"s": 1, "e": 3, "surface": "北京", "type": "LOC"}]},
    {"text": TEXT, "entities": [{"offset": 1, "mention": "北京", "type": "LOC"}]},
    {"text": TEXT, "entities": [{"offset": 1, "length": 2, "type": "LOC"}]},
    {"text": TEXT, "entities": [{"start": 1, "end": 3, "entity": "LOC", "value": "首都"}]},
    {"text": TEXT, "entities": [["北京", "LOC", 1, 3]]},
    {"text": TEXT, "entities": [["北京", 1, 3, "LOC"]]},
    {"text": TEXT, "entities": [[[1, 3], "LOC"]]},
    {"text": TEXT, "result": {"LOC": [{"text": "北京", "start": 1, "end": 3}]}},
    {"text": TEXT, "y": ["O", "B-LOC", "I-LOC"], "chunk_tags": ["B-VP", "B-NP", "I-NP"]},
    {"tokens": ["去", "北京"], "spans": [[1, 2, "LOC", "北京"]]},
    {"tokens": ["去", "北京"], "spans": [[1, 1, "LOC", "北京"]]},
    {"text": TEXT, "x": [{"label": ["LOC"], "points": [{"start": 1, "end": 2, "text": "北京"}]}]},
    {"text": TEXT, "response": '好的：{"LOC": ["北京"]}'},
    {"classes": ["LOC"], "annotations": [[TEXT, {"entities": [[1, 3, "LOC"]]}], None]},
    {"text": TEXT, "result": {"entities": {"LOC": [[1, 3]]}}},
    {"text": "去<LOC>北京</LOC>"},
    {"text": TEXT, "start": 1, "end": 3, "type": "LOC"},
    {"corpus": {"names": [], "rows": [{"text": TEXT, "label": [[1, 3, "LOC"]]}]}},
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
        lambda record: f"```json\n{json.dumps([record], indent=2)}\n```\n",
    ],
    ids=["line", "array", "indented", "fenced"],
)
def test_every_spelling_reads_the_same(read, record, dump):
    assert read(dump(record)) == ["去[北京|LOC]"]


def test_an_empty_prediction_outranks_labels_that_passed_through(read):
    empty = '{"text": "沪", "label": [[0, 1, "LOC"]], "entities": []}\n'
    full = '{"text": "京", "label": [[0, 1, "LOC"]], "entities": [[0, 1, "ORG"]]}\n'
    assert read(empty + full) == ["沪", "[京|ORG]"]


@pytest.mark.parametrize("rest", ["", ', "label": null', ', "ner_tags": []'])
def test_a_record_without_labels_is_not_taught_as_empty(read, notes, rest):
    assert read(f'{{"text": "好", "label": []}}\n{{"text": "沪"{rest}}}\n') == ["好"]
    assert notes.places == {"unlabelled records, skipped": ["a.txt:2"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"tokens": ["沪"], "ner_tags": [5]}', ":1: 5 is not a tag"),
        ('{"tokens": ["去", "北京"], "spans": [[1, 2, "LOC"]]}', ":1: .*words or characters"),
        ('{"text": "去北京", "entities": ["北京"]}', ":1: .*not a span"),
        ('{"text": "北京", "found": [{"start": 0, "end": 2, "type": 3}]}', ":1: .*3 is a number"),
        ('{"text": "北京", "x": [{"entity": "I-LOC", "start": 1, "end": 2}]}', "tags a token"),
        ('{"text": "去北京", "PER": [], "LOC": ["北京"]}', ":1: .*labels in 'LOC'"),
        ('{"text": "林岚在苏州", "人物": "林岚", "城市": ["苏州"]}', "labels in '人物', '城市'"),
        ('{"text": "北京", "marks": ["0 2 city"]}', "labels in 'marks'"),
        ('{"text": "去北京", "ner_ids": [0, 1, 2]}', "labels in 'ner_ids'"),
        ('{"text": "沪", "tokens": [{"text": "沪", "tag": "B-LOC"}]}', "labels in 'tokens'"),
        ('{"title": "好", "content": "北京", "label": [[0, 1, "X"]]}', "'title', 'content'"),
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


def test_an_empty_field_known_by_its_shape_means_no_entities(read):
    content = '{"text": "好", "found": []}\n{"text": "沪", "found": [[0, 1, "LOC"]]}\n'
    assert read(content) == ["好", "[沪|LOC]"]


@pytest.mark.parametrize(
    "fields",
    [
        {"keywords": ["北京"], "origin": {"city": "北京"}},
        {"predictions": [[1, 3, "LOC"]]},
        {"sentences": [{"start": 0, "end": 3}]},
        {"tokens": [{"text": "去", "start": 0, "end": 1, "id": 0}]},
        {"size": {"page": [800, 600]}},
    ],
)
def test_other_fields_do_not_pass_for_labels(read, fields):
    with pytest.raises(UnlabelledError):
        read(json.dumps({"text": TEXT, **fields}))


def test_prodigy_verdicts(read, notes):
    rows = [{"text": "好", "answer": verdict} for verdict in ("accept", "ignore", "reject")]
    assert read(json.dumps(rows)) == ["好"]
    assert notes.counts.total() == 2


def test_a_repeated_key_loses_no_entity(read):
    line = '{"text": "北京到上海", "entities": {"LOC": "北京", "LOC": "上海"}}'
    assert read(line) == ["[北京|LOC]到[上海|LOC]"]


def test_a_field_written_twice_alike_is_read_once(read):
    line = '{"text": "去北京", "text": "去北京", "entities": {"LOC": "北京"}}'
    assert read(line) == ["去[北京|LOC]"]
