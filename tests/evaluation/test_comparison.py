import json
from pathlib import Path

import numpy as np
import pytest

from bert_crf import Tagger, UserError
from bert_crf.core.spans import Example, Span
from bert_crf.evaluation.comparison import compare
from bert_crf.evaluation.renaming import Naming, baseline_to_scored
from bert_crf.evaluation.scores import score

A, B = Span(0, 1, "A"), Span(1, 2, "B")


def test_differences_are_those_of_the_scores(random_spans):
    gold = [Example("x" * 12, random_spans()) for _ in range(30)]
    new = [(*example.spans[:1], *random_spans()) for example in gold]
    old = [random_spans() for _ in gold]
    difference, scores = compare(gold, new, old)["difference"], [score(gold, new), score(gold, old)]
    assert difference["f1"] == pytest.approx(scores[0]["f1"] - scores[1]["f1"])
    assert difference["low"] < difference["f1"] < difference["high"]
    for name, own in difference["types"].items():
        assert own["f1"] == pytest.approx(np.subtract(*(s["types"][name]["f1"] for s in scores)))


def test_the_interval_is_paired():
    gold = [Example("xy", (A, B))] * 200
    old = [[A, B]] * 100 + [[]] * 100
    new = [[A, B]] * 100 + [[A]] * 8 + [[]] * 92
    difference = compare(gold, new, old)["difference"]
    assert 0 < difference["low"] < difference["high"] < 0.04  # either F1 alone varies by 0.06
    assert difference["types"]["B"] == {"f1": 0, "low": 0, "high": 0}
    assert (difference["fixed"], difference["broken"]) == (8, 0)


@pytest.mark.parametrize(("new", "fixed"), [([A], 1), ([], 1), ([Span(0, 1, "B")], 0)])
def test_a_wrong_entity_is_fixed_once_if_corrected_or_dropped(new, fixed):
    difference = compare([Example("xy", (A,))], [new], [[Span(0, 2, "A")]])["difference"]
    assert (difference["fixed"], difference["broken"]) == (fixed, 0)


def test_few_texts_give_no_interval():
    difference = compare([Example("xy", (A,))], [[A]], [[B]])["difference"]
    assert (difference["f1"], difference["low"], difference["fixed"]) == (1, None, 2)


def test_the_command_shows_what_rules_fix_and_break(run, save):
    save("gold.jsonl", *[("看书", [1, 2, "BOOK"])] * 20, ("<i>周", [3, 4, "PER"]))
    Path("d.tsv").write_text("书\tBOOK\n周\tO\n", "utf-8")
    command = "evaluate --model m --dictionary d.tsv --baseline m gold.jsonl"
    scores = json.loads(run(f"{command} --json --report r.html"))
    assert scores["baseline"]["f1"] == pytest.approx(2 / 22)
    assert scores["difference"]["f1"] == pytest.approx(40 / 41 - 2 / 22)
    assert scores["difference"]["types"]["PER"]["f1"] == -1
    assert run(command).endswith("Better than the baseline. Errors: 20 fixed, 1 new.\n")

    _, fixed, broken = Path("r.html").read_text("utf-8").split("<main")[0].split("<details")
    assert (fixed.count("<header"), broken.count("<header")) == (20, 1)
    assert "gold.jsonl:21" in broken
    assert "&lt;i&gt;" in broken


@pytest.fixture
def renaming_models(run, save, decoder, monkeypatch):
    """Three models that find LOC and PER, and a file that says CITY for LOC."""
    save("gold.jsonl", ("去北京", [1, 3, "CITY"]), ("周", [0, 1, "PER"]))
    renames = {"plain": {}, "renamed": {"CITY": "LOC"}, "dropping": {"CITY": "LOC", "BOOK": None}}
    for name, renamed in renames.items():
        config = {"model_type": "bert-crf", "format_version": 1, "renamed": renamed}
        Path(name).mkdir()
        Path(name, "config.json").write_text(json.dumps(config))
    monkeypatch.setattr(Tagger, "from_pretrained", lambda name, **_: Tagger(decoder, Path(name)))


@pytest.mark.parametrize(
    ("model", "baseline", "f1"), [("renamed", "plain", 1), ("plain", "renamed", 0.5)]
)
def test_a_baseline_is_scored_under_the_models_names(renaming_models, run, model, baseline, f1):
    scores = json.loads(run(f"evaluate --model {model} --baseline {baseline} gold.jsonl --json"))
    assert (scores["f1"], scores["baseline"]["f1"]) == (f1, 1)


def test_rules_keep_a_dropped_type_and_leave_other_renames_alone(renaming_models, run, save):
    save("gold.jsonl", ("去北京看书", [1, 3, "CITY"], [4, 5, "BOOK"]))
    Path("d.tsv").write_text("南京\tCITY\n书\tBOOK\n", "utf-8")
    scores = json.loads(run("evaluate --model dropping --dictionary d.tsv gold.jsonl --json"))
    assert (scores["f1"], scores["support"]) == (1, 2)


@pytest.mark.parametrize(
    ("baseline", "scored", "expected"),
    [
        ({}, {"A": "X", "B": "X"}, {"A": "X", "B": "X"}),
        ({"A": "X", "B": "X"}, {"A": "Y", "B": "Y"}, {"X": "Y"}),
        ({"A": "B", "B": "X"}, {}, {"B": "A", "X": "B"}),
        ({"A": None}, {"B": "O"}, {"B": None}),
        ({}, {"OLD": "A", "GONE": None}, {"A": "A", "B": "B", "OLD": "A", "GONE": None}),
        ({"OLD": "X"}, {"OLD": "A"}, {"A": "A", "B": "B", "X": "A"}),
    ],
)
def test_the_names_that_a_baseline_is_scored_under(baseline, scored, expected):
    namings = Naming(baseline), Naming(scored)
    assert baseline_to_scored([Example("xy", (A, B))], *namings) == expected


def test_a_baseline_that_merges_scored_types_is_refused():
    with pytest.raises(UserError, match="one type, X, for A and B"):
        baseline_to_scored([Example("xy", (A, B))], Naming({"A": "X", "B": "X"}), Naming())
