import pytest

from bert_crf import UserError
from bert_crf.corpus.phrases import read_phrases

TYPES = ["PER", "LOC"]
FILES = {
    "tabs": "林岚\tPER\n\n苏州\tLOC\n",
    "commas": "\ufeff林岚,PER,,\r\n,,,\r\n苏州, LOC\r\n",
    "Chinese commas": "林岚，PER\n苏州，LOC\n",
    "spaces": "林岚 PER\n苏州\u3000LOC \n",
    "quotes": '"林岚";"PER"\n"苏州";"LOC"\n',
    "another case": "林岚\tper\n苏州\tLoc\n",
    "header": "地名表,类型\n林岚,PER\n苏州,LOC\n",
    "title and more columns": "词表\n序号,类型,词语,备注\n1,PER,林岚,\n2,LOC,苏州,好\n",
    "header with spaces": "word type\n林岚 PER\n苏州 LOC\n",
    "type first": "PER\t林岚\nLOC\t苏州\n",
    "remarks": "林岚,PER,作者\n苏州\u200b,ＬＯＣ\n",
    "code fence": "```csv\n林岚,PER\n苏州,LOC\n```\n",
    "comment": "# 人和地方\n林岚 PER\n苏州 LOC\n",
    "jieba": "林岚 3 nr\n云计算 5\n好用 9 a\n苏州 ns\n",
    "jieba with types": "林岚 3 PER\n苏州 100 LOC\n",
}


@pytest.mark.parametrize("content", FILES.values(), ids=FILES)
def test_every_spelling_reads_the_same(save, content):
    assert read_phrases([save(content)], TYPES) == {"林岚": "PER", "苏州": "LOC"}


@pytest.mark.parametrize(
    ("line", "phrase"),
    [
        ("Port Elin LOC", "Port Elin"),
        ('"Elin, Port",LOC', "Elin, Port"),
        ("Elin, Port\tLOC", "Elin, Port"),
        ("Pier 39\tLOC", "Pier 39"),
        ("码头 39,LOC", "码头 39"),
        ('"""老""街"\tLOC', '"老"街'),
        ("#1街\tLOC", "#1街"),
    ],
)
def test_a_phrase_may_hold_separators(save, line, phrase):
    assert read_phrases([save(line)], TYPES) == {phrase: "LOC"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("苏州,300", "expected a phrase"),
        ("New York", "expected a phrase"),
        ("Pier 39 CITY", "39 may be a frequency"),
        ("苏州", "expected a phrase"),
        ("苏州,杭州,LOC", "expected a phrase"),
        ("Pier 39 LOC", "39 may be a frequency"),
    ],
)
def test_a_broken_line_is_named(save, line, message):
    with pytest.raises(UserError, match=rf"^a\.txt:2: {message}"):
        read_phrases([save(f"林岚 PER\n{line}\n")], TYPES)


@pytest.mark.parametrize(
    "name", ["tabs", "commas", "spaces", "quotes", "header", "comment", "jieba"]
)
def test_a_file_needs_no_model(save, name):
    assert read_phrases([save(FILES[name])], []) == {"林岚": "PER", "苏州": "LOC"}


def test_files_add_up_and_a_conflict_names_both_places(save):
    first, second = save("沪 LOC\n林岚 PER\n"), save("苏州,LOC\n沪,LOC\n", "b.csv")
    assert read_phrases([first, second], TYPES) == {"沪": "LOC", "林岚": "PER", "苏州": "LOC"}
    with pytest.raises(UserError, match=r"^c\.txt:1: .* at a\.txt:2\."):
        read_phrases([first, second, save("林岚 LOC", "c.txt")], TYPES)
