import pytest

from bert_crf import UserError
from bert_crf.corpus import UnlabelledError

TABLES = {
    "header": "id,text,BIO_anno,class\n1,去北京,O B-LOC I-LOC,0\n",
    "title and empty rows": "语料;;\n;;\n文本;标签;备注\n去北京;O B-LOC I-LOC;好\n;;\n",
    "spaced characters": "text_a\tlabel\n去 北 京\tO B-LOC I-LOC\n",
    "no header": "1\t去 北京\tO B-LOC\n",
    "unknown header": "评论,序列\n去北京,O B-LOC I-LOC\n",
    "PaddleNLP": "text_a\tlabel\n去\x02北\x02京\tO\x02LOC-B\x02LOC-I\n",
    "pandas": ",tokens,ner_tags\n0,\"['去', '北京']\",\"['O', 'B-LOC']\"\n",
    "tuples": "text,entities\n去北京,\"[(1, 3, 'LOC')]\"\n",
    "Label Studio": 'label,text\n"[{""start"": 1, ""end"": 3, ""labels"": [""LOC""]}]",去北京\n',
}


@pytest.mark.parametrize("content", TABLES.values(), ids=TABLES)
def test_every_table_reads_the_same(read, content):
    assert read(content, "a.csv") == ["去[北京|LOC]"]


def test_quotes_in_tsv_from_a_script_and_from_a_spreadsheet(read):
    assert read('text\ttags\n" 沪\tO B-LOC\n好 "\tO O\n') == ['"[沪|LOC]', '好"']
    assert read('text\ttags\n""" 沪"\tO B-LOC\n') == ['"[沪|LOC]']


def test_a_row_without_tags_is_skipped_and_counted(read, notes):
    assert read('text,tags\n"沪\n好",B-LOC O\n北京,\n') == ["[沪|LOC]好"]
    assert notes.summary() == ["unlabelled records, skipped: 1, first at a.txt:4"]


def test_a_table_without_a_tag_column_is_unlabelled(read):
    with pytest.raises(UnlabelledError):
        read("id,text\n1,去北京\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,tags\n好的,O O\n好,的,O O O\n", ":3: 3 cells"),
        ('text,tags\n好的,O O\n"好的,O O\n', ":3: invalid CSV"),
        ("text,tags\n好的,O O O\n", ":2: 2 tokens but 3 tags"),
        ("甲方,好的,O O\n", ":1: cannot tell the columns apart"),
    ],
)
def test_a_broken_table_is_named(read, content, message):
    with pytest.raises(UserError, match=message):
        read(content)
