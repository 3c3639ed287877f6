import json
import os
import pickle
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from starlette.testclient import TestClient
from typer.testing import CliRunner

from bert_crf import Tagger, UserError
from bert_crf.cli.app import app
from bert_crf.rules.folding import folded
from tests import toy

PHONE = r"1[3-9]\d{9}"


def named(entities):
    return [(entity.text, entity.label) for entity in entities]


def matched(expression, text, **options):
    tagger = Tagger()
    tagger.use_patterns({expression: "X"}, **options)
    return [entity.text for entity in tagger.predict(text)]


@pytest.fixture
def patterns(tmp_path):
    path = tmp_path / "p.tsv"
    path.write_bytes(
        f"\ufeff正则,类型\r\n# 电话\r\n{PHONE}\tPHONE \r\n".replace(",", "\t").encode()
    )
    return path


@pytest.mark.parametrize(
    ("expression", "text", "expected"),
    [
        (PHONE, "Tel13800138000，913800138000", ["13800138000"]),
        (r"\d{2}|\d{4}", "2024年", ["2024"]),
        (r"\s*\d*\s*", "有 12 个", ["12"]),
        (r"(?i)(a)\1", "aA", ["aA"]),
        ("ab", "AB ａｂ", []),
        ("(?x) IBM  # a company", "是IBM", ["IBM"]),
        (r"\{1, 2}", "取{1, 2}", ["{1, 2}"]),
    ],
)
def test_what_a_pattern_matches(expression, text, expected):
    assert matched(expression, text) == expected


@pytest.mark.parametrize(
    ("expression", "text", "expected"),
    [
        ("[A-Z]{2}-[0-9]+", "İß ａＢ－１2", ["ａＢ－１2"]),
        (r"（[０-９]+\）", "(1)（２）", ["(1)", "（２）"]),
        (r"\N{FULLWIDTH LEFT PARENTHESIS}中", "（中(中", ["（中", "(中"]),
        (r"\p{InHalfwidthAndFullwidthForms}+", "中（ｂ）", ["（ｂ）"]),
        (r"[^，]+", "甲,乙，丙", ["甲", "乙", "丙"]),
        (r"[\u3001-\u303f\uff0c]\uff01", "a!,!。！", [",!", "。！"]),
    ],
)
def test_a_pattern_across_case_and_width(expression, text, expected):
    assert matched(expression, text, ignore_case=True) == expected


@given(st.text())
def test_folding_keeps_offsets(text):
    assert len(folded(text)) == len(text)


def test_a_dictionary_across_case_and_width(tmp_path):
    tagger = Tagger()
    tagger.use_dictionary({"Ｉbm": "ORG"}, ignore_case=True)
    assert [(e.start, e.text) for e in tagger.predict("İß ＩＢＭ ibm ibms")] == [
        (3, "ＩＢＭ"),
        (7, "ibm"),
    ]
    path = tmp_path / "d.tsv"
    path.write_text("Apple\tORG\napple\tO\n")
    with pytest.raises(UserError, match=r"d.tsv:2: .*d.tsv:1"):
        tagger.use_dictionary(path, ignore_case=True)


def test_the_longest_match_wins_then_a_phrase_then_the_earlier_pattern():
    tagger = Tagger()
    tagger.use_patterns({r"\d+": "Z", r"\d\d": "A", r"\d+元": "O"})
    tagger.use_dictionary({"110": "ZZ"})
    for own in (tagger, pickle.loads(pickle.dumps(tagger))):
        assert named(own.predict("12和110和5元")) == [("12", "Z"), ("110", "ZZ")]


@pytest.mark.parametrize(
    ("line", "message"),
    [("(a\tX", "no regular"), ("a+ X", "expected"), ("a\t1", "expected"), ('"a,"\tX', "quotation")],
)
def test_a_bad_line_is_named(tmp_path, line, message):
    path = tmp_path / "p.tsv"
    path.write_text(f"a\tX\n{line}\n")
    with pytest.raises(UserError, match=f"p.tsv:2: .*{message}"):
        Tagger().use_patterns(path)


@pytest.mark.parametrize(
    "count", ["{1，2}", "{1, 2}", "{1、2}", "{1-2}", "{1~2}", "{１,２}", "｛1,2｝"]
)
def test_a_mistyped_count_is_refused(count):
    with pytest.raises(UserError, match=r"patterns:1: write the count .* as \{1,2\}"):
        matched(rf"\d{count}月", "12月")


@pytest.mark.parametrize("unseen", ["\u3000", "\xa0", "\u200b", "\ufeff ", "\u202c", "\u2003"])
@pytest.mark.parametrize("use", [Tagger.use_dictionary, Tagger.use_patterns])
def test_unseen_characters_around_a_rule_are_ignored(tmp_path, use, unseen):
    path = tmp_path / "p.tsv"
    path.write_text(f"甲\tX\n{unseen}乙\tX\n丙{unseen}\tX\n", "utf-8")
    tagger = Tagger()
    use(tagger, path)
    assert [entity.text for entity in tagger.predict("甲乙丙")] == ["甲", "乙", "丙"]


@pytest.mark.parametrize("option", ["--dictionary", "--patterns"])
@pytest.mark.parametrize("command", ["predict", "evaluate"])
def test_rules_have_their_own_encoding(tmp_path, command, option):
    gold, rules = tmp_path / "gold.jsonl", tmp_path / "rules.tsv"
    gold.write_text('{"text": "去北京", "entities": [[1, 3, "LOC"]]}', "gb18030")

    def run(*more):
        words = [command, option, str(rules), str(gold), "--encoding", "gb18030", *more]
        return CliRunner().invoke(app, words, catch_exceptions=False).stdout

    rules.write_text("北京\tLOC\n", "utf-8")
    from_utf8 = run()
    assert ('"label": "LOC"' if command == "predict" else "100.00") in from_utf8
    rules.write_text("北京\tLOC\n", "gb18030")
    assert run("--rules-encoding", "gb18030") == from_utf8
    with pytest.raises(UserError, match=r"rules.tsv:1: .*pass --rules-encoding gb18030"):
        run()


def test_patterns_are_not_taken_for_a_dictionary(tmp_path):
    path = tmp_path / "p.tsv"
    path.write_text(f"{PHONE}\tPHONE\n# 代码\n[A-Z]+\tCODE\n北京\tLOC\n", "utf-8")
    with pytest.raises(UserError, match=r"p.tsv:1: these are regular expressions"):
        Tagger().use_dictionary(path)
    path.write_text("[Ca]+\tION\nC++\tLANGUAGE\n", "utf-8")
    tagger = Tagger()
    tagger.use_dictionary(path)
    assert named(tagger.predict("含[Ca]+")) == [("[Ca]+", "ION")]


def test_a_slow_pattern_is_stopped_and_named(tmp_path, monkeypatch):
    monkeypatch.setattr("bert_crf.rules.patterns.SECONDS", 0.05)
    path = tmp_path / "p.tsv"
    path.write_text("a\tX\n(好|好好)+$\tX\n", "utf-8")
    tagger = Tagger()
    tagger.use_patterns(path)
    with pytest.raises(UserError, match=r"p.tsv:2: .*stopped"):
        tagger.predict("好" * 80 + "！")


@pytest.mark.parametrize(
    ("expression", "force", "expected"),
    [
        ("很好", False, [("小周", "PER"), ("很好", "NEW"), ("北京大学", "ORG")]),
        ("小周很", False, [("小周很", "NEW"), ("北京大学", "ORG")]),
        ("大学", False, [("小周", "PER"), ("北京大学", "ORG")]),
        ("北京大", True, [("小周", "PER"), ("北京大", "NEW")]),
    ],
)
def test_a_new_type_on_a_flat_model(tiny_model, monkeypatch, expression, force, expected):
    warnings = []
    monkeypatch.setattr("bert_crf.finder.logger.warning", lambda _, new, __: warnings.append(new))
    tagger = Tagger.from_pretrained(tiny_model)
    tagger.use_patterns({expression: "NEW", "没有": "per"}, force=force)
    found = tagger.predict("小周很好北京大学")
    assert [pair for pair in named(found) if pair[0] != "学"] == expected
    assert (warnings, tagger.types) == (["NEW"], ["LOC", "ORG", "PER", "NEW"])


def test_rules_alone_never_import_torch(patterns, tmp_path):
    record = {"text": "打13800138000", "entities": [[1, 12, "PHONE"]]}
    gold = tmp_path / "gold.jsonl"
    toy.save_corpus(gold, [record])
    (tmp_path / "torch.py").write_text("raise SystemExit('torch was imported')")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}

    def run(*words):
        command = [sys.executable, "-m", "bert_crf", *words, "--patterns", patterns, gold]
        return json.loads(subprocess.check_output(command, env=environment))

    assert run("predict")["entities"][0]["text"] == "13800138000"
    scores = run("evaluate", "--json")
    assert (scores["f1"], scores["calibration"]) == (1, None)


def test_serve_takes_rules_alone(patterns, monkeypatch):
    servers = []
    monkeypatch.setattr("uvicorn.Server.run", lambda server, _: servers.append(server))
    words = ["serve", "--port", "0", "--patterns", str(patterns)]
    CliRunner().invoke(app, words, catch_exceptions=False)
    with TestClient(servers[0].config.app, "http://127.0.0.1") as client:
        [entity] = client.post("/predict", json={"text": "打13800138000"}).json()["entities"]
    assert (entity["start"], entity["label"], entity["forced"]) == (1, "PHONE", True)


def test_a_tagger_needs_a_model_or_rules():
    with pytest.raises(UserError, match="no model"):
        Tagger().predict("杭州")


@pytest.mark.parametrize("use", [Tagger.use_dictionary, Tagger.use_patterns])
def test_a_mapping_from_types_to_lists_is_refused_in_words(use):
    with pytest.raises(UserError, match=r"\['北京'\] cannot be a type"):
        use(Tagger(), {"LOC": ["北京"]})


@pytest.mark.parametrize("entries", [[("北京", "LOC")], None])
@pytest.mark.parametrize("use", [Tagger.use_dictionary, Tagger.use_patterns])
def test_rules_that_are_no_mapping_and_no_path_are_refused(use, entries):
    with pytest.raises(UserError, match="is no path"):
        use(Tagger(), entries)


@pytest.mark.parametrize("min_score", [50, -0.1, float("nan"), "0.5"])
def test_a_threshold_that_is_no_probability_is_refused(min_score):
    tagger = Tagger()
    tagger.use_dictionary({"北京": "LOC"})
    with pytest.raises(UserError, match="from 0 to 1"):
        tagger.predict("北京", min_score=min_score)
    with pytest.raises(UserError, match="from 0 to 1"):
        tagger.evaluate([{"text": "北京", "label": [[0, 2, "LOC"]]}], min_score=min_score)
