import json
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from bert_crf import UserError, train
from bert_crf.cli.app import app
from bert_crf.corpus import ReadOptions, Record, open_output, read_examples, write

ROWS = [("周在北京", (0, 1, "PER"), (2, 4, "LOC")), ("去杭州", (1, 3, "LOC"))]
TABLE = """\
type precision recall F1 support
LOC 100.00 50.00 66.67 2
PER 100.00 100.00 100.00 1
micro 100.00 66.67 80.00 3
macro 83.33
Errors: 0 boundary, 0 type, 1 missed, 0 spurious
Recall on 2 entities seen in training: 100.00
Recall on 1 entities unseen in training: 0.00
Expected calibration error: 0.000"""


@pytest.fixture(autouse=True)
def gold(save):
    save("gold.jsonl", *ROWS)


def test_the_table(run, save):
    save("train.jsonl", ROWS[0])
    lines = run("evaluate --model m gold.jsonl --train train.jsonl").splitlines()
    assert "\n".join(" ".join(line.split()) for line in lines if line.strip(" ─")) == TABLE


@pytest.mark.parametrize(
    ("metrics", "has_curves"),
    [('{"history": [{"step": 5, "loss": 1, "f1": 0.5}]}', True), ("{}", False), ("[", False)],
)
def test_the_report_has_curves_where_the_run_has_them(run, metrics, has_curves):
    Path("metrics.json").write_text(metrics)
    scores = json.loads(run("evaluate --model m gold.jsonl --json --report out.html"))
    assert scores["f1"] == pytest.approx(0.8)
    assert ("Training loss" in Path("out.html").read_text("utf-8")) == has_curves


def test_a_trained_model(tiny_model, save, tmp_path):
    save("toy.jsonl", ("小周在杭州", (0, 2, "PER"), (3, 5, "ORG")), ("李明", (0, 2, "PER")))
    command = ["evaluate", "--model", str(tiny_model), str(tmp_path / "toy.jsonl"), "--json"]
    scores = json.loads(CliRunner().invoke(app, command).stdout)
    assert (scores["support"], scores["predicted"], scores["errors"]["type"]) == (3, 3, 1)
    assert scores["f1"] == pytest.approx(2 / 3)


def test_predictions_are_scored_without_torch(tmp_path):
    gold = tmp_path / "gold.jsonl"
    words = ["evaluate", gold, "--predictions", gold, "--json", "--report", tmp_path / "a.html"]
    python = [sys.executable, "-X", "importtime", "-m", "bert_crf"]
    done = subprocess.run([*python, *words], capture_output=True, encoding="utf-8")
    assert json.loads(done.stdout)["f1"] == 1
    imported = {line.split()[-1] for line in done.stderr.splitlines()}
    assert imported & {"seqeval", "torch", "transformers"} == {"seqeval"}


def test_other_names_for_types_are_pointed_out(run, save, caplog):
    save("other.jsonl", ("周在北京", (0, 1, "NAME"), (2, 4, "LOC")), ROWS[1])
    run("evaluate gold.jsonl --predictions other.jsonl")
    assert "but not in other.jsonl: PER." in caplog.text
    assert "never labelled in the file: NAME." in caplog.text


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (ROWS[:1], "gold.jsonl:2: the predictions end"),
        (ROWS + ROWS, "other.jsonl:3: the gold file ends"),
        ([ROWS[0], ("去杭州了",)], "other.jsonl:2: the text has '去杭州了' where gold.jsonl:2 has"),
    ],
)
def test_predictions_must_line_up(run, save, rows, message):
    save("other.jsonl", *rows)
    with pytest.raises(UserError, match=f"^{message}"):
        run("evaluate gold.jsonl --predictions other.jsonl")


@pytest.mark.parametrize("content", ["周在北京\n", '{"text": "周", "entities": []}\n'])
def test_a_file_without_labels_gets_no_score(run, content):
    Path("plain.txt").write_text(content, "utf-8")
    with pytest.raises(UserError, match=r"^plain\.txt:1: "):
        run("evaluate --model m plain.txt")


@pytest.mark.parametrize("options", ["", "--model m --predictions gold.jsonl"])
def test_exactly_one_source_of_predictions(run, options):
    with pytest.raises(UserError, match="either"):
        run(f"evaluate gold.jsonl {options}")


def test_a_file_is_scored_with_its_old_or_its_new_names(toy_settings, toy_corpus, tmp_path):
    rename = {"ORG": "LOC", "LOC": "CITY", "PER": None}
    test, model = toy_corpus / "test.jsonl", tmp_path / "model"
    trained = train({"output_dir": model, "data": {"rename": rename}}, *toy_settings)["test"]
    with open_output(converted := tmp_path / "new.jsonl") as stream:
        examples = read_examples(test, ReadOptions(rename=rename))
        write((Record(e.text, e.spans) for e in examples), "jsonl", stream)
    for file in (test, converted):
        command = ["evaluate", "--model", str(model), str(file), "--json"]
        assert json.loads(CliRunner().invoke(app, command).stdout)["types"] == trained["types"]


@pytest.mark.parametrize("report", ["gold.jsonl", "./train.jsonl", "link.html"])
def test_a_report_never_replaces_an_input(run, save, report):
    save("train.jsonl", *ROWS)
    Path("link.html").symlink_to("gold.jsonl")
    with pytest.raises(UserError, match="would replace an input"):
        run(f"evaluate --model m gold.jsonl --train train.jsonl --report {report}")


def test_the_held_out_sentences_are_found_again(toy_settings, toy_corpus, tmp_path, caplog):
    model = tmp_path / "model"
    dev = train({"output_dir": model}, *toy_settings, "data.dev=null", "train.epochs=1")["dev"]

    def evaluate(file, *options):
        words = ["evaluate", "--model", model, toy_corpus / file, "--json", "--precision=float32"]
        result = CliRunner().invoke(app, [*map(str, words), *options], catch_exceptions=False)
        return json.loads(result.stdout)

    scores = evaluate("train.jsonl", "--held-out")
    assert (scores["texts"], scores["types"]) == (20, dev["types"])
    assert "fair score" not in caplog.text
    assert evaluate("train.jsonl")["texts"] == 200
    assert "fair score" in caplog.text
    with pytest.raises(UserError, match="unchanged file"):
        evaluate("dev.jsonl", "--held-out")
