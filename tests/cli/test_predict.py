import json
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from bert_crf import UserError
from bert_crf.cli.app import app
from bert_crf.corpus import read_examples

SCRIPT = Path(__file__).parents[2] / "predict.py"


@pytest.fixture
def predict(tiny_model, tmp_path):
    def run(content, *words, name="in.txt"):
        (path := tmp_path / name).write_bytes(content.encode())
        words = ["predict", "--model", tiny_model, path, *words]
        return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout

    return run


def test_each_line_gets_one_result_that_training_reads_back(predict, tmp_path):
    predict("\ufeff小周在杭州\r\n\r\n去\u2028沪", "--output", tmp_path / "out.jsonl")
    lines = (tmp_path / "out.jsonl").read_text("utf-8").removesuffix("\n").split("\n")
    records = [json.loads(line) for line in lines]
    assert [record["text"] for record in records] == ["小周在杭州", "", "去\u2028沪"]
    entity = records[0]["entities"][1]
    assert 0.5 < entity.pop("score") <= 1
    assert entity == {"start": 3, "end": 5, "label": "LOC", "text": "杭州"}
    assert len(next(read_examples(tmp_path / "out.jsonl")).spans) == 2


def test_other_fields_pass_through(predict):
    assert json.loads(predict('{"id": 7, "text": "沪"}', name="in.jsonl"))["id"] == 7


def test_dictionary_entries_are_marked(predict, tmp_path):
    (tmp_path / "names.tsv").write_text("很好\tPER\n", "utf-8")
    record = json.loads(predict("很好在杭州", "--dictionary", tmp_path / "names.tsv"))
    assert [entity.get("forced") for entity in record["entities"]] == [True, None]


def test_text_stays_text_in_a_terminal_and_in_a_page(predict):
    coloured = predict("\x1b[2J[bold]去杭州", "--to", "colour")
    assert "\x1b[2J" not in coloured
    assert "杭州\x1b[0m" in coloured
    assert "<script>x" not in predict("<script>x去杭州", "--to", "html")


def test_the_input_is_never_overwritten(predict, tmp_path):
    with pytest.raises(UserError, match="would replace an input"):
        predict("沪", "--output", tmp_path / "in.txt")


def test_standard_input_is_answered_line_by_line_and_errors_are_short(tiny_model):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, SCRIPT, "--model", tiny_model], **pipes) as process:
        process.stdin.write("去杭州\n".encode())
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["entities"][0]["text"] == "杭州"
        _, errors = process.communicate("去杭州\n".encode("gbk"), timeout=60)
    assert process.returncode == 1
    assert errors.decode().startswith("<stdin>:2:")
    assert errors.count(b"\n") == 1


def test_dictionaries_add_up(predict, tmp_path):
    (tmp_path / "a.tsv").write_text("很好\tPER\n", "utf-8")
    (tmp_path / "b.tsv").write_text("今天\tORG\n", "utf-8")
    words = ["--dictionary", tmp_path / "a.tsv", "--dictionary", tmp_path / "b.tsv"]
    entities = json.loads(predict("很好在今天", *words))["entities"]
    assert [(e["text"], e["label"]) for e in entities] == [("很好", "PER"), ("今天", "ORG")]


def test_the_text_column_can_be_named(predict):
    table, words = "title,content\n去杭州,很好\n", ["--text-column", "title"]
    record = json.loads(predict(table, *words, name="in.csv"))
    assert (record["text"], record["content"]) == ("去杭州", "很好")
    with pytest.raises(UserError, match="needs a format"):
        predict(table, *words, name="in.txt")
