import csv
import json
import os
import sys
from pathlib import Path

import pytest

from bert_crf import UserError
from bert_crf.core.spans import MAX_TEXT_LENGTH, MAX_TYPES
from bert_crf.corpus import Format, ReadOptions, Record, UnlabelledError, read_examples, read_texts

CASES = [
    json.loads(line) for line in Path(__file__).with_name("cases.jsonl").read_bytes().splitlines()
]
# These cases allow either the right examples or an error.
REFUSED = (
    "doccano-crlf-counted-once",
    "word-offsets-with-text-and-tokens",
    "pipe-spans-inclusive",
    "uie-prompt-rows",
    "empty-field-beside-a-full-one",
)
COLUMNS = "去 O\n北 B-LOC\n京 I-LOC\n"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
@pytest.mark.parametrize("windows", [False, True])
def test_cases(save, case, windows):
    content = case["content"]
    if windows:
        content = "\ufeff" + content.lstrip("\ufeff").replace("\r", "").replace("\n", "\r\n")
    examples = read_examples(save(content, case["file"]))
    if "error" in case and ("examples" not in case or case["name"] in REFUSED):
        with pytest.raises(UserError) as error:
            list(examples)
        assert all(part in str(error.value) for part in case["error"])
    else:
        found = [[e.text, [[s.start, s.end, s.label] for s in e.spans]] for e in examples]
        assert found == case["examples"]


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16"])
def test_another_encoding_is_named_by_the_error_and_read_on_request(read, encoding):
    with pytest.raises(UserError, match=encoding):
        read(COLUMNS.encode(encoding))
    assert read(COLUMNS.encode(encoding), encoding=encoding) == ["去[北京|LOC]"]


def test_a_bad_byte_is_found_on_its_line(read):
    with pytest.raises(UserError, match=r"^a\.txt:9001: "):
        read(COLUMNS.encode() * 3000 + b"\xff O\n")


def test_types_are_merged_and_dropped(read):
    content = "京 B-GPE\n沪 B-LOC\n我 B-PER\n"
    assert read(content, rename={"GPE": "LOC", "PER": None}) == ["[京|LOC][沪|LOC]我"]


def test_repairs_are_logged_when_nobody_collects_them(save, monkeypatch):
    logged = []
    monkeypatch.setattr("bert_crf.corpus.notes.logger.warning", lambda _, line: logged.append(line))
    [example] = read_examples(save('{"text": "沪 ", "label": [[0, 2, "X"], [0, 1, "X"]]}'))
    assert len(example.spans) == 1
    assert logged == [
        "spans trimmed of white space: 1, first at a.txt:1",
        "repeated spans, kept once: 1, first at a.txt:1",
    ]


@pytest.mark.parametrize(
    "content", ["今天去北京。\n见 http://a.cn/b\n", '{"id": 0, "text": "好"}\n']
)
def test_a_file_without_labels(read, content):
    with pytest.raises(UnlabelledError):
        read(content)


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"text": "\ud83d", "label": []}, "half of a character"),
        ({"text": "a" * (MAX_TEXT_LENGTH + 1), "label": []}, "Split"),
        ({"text": "a", "label": [[0, 1, f"T{n}"] for n in range(MAX_TYPES + 1)]}, "types allowed"),
        ({"text": "a", "label": [[0, 1, "\x1b[2J"]]}, "invisible"),
    ],
)
def test_limits(read, record, message):
    with pytest.raises(UserError, match=rf"^a\.txt:1: .*{message}"):
        read(json.dumps(record))


def test_an_endless_line_is_refused(read, monkeypatch):
    monkeypatch.setattr("bert_crf.corpus.parsing.input_file.MAX_LINE_LENGTH", 100)
    with pytest.raises(UserError, match=":2: a line must be under"):
        read("好 O\n" + "a" * 200)


def test_loose_files_in_a_folder_are_not_pooled(save, marked):
    save(COLUMNS, "train.txt")
    with pytest.raises(UserError, match="Name one of its files"):
        marked(".")


def test_plain_texts_keep_every_line(save):
    records = read_texts(save("\ufeff甲\r\n\n 乙\u2028丙\r丁"))
    assert [record.text for record in records] == ["甲", "", " 乙\u2028丙\r丁"]
    assert [record.text for record in read_texts(save("甲\r\r乙\r"))] == ["甲", "", "乙"]


def test_other_fields_of_a_text_pass_through(save):
    expected = [Record("北京", (), {"id": "7"})]
    assert list(read_texts(save('{"id": "7", "text": "北京"}\n', "a.jsonl"))) == expected
    assert list(read_texts(save("id,text\n7,北京\n"), ReadOptions(Format.CSV))) == expected


@pytest.mark.parametrize(("format", "line"), [(None, "好"), (Format.JSONL, '{"text": "好"}')])
def test_standard_input_is_read_as_it_arrives(monkeypatch, format, line):
    reading, writing = os.pipe()
    with os.fdopen(reading) as stdin, os.fdopen(writing, "wb", buffering=0) as pipe:
        monkeypatch.setattr(sys, "stdin", stdin)
        pipe.write(f"{line}\n".encode())
        assert next(read_texts(None, ReadOptions(format))).text == "好"


def test_advice_can_name_config_keys_and_leaves_file_names_alone(read):
    with pytest.raises(UserError, match="--encoding gb18030") as error:
        read(COLUMNS.encode("gb18030"), "news--format2.txt")
    message = str(error.value.in_config_terms())
    assert message.startswith("news--format2.txt:")
    assert "pass data.encoding=gb18030;" in message


def test_an_encoding_that_was_given_is_not_advised_again(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("好\n", "utf-8")
    with pytest.raises(UserError, match=r"a.txt:1: .*as UTF-8, and leave out --encoding\.$"):
        list(read_texts(path, ReadOptions(encoding="gb18030")))


def test_a_long_cell_is_read_without_changing_the_callers_csv_limit(read):
    text = "好" * 200_000
    assert read(f"text,entities\n{text},[]\n") == [text]
    assert csv.field_size_limit() == 131_072
