import pytest

from bert_crf.core.spans import Example, Span
from bert_crf.evaluation.analysis import analyse
from bert_crf.evaluation.mistakes import KINDS

TEXT = "x" * 12
PERSON = Span(2, 6, "PER")


@pytest.mark.parametrize(
    ("predicted", "expected"),
    [
        ([PERSON], {}),
        ([Span(2, 6, "LOC")], {"type": 1}),
        ([Span(2, 5, "PER")], {"boundary": 1}),
        ([Span(2, 4, "PER"), Span(4, 6, "LOC")], {"boundary": 1}),
        ([Span(6, 8, "PER")], {"missed": 1, "spurious": 1}),
        ([PERSON, Span(2, 4, "LOC")], {"spurious": 1}),
        ([Span(2, 6, "LOC"), Span(2, 6, "ORG")], {"type": 1, "spurious": 1}),
        ([Span(2, 6, "LOC"), Span(2, 4, "ORG")], {"type": 1, "spurious": 1}),
    ],
)
def test_kinds_of_error(predicted, expected):
    errors = analyse([Example(TEXT, (PERSON,))], [predicted])["errors"]
    assert errors == dict.fromkeys(KINDS, 0) | expected


def test_a_wrong_type_inside_does_not_make_a_missed_outer_entity_a_boundary_error():
    gold = Example(TEXT, (Span(0, 8, "ORG"), PERSON))
    errors = analyse([gold], [[Span(2, 6, "LOC")]])["errors"]
    assert errors == {"type": 1, "missed": 1, "boundary": 0, "spurious": 0}


def test_the_confusion_matrix_accounts_for_every_gold_entity(random_spans):
    gold = [Example(TEXT, random_spans()) for _ in range(200)]
    analysis = analyse(gold, [random_spans() for _ in gold])
    for name, row in analysis["confusion"].items():
        scores = analysis["types"][name]
        assert sum(row["predicted"].values()) + row["boundary"] + row["missed"] == scores["support"]
        assert row["predicted"][name] == round(scores["recall"] * scores["support"])


def test_the_interval_matches_the_binomial_one():
    predicted = [[PERSON]] * 800 + [[Span(2, 6, "LOC")]] * 200
    interval = analyse([Example(TEXT, (PERSON,))] * 1000, predicted)["f1_interval"]
    assert interval == pytest.approx([0.775, 0.825], abs=0.004)


def test_what_cannot_be_known_is_none():
    analysis = analyse([Example(TEXT, (PERSON,))], [[PERSON]])
    assert [analysis[key] for key in ("f1_interval", "novelty", "calibration")] == [None] * 3


def test_recall_on_seen_and_unseen_entities():
    gold = [Example("北京杭州", (Span(0, 2, "LOC"), Span(2, 4, "LOC")))]
    training = [Example("杭州和北京", (Span(3, 5, "ORG"),))]
    assert analyse(gold, [[Span(0, 2, "LOC")]], training)["novelty"] == {
        "seen": {"recall": 1, "support": 1},
        "unseen": {"recall": 0, "support": 1},
    }
