import json
import logging
from pathlib import Path

import pytest

from bert_crf import UserError, progress
from tests.sheets import read_workbook

FILES = {
    "a.txt": "\ufeff很好\r\n去杭州\r\n",
    "inner/b.csv": "file,text\nx,沪\n",
    ".hidden": "沪",
    "~$open.xlsx": "",
}


@pytest.fixture(autouse=True)
def folder(tag):
    Path("docs/inner").mkdir(parents=True)
    for name, content in FILES.items():
        Path("docs", name).write_bytes(content.encode())


def records(lines):
    return [json.loads(line) for line in lines.splitlines()]


def test_each_result_says_where_it_came_from(tag):
    first, second, third = records(tag("docs"))
    assert (first["line"], second["line"], Path(second["file"])) == (1, 2, Path("docs/a.txt"))
    assert (third["file"], Path(third["file_2"]).name, third["line"]) == ("x", "b.csv", 2)
    assert "a.txt:2: " in tag("docs --to colour")


def test_a_documents_offsets_point_into_its_file(tag):
    [record] = records(tag("--documents docs/a.txt"))
    assert (Path(record["file"]).name, record["text"]) == ("a.txt", "很好\r\n去杭州\r\n")
    assert [(entity["start"], entity["end"]) for entity in record["entities"]] == [(5, 7)]


def test_a_folder_as_one_table(tag):
    tag("docs -o out.xlsx")
    header, *rows = read_workbook("out.xlsx")["results"]
    assert header == ["file_2", "line", "text", "file", "LOC", "ORG", "PER"]
    assert [row[1:4] for row in rows] == [[1, "很好", ""], [2, "去杭州", ""], [2, "沪", "x"]]


@pytest.mark.parametrize("mode", ["", "--documents"])
def test_unreadable_files_cost_only_themselves(tag, mode, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("bert_crf"), "handlers", [caplog.handler])
    monkeypatch.setattr("bert_crf.core.decoder.MAX_TEXT_SCORES", 1_000_000)
    Path("docs/0.txt").write_bytes("去杭州".encode("gbk"))
    Path("docs/1.xlsx").write_text("damaged")
    Path("docs/2.txt").write_text("好" * 200_000, "utf-8")
    with pytest.raises(UserError, match="4 of 6 files"):
        tag(f"{mode} docs missing.txt -o out.jsonl")
    assert Path("out.jsonl").read_text("utf-8") == tag(f"{mode} docs/a.txt docs/inner")
    for name in ("0.txt:1: ", "1.xlsx", "2.txt:1: ", "missing.txt"):
        assert name in caplog.text


def test_an_earlier_result_outlives_a_run_that_reads_nothing(tag):
    Path("out.jsonl").write_text("earlier")
    with pytest.raises(UserError, match="2 of 2 files"):
        tag("x.txt y.txt -o out.jsonl")
    assert Path("out.jsonl").read_text() == "earlier"


def test_no_file_that_is_read_is_replaced(tag):
    Path("sentences.txt").write_text("沪\n", "utf-8")
    Path("tags.txt").write_text("B-LOC\n")
    for line in ("docs -o docs/a.txt", "--format parallel docs sentences.txt -o tags.txt"):
        with pytest.raises(UserError, match="would replace an input"):
            tag(line)


def test_long_work_shows_the_time_left(tag, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("bert_crf"), "handlers", [caplog.handler])
    caplog.set_level(logging.INFO, "bert_crf")
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    Path("long.txt").write_text((" " * 998 + "\n") * 124)
    tag("long.txt -o out.csv")
    assert caplog.messages[0].startswith("100 texts done, 80%, 0:00:")
