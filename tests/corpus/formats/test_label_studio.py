import json

import pytest

from bert_crf.corpus import UnlabelledError


def annotation(label, **fields):
    value = {"start": 0, "end": 1, "text": "沪", "labels": [label]}
    return {"result": [{"type": "labels", "value": value}], **fields}


def export(*annotations, **fields):
    return json.dumps([{"data": {"review": "沪"}, "annotations": annotations, **fields}])


@pytest.mark.parametrize(
    "annotations",
    [
        [annotation("OLD"), annotation("LOC")],
        [annotation("LOC", updated_at="2024-02"), annotation("OLD", updated_at="2024-01")],
        [annotation("LOC", ground_truth=True), annotation("NEW", updated_at="2025")],
    ],
)
def test_ground_truth_wins_and_then_the_latest(read, notes, annotations):
    assert read(export(*annotations)) == ["[沪|LOC]"]
    assert "several annotations" in notes.summary()[0]


def test_a_submitted_empty_annotation_means_no_entities(read):
    assert read(export({"result": []})) == ["沪"]


def test_cancelled_annotations_and_predictions_are_no_labels(read):
    with pytest.raises(UnlabelledError):
        read(export(annotation("LOC", was_cancelled=True), predictions=[annotation("LOC")]))


def test_the_only_string_of_a_task_may_be_chosen_by_its_own_name(read):
    region = {"value": {"start": 1, "end": 3, "labels": ["LOC"], "text": "北京"}}
    exported = [{"data": {"story": "去北京"}, "annotations": [{"result": [region]}]}]
    assert read(json.dumps(exported), text_column="story") == ["去[北京|LOC]"]
