"""Entities as a language model lists them: strings with no offsets."""

import json

import pytest

from bert_crf import UserError
from bert_crf.corpus.parsing.mentions import Mention, mark

TEXT = "林岚去了苏州和杭州"
EXPECTED = ["[林岚|PER]去了[苏州|LOC]和[杭州|LOC]"]
PAIRS = [("林岚", "PER"), ("苏州", "LOC"), ("杭州", "LOC")]
BY_TYPE = {"PER": ["林岚"], "LOC": ["苏州", "杭州"], "ORG": []}
ANSWERS = [
    BY_TYPE,
    {"PER": "林岚", "LOC": "苏州、杭州", "ORG": "无", "TIME": None},
    {"entities": BY_TYPE, "reason": "好"},
    dict(PAIRS),
    PAIRS,
    [(label, text) for text, label in PAIRS],
    [{label: text} for text, label in PAIRS],
    [{"entity": text, "type": label} for text, label in PAIRS],
    [{"实体": text, "类型": label, "score": 0.9} for text, label in PAIRS],
    [{"entity": label, "value": text} for text, label in PAIRS],
    {"result": [{"id": 1, "surface": text, "label": label} for text, label in PAIRS]},
    [{"type": label, "entities": texts} for label, texts in BY_TYPE.items()],
    {label: [{"text": text} for text in texts] for label, texts in BY_TYPE.items()},
]


def dump(value):
    return json.dumps(value, ensure_ascii=False)


def chat(answer, *first):
    turns = [*first, ("user", TEXT), ("assistant", answer)]
    return {"messages": [{"role": role, "content": content} for role, content in turns]}


@pytest.mark.parametrize("answer", ANSWERS)
@pytest.mark.parametrize(
    "record",
    [
        lambda answer: {"text": TEXT, "entities": answer},
        lambda answer: {"instruction": "抽取", "input": TEXT, "output": dump(answer)},
        lambda answer: {"input": TEXT, "output": f"结果[1]：\n```json\n{dump(answer)}\n```\n完"},
        lambda answer: chat(f"<think>[想]</think>{dump(answer)}", ("system", "抽取")),
    ],
    ids=["field", "output", "fenced", "chat"],
)
def test_every_spelling_reads_the_same(read, record, answer):
    assert read(dump(record(answer))) == EXPECTED


def test_types_may_bear_the_names_of_fields(read):
    answer = {"name": ["林岚"], "position": ["苏州"], "text": []}
    assert read(dump({"text": TEXT, "label": answer})) == ["[林岚|name]去了[苏州|position]和杭州"]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("{}", "去沪"),
        ('{"X": "去", "X": ["沪"]}', "[去|X][沪|X]"),
        ("无。", "去沪"),
        ("去<LOC>沪</LOC>", "去[沪|LOC]"),
        ("去[沪/LOC]", "去[沪|LOC]"),
    ],
)
def test_answers_of_other_kinds(read, answer, expected):
    assert read(dump({"input": "去沪", "output": answer})) == [expected]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"input": TEXT, "output": "人名：林岚"}, "is not JSON"),
        ({"input": TEXT, "output": '{"PER": ["林岚"], "LOC": ["苏'}, "is not JSON"),
        ({"instruction": f"抽取：{TEXT}", "input": "", "output": "{}"}, "from the instruction"),
        (chat("{}"), "from the instruction"),
    ],
)
def test_an_answer_that_cannot_be_read_is_refused(read, record, message):
    with pytest.raises(UserError, match=rf"^a\.txt:1: .*{message}"):
        read(dump(record))


@pytest.mark.parametrize(
    ("text", "strings", "places"),
    [
        ("苏州大学在苏州", ["苏州", "苏州大学"], [(0, 4), (5, 7)]),
        ("苏州大学", ["苏州", "苏州大学"], [(0, 2), (0, 4)]),
        ("Annual Ann", ["Ann", "Ann"], [(7, 10)]),
        ("iPhone15", ["iPhone"], [(0, 6)]),
        ("哈哈哈", ["哈哈"], [(0, 2)]),
    ],
)
def test_which_occurrences_are_marked(text, strings, places):
    spans = mark(text, [Mention(string, "X") for string in strings])
    assert sorted((span.start, span.end) for span in spans) == places


def test_missing_strings_are_shown_and_many_are_refused(read, notes):
    lines = [dump({"text": TEXT, "label": {"LOC": ["苏州", place]}}) for place in "沪京津"]
    assert len(read("\n".join(lines[:2]))) == 2
    assert notes.summary()[0].endswith(": 2, first at a.txt:1 ('沪'), a.txt:2 ('京')")
    with pytest.raises(UserError, match=r"^a\.txt:1: 3 of 6 .*'津' on line 3"):
        read("\n".join(lines))
