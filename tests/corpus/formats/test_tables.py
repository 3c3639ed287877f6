import pytest

from bert_crf import UserError
from bert_crf.corpus import Format, ReadOptions, UnlabelledError, read_examples, read_texts

TABLES = {
    "header": "id,text,BIO_anno,class\n1,去北京,O B-LOC I-LOC,0\n",
    "title and empty rows": "语料;;\n;;\n文本;标签;备注\n去北京;O B-LOC I-LOC;好\n;;\n",
    "spaced characters": "text_a\tlabel\n去 北 京\tO B-LOC I-LOC\n",
    "no header": "1\t去 北京\tO B-LOC\n",
    "unknown header": "评论,序列\n去北京,O B-LOC I-LOC\n",
    "PaddleNLP": "text_a\tlabel\n去\x02北\x02京\tO\x02LOC-B\x02LOC-I\n",
    "pandas": ",tokens,ner_tags\n0,\"['去', '北京']\",\"['O', 'B-LOC']\"\n",
    "spaces after commas": "id, text, entities\n1, 去北京, \"[[1, 3, 'LOC']]\"\n",
    "code fence": "```csv\ntext,entity,type\n去北京,北京,LOC\n```\n",
    "tuples": "text,entities\n去北京,\"[(1, 3, 'LOC')]\"\n",
    "NumPy": "tokens,ner_tags\n\"['去'\n '北京']\",['O' 'B-LOC']\n",
    "NumPy with no header": "['去' '北京'],['O' 'B-LOC']\n",
    "NumPy scalars": "text,entities\n去北京,\"[(np.int64(1), np.int64(3), np.str_('LOC'))]\"\n",
    "NumPy arrays": "text,entities\n去北京,\"[array([1, 3, 'LOC'], dtype=object)]\"\n",
    "unknown label column": "text,结果\n去北京,\"{'LOC': ['北京']}\"\n",
    "a row for each entity": "文本,实体,类型\n去北京,北京,LOC\n",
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
        ("tokens,tags\n['好' ... '的'],['O' ... 'O']\n", ":2: NumPy cut"),
        ("甲方,好的,O O\n", ":1: cannot tell the columns apart"),
    ],
)
def test_a_broken_table_is_named(read, content, message):
    with pytest.raises(UserError, match=message):
        read(content)


def test_rows_of_single_entities_are_gathered_by_text(read):
    content = "text,start,end,label\n林岚在沪,0,2,PER\n,3,4,LOC\n好,,,\n林岚在沪,2,3,X\n"
    assert read(content) == ["[林岚|PER][在|X][沪|LOC]", "好"]


@pytest.mark.parametrize(
    ("header", "listed"),
    [
        ("sku,title,content", "'title', 'content'"),
        ("sku,卖点,内容", "'卖点', '内容'"),
        ("甲,乙,丙", "'丙'"),
    ],
)
def test_the_text_column_is_asked_for_and_never_guessed(save, header, listed):
    path = save(f"{header}\n7,苏州产的真丝围巾特价,好\n")
    with pytest.raises(UserError, match=f"{listed}. Choose one with --text-column"):
        list(read_texts(path, ReadOptions(Format.CSV)))
    [record] = read_texts(path, ReadOptions(Format.CSV, text_column=header.split(",")[1]))
    assert record.text == "苏州产的真丝围巾特价"


def test_a_named_text_column_beside_tags(read):
    assert read("甲,乙,丙\n好的,去沪,O B-LOC\n", text_column="乙") == ["去[沪|LOC]"]


@pytest.mark.parametrize(
    "header",
    [
        "text,entity,type,entity,type",
        "text,entity,type,entity.1,type.1",
        "文本,实体,类型,实体2,类型2",
    ],
)
def test_two_entities_in_a_row_are_refused_and_not_halved(read, header):
    with pytest.raises(UserError, match=r"a.csv:1: .* Give each entity a row of its own"):
        read(f"{header}\n小周去北京,小周,PER,北京,LOC\n", "a.csv")


def test_columns_of_one_name_or_of_none_all_pass_through(save):
    path = save("text,tags,note,note,,,\n沪好,B-LOC O,a,b,c,d,\n", "a.csv")
    (example,) = read_examples(path)
    assert example.fields == {"note": "a", "note_2": "b", "column 5": "c", "column 6": "d"}


def test_a_chosen_column_may_hold_tokens(read):
    content = "pieces,tags\n\"['去', '北京']\",O B-LOC\n"
    assert read(content, "a.csv", text_column="pieces") == ["去[北京|LOC]"]


def test_a_number_as_a_key_is_a_string_of_the_text(read):
    assert read("text,entities\n生于2024年,{2024: 'TIME'}\n", "a.csv") == ["生于[2024|TIME]年"]
