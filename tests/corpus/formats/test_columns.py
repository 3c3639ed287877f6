import pytest

from bert_crf import UserError

LAYOUTS = {
    "mixed white space": "去\tO\n北  B-LOC \n 京\u3000I-LOC\n\n沪 B-LOC\n",
    "old Mac line ends": "去 O\r北 B-LOC\r京 I-LOC\r\r沪 B-LOC\r",
    "commas": "去,O\n北,B-LOC\n京,I-LOC\n,\n沪,B-LOC\n",
    "commas and spaces": "word, tag\n去, O\n北, B-LOC\n京, I-LOC\n, \n沪, B-LOC\n",
    "all quoted": '"去";"O"\n"北";"B-LOC"\n"京";"I-LOC"\n"";""\n"沪";"B-LOC"\n',
    "trailing cells": "去\tO\t\t\n北\tB-LOC\t\t\n京\tI-LOC\t\t\n\t\t\t\n沪\tB-LOC\t\t\n",
    "slashes": "去/O\n北/B-LOC\n京/I-LOC\n\n沪/B-LOC\n",
    "tag first": "O 去\nB-LOC 北\nI-LOC 京\n\nB-LOC 沪\n",
    "numbered": "# id = 1\n1\t去\tO\n2\t北\tB-LOC\n3\t京\tI-LOC\n\n# id = 2\n1\t沪\tB-LOC\n",
    "part of speech last": "去 O v\n北 B-LOC ns\n京 I-LOC ns\n\n沪 B-LOC j\n",
    "word marks last": "去 O S\n北 B-LOC B\n京 I-LOC E\n\n沪 B-LOC S\n",
    "title and remarks": "语料\n字,标签,备注\n去,O\n北,B-LOC,好\n京,I-LOC\n,,好\n沪,B-LOC\n",
    "predictions first": "word,pred,true\n去,O,O\n北京,O,B-LOC\n,,\n沪,B-PER,B-LOC\n",
    "equal tag columns": "去 O O\n北京 B-LOC B-LOC\n\n沪 B-LOC B-LOC\n",
    "sentence ids": "sentence_id,words,labels\n0,去,O\n0,北京,B-LOC\n1,沪,B-LOC\n",
    "id on the first row": "Sentence #,Word,Tag\nS 1,去,O\n,北京,B-LOC\nS 2,沪,B-LOC\n",
    "unnamed sentence ids": "7 去 O\n7 北 B-LOC\n7 京 I-LOC\n8 沪 B-LOC\n",
}


@pytest.mark.parametrize("content", LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_reads_the_same(read, content):
    assert read(content) == ["去[北京|LOC]", "[沪|LOC]"]


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ('去,O\n",",O\n"""",O\n,,O\n', '去,",'),
        ('去\tO\n"\tO\n""""\tO\n","\tO\n', '去"",'),
        ('去\tv\tO\n"\t"\tO\n', '去"'),
        ("去\tO\n\tO\n\u3000\tO\n了\tO\n", "去 \u3000了"),
        ('去\tO\n""\tO\n"沪"\tO\n', '去"""沪"'),
        ("[ O\n{ O\n", "[{"),
        (", O\n", ","),
        ("1 O 北\n2 O 京\n", "12"),
    ],
)
def test_tokens_that_look_like_syntax(read, content, text):
    assert read(content) == [text]


def test_choice_between_tag_columns_is_reported(read, notes):
    assert read("沪 B-NP B-LOC\n好 B-VP O\n") == ["[沪|LOC]好"]
    assert "several tag columns" in notes.summary()[0]


@pytest.mark.parametrize("line", ["京 LOC", "京 0", "京 I-", "京 都 I-LOC", "O", "京 B-LOC|B-ORG"])
def test_a_broken_line_is_named(read, line):
    with pytest.raises(UserError, match=r"^a\.txt:4: "):
        read(f"去 O\n了 O\n北 B-LOC\n{line}\n了 O\n")


def test_unnamed_tag_columns_are_refused_where_they_first_differ(read):
    with pytest.raises(UserError, match=r"^a\.txt:401: columns 2 and 3"):
        read("好 O O\n" * 400 + "沪 B-LOC O\n")


@pytest.mark.parametrize("content", ["去,0\n了,0\n苏,1\n州,2\n", "苏 LOC\n州 LOC\n沪 LOC\n好 O\n"])
def test_columns_of_faulty_tags_do_not_pass_for_plain_text(read, content):
    with pytest.raises(UserError, match=r"^a\.txt:1: .* is not a tag"):
        read(content)


def test_a_begin_tag_on_every_character_is_refused(read):
    content = "林 B-PER\n岚 B-PER\n去 O\n苏 B-LOC\n州 B-LOC\n"
    with pytest.raises(UserError, match=r"^a\.txt:1: every token .*'B-PER'"):
        read(content)
    assert read(content.replace("B-", "S-")) == ["[林|PER][岚|PER]去[苏|LOC][州|LOC]"]
    assert read("中 B-LOC\n美 B-LOC\n\n" * 9 + "北 B-LOC\n京 I-LOC\n")[0] == "[中|LOC][美|LOC]"
