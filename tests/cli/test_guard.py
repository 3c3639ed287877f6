"""No command overwrites what it reads, drops an option, or writes a format under a wrong name."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import datasets
import pytest
from typer.testing import CliRunner

from bert_crf import UserError
from bert_crf.cli import app as command_line

GOLD = '{"text": "去杭州", "entities": [[1, 3, "PER"]]}\n'
FILES = {
    "gold.jsonl": GOLD,
    "sentences.txt": "去 杭 州\n",
    "tags.txt": "O B-LOC I-LOC\n",
    "brat/1.txt": "去杭州",
    "brat/1.ann": "T1\tLOC 1 3\t杭州\n",
    "names.txt": "杭州\tLOC\n",
    "in.txt": "去杭州\n",
}


@pytest.fixture(autouse=True)
def folder(tiny_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(tiny_model, "m")
    Path("brat").mkdir()
    for name, content in FILES.items():
        Path(name).write_text(content, "utf-8")
    os.link("in.txt", "twin.txt")


def run(line):
    result = CliRunner().invoke(command_line.app, line.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "evaluate --model m sentences.txt --report tags.txt",
        "evaluate --model m gold.jsonl --report m/metrics.json",
        "review --model m brat/1.txt -o brat/1.ann",
        "convert brat -o brat/1.txt",
        "convert gold.jsonl --to label-studio -o gold.jsonl",
        "predict --model m --format parallel sentences.txt -o tags.txt",
        "predict --model m in.txt -o twin.txt",
        "predict --model m in.txt -o m/model.safetensors",
        "predict --model m in.txt --dictionary names.txt -o names.txt",
    ],
)
def test_nothing_that_is_read_is_replaced(line):
    before = contents()
    with pytest.raises(UserError, match="would replace an input"):
        run(line)
    assert contents() == before


def test_a_saved_dataset_is_an_input():
    datasets.Dataset.from_dict({"tokens": [["沪"]], "tags": [["B-LOC"]]}).save_to_disk("saved")
    with pytest.raises(UserError, match="would replace an input"):
        run("convert saved -o saved/state.json")


def test_redirected_streams_are_guarded_too(monkeypatch):
    original = os.dup(0)
    with Path("in.txt").open() as file, pytest.raises(UserError, match="would replace an input"):
        monkeypatch.setattr(sys, "stdin", file)
        os.dup2(file.fileno(), 0)
        try:
            run("predict --model m -o in.txt")
        finally:
            os.dup2(original, 0)
    with Path("gold.jsonl").open("a") as file:
        words = [sys.executable, "-m", "bert_crf", "convert", "gold.jsonl"]
        done = subprocess.run(words, stdout=file, stderr=subprocess.PIPE)
    assert b"would replace an input" in done.stderr
    assert Path("gold.jsonl").read_text("utf-8") == GOLD


def test_earlier_results_beside_an_input_are_replaced():
    for _ in range(2):
        run("predict --model m in.txt -o m/out.jsonl")
        run("convert brat -o brat/all.jsonl")
    assert json.loads(Path("m/out.jsonl").read_bytes())["text"] == "去杭州"


@pytest.mark.parametrize(
    ("line", "option"),
    [
        ("predict --model m --model=n in.txt", "--model"),
        ("convert gold.jsonl -o a --output b", "--output"),
        ("evaluate --model m gold.jsonl --train a --train b", "--train"),
        ("train --config a.yaml --config b.yaml", "--config"),
    ],
)
def test_a_repeated_option_is_refused(line, option):
    with pytest.raises(UserError, match=f"^{option} is given more than once"):
        run(line)


@pytest.mark.parametrize(
    ("line", "start"),
    [
        ("predict --model m in.txt -o out.HTM", "<!"),
        ("review --model m gold.jsonl -o out.htm", "<!"),
        ("predict --model m in.txt -o out.conll", "去\tO"),
        ("convert gold.jsonl -o out.conll", "去\tO"),
        ("convert gold.jsonl -o out.txt", "{"),
        ("convert gold.jsonl --to jsonl -o out.conll", "{"),
    ],
)
def test_the_suffix_chooses_the_format(line, start):
    run(line)
    assert Path(line.split()[-1]).read_text("utf-8").startswith(start)


@pytest.mark.parametrize(
    "line",
    [
        "predict --model m in.txt -o out.xls",
        "review --model m gold.jsonl -o out.xlsx",
        "convert gold.jsonl -o out.html",
        "evaluate --model m gold.jsonl --report out.csv",
    ],
)
def test_a_suffix_that_cannot_be_written_is_refused(line):
    with pytest.raises(UserError, match="cannot write"):
        run(line)
    assert not list(Path().glob("out.*"))


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (MemoryError(), "Out of memory"),
        (RuntimeError("DefaultCPUAllocator: can't allocate memory"), "Out of memory"),
        (KeyboardInterrupt(), "130"),
    ],
)
def test_no_memory_and_ctrl_c_give_no_traceback(monkeypatch, error, status):
    def fail(**_):
        raise error

    monkeypatch.setattr(command_line, "app", fail)
    monkeypatch.setattr(command_line, "show_logs", lambda: None)
    monkeypatch.setattr(command_line, "ending_the_process", nullcontext)  # it would end pytest's
    with pytest.raises(SystemExit, match=status):
        command_line.main()


def test_messages_through_a_pipe_are_utf8_whatever_the_code_page():
    words = [sys.executable, "-m", "bert_crf", "convert", "没有.txt"]
    done = subprocess.run(words, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "gbk"})
    assert done.stderr.decode().startswith("没有.txt: no such file")
