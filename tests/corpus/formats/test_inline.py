import pytest

from bert_crf import UserError
from bert_crf.corpus import UnlabelledError, read_examples

MARKS = [
    "<LOC>北京</LOC>",
    '<ENAMEX TYPE="LOC">北京</ENAMEX>',
    "<START:LOC> 北京 <END>",
    "{{LOC:北京}}",
    "[@北京#LOC*]",
    "[北京](LOC)",
    "[北京/LOC]",
    "[LOC 北京]",
]


@pytest.mark.parametrize("mark", MARKS)
def test_every_style_reads_the_same(read, mark):
    assert read(f"{mark}好\n\n没有\n去{mark}\n") == ["[北京|LOC]好", "没有", "去[北京|LOC]"]


def test_elements_may_nest(save):
    [example] = read_examples(save("在<ORG><LOC>苏州</LOC>大学</ORG>"))
    assert [(s.start, s.end, s.label) for s in example.spans] == [(1, 3, "LOC"), (1, 5, "ORG")]


def test_a_broken_mark_is_named(read):
    with pytest.raises(UserError, match=r"^a\.txt:2: the mark at '<LOC>沪</ORG>'"):
        read("<LOC>京</LOC>\n<LOC>沪</ORG>\n")


@pytest.mark.parametrize(
    "line", ["<p>去<b>北京</b></p>", "见[官网](https://a.cn)", "好[哈哈][1, 2]"]
)
def test_ordinary_markup_is_no_labels(read, line):
    with pytest.raises(UnlabelledError):
        read(line)


@pytest.mark.parametrize(
    "labels",
    [
        "\t1 3 LOC",
        '\t[[1, 3, "LOC"]]',
        '\t{"地名": ["北京"]}',
        " (北京, LOC)",
        "/ns了/u的/u地/n",
        "_ns 了_u",
        "【沪|地名】",
    ],
)
def test_labels_in_an_unknown_layout_do_not_pass_for_plain_text(read, labels):
    with pytest.raises(UserError, match="looks like labels"):
        read(f"去北京{labels}\n")
