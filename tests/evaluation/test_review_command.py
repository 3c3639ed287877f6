import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from bert_crf.core.errors import UserError
from bert_crf.corpus import read_examples
from bert_crf.tagger import Tagger


@pytest.fixture(autouse=True)
def files(save, tmp_path):
    save("gold.jsonl", ("周来了", (0, 1, "PER")), ("兰来了",), ("",), ("去北京", (1, 3, "PER")))
    (tmp_path / "new.txt").write_text("周在北京\n\n他们和兰来了\n他们和兰来了\n", "utf-8")


def parsed(output):
    return [json.loads(line) for line in output.splitlines()]


def test_labelling_errors_come_likeliest_first(run):
    first, second = parsed(run("review --model m gold.jsonl"))
    span = {"start": 1, "end": 3, "text": "北京"}
    assert first == {
        "file": "gold.jsonl",
        "line": 4,
        "surprise": pytest.approx(16, abs=0.01),
        "text": "去北京",
        "entities": [span | {"label": "PER"}],
        "suggested": [span | {"label": "LOC", "score": pytest.approx(1, abs=0.01)}],
    }
    assert second["line"] == 2


@pytest.mark.parametrize("to", ["jsonl", "doccano", "label-studio"])
def test_the_ranking_reads_back_with_the_given_labels(run, to):
    run(f"review --model m gold.jsonl --top 1 --to {to} -o out.json")
    [example] = read_examples("out.json")
    assert [span.label for span in example.spans] == ["PER"]


def test_folds_judge_each_text_once(run, decoder, monkeypatch):
    def fold_taggers(folder, examples, folds):
        for fold in range(folds):
            yield list(range(fold, len(examples), folds)), Tagger(decoder, folder)

    module = SimpleNamespace(fold_taggers=fold_taggers)
    monkeypatch.setitem(sys.modules, "bert_crf.training.folds", module)
    assert [row["line"] for row in parsed(run("review --model m gold.jsonl --folds 3"))] == [4, 2]


def test_unlabelled_text_becomes_pre_annotations(run):
    rows = parsed(run("review --model m new.txt --to doccano"))
    assert [row["text"] for row in rows] == ["他们和兰来了", "周在北京"]
    assert rows[0]["label"] == [[3, 4, "PER"]]


def test_unlabelled_json_is_read_as_records(run):
    Path("tasks.json").write_text(json.dumps([{"id": 7, "text": "兰来了"}], indent=1))
    [row] = parsed(run("review --model m tasks.json"))
    assert (row["id"], row["text"]) == (7, "兰来了")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("done.jsonl", '{"text": "他们和兰来了", "label": [[3, 4, "PER"]]}'),
        ("done.json", '[{"data": {"text": "他们和兰来了"}, "annotations": []}]'),
        ("done.txt", "他 O\n们 O\n和 O\n兰 B-PER\n来 O\n了 O\n"),
        ("done.txt", "他们和兰来了 \n"),
    ],
)
def test_texts_that_are_done_are_not_chosen_again(run, name, content):
    Path(name).write_text(content, "utf-8")
    rows = parsed(run(f"review --model m new.txt --skip {name} --top 1"))
    assert [row["text"] for row in rows] == ["周在北京"]
    assert run("review --model m new.txt --skip new.txt") == ""


def test_labels_can_be_ignored(run):
    assert "uncertainty" in parsed(run("review --model m gold.jsonl --unlabelled"))[0]


@pytest.mark.parametrize("file", ["gold.jsonl", "new.txt"])
def test_an_html_name_gives_a_page(run, file):
    run(f"review --model m {file} -o out.html")
    assert Path("out.html").read_text("utf-8").count("<article") == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [("new.txt --folds 2", "new.txt:1: --folds"), ("gold.jsonl -o gold.jsonl", "would replace")],
)
def test_refusals(run, options, message):
    with pytest.raises(UserError, match=message):
        run(f"review --model m {options}")


def test_a_disputed_row_keeps_its_id(run):
    Path("a.jsonl").write_text('{"id": 7, "text": "北京", "label": [[0, 2, "PER"]]}', "utf-8")
    [row] = parsed(run("review --model m a.jsonl"))
    assert (row["id"], "label" in row) == (7, False)


def test_a_records_own_fields_are_never_overwritten(run):
    own = {"file": "news.pdf", "line": 9, "uncertainty": "high", "text": "北京"}
    Path("a.jsonl").write_text(json.dumps(own | {"label": [[0, 2, "PER"]]}))
    [row] = parsed(run("review --model m a.jsonl"))
    assert own.items() <= row.items()
    assert (row["review_file"], row["review_line"]) == ("a.jsonl", 1)
    [row] = parsed(run("review --model m a.jsonl --unlabelled"))
    assert own.items() <= row.items()


def test_labels_are_judged_under_the_models_names_and_written_as_given(run, save):
    config = json.loads(Path("config.json").read_text())
    Path("config.json").write_text(json.dumps(config | {"renamed": {"CITY": "LOC", "NAME": "PER"}}))
    save("old.jsonl", ("去北京", (1, 3, "CITY")), ("在北京", (1, 3, "NAME")))
    [row] = parsed(run("review --model m old.jsonl"))
    assert (row["line"], row["surprise"]) == (2, pytest.approx(16, abs=0.01))
    assert (row["entities"][0]["label"], row["suggested"][0]["label"]) == ("NAME", "LOC")
