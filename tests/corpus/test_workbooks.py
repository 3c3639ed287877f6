import pytest

from bert_crf import UserError
from bert_crf.corpus import ReadOptions, read_texts
from bert_crf.corpus.phrases import read_phrases
from tests.sheets import save_workbook

SHEETS = {
    "tags": [
        ["语料"],
        [],
        ["id", "文本", "标签"],
        [1, "去北京", "O B-LOC I-LOC"],
        [],
        [2, "好", ""],
    ],
    "no header": [["去北京", "O B-LOC I-LOC"]],
    "a margin": [["", "text", "entities"], ["", "去北京", '{"LOC": ["北京"]}']],
    "offsets as numbers": [["text", "start", "end", "type"], ["去北京", 1, 3, "LOC"]],
    "a row for each character": [["去", "O"], ["北", "B-LOC"], ["京", "I-LOC"]],
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.XLSX"


def texts(path, **options):
    return [record.text for record in read_texts(path, ReadOptions(**options))]


@pytest.mark.parametrize("rows", SHEETS.values(), ids=SHEETS)
def test_every_sheet_reads_as_its_csv_does(marked, path, rows):
    assert marked(save_workbook(path, rows)) == ["去[北京|LOC]"]


def test_quotes_and_digits_as_characters(marked, path):
    rows = [['"', "O"], [7, "O"], ["沪", "B-LOC"], [], ["好", "O"]]
    assert marked(save_workbook(path, rows)) == ['"7[沪|LOC]', "好"]


def test_an_error_names_the_row_whatever_line_breaks_cells_hold(marked, path):
    rows = [[], ["text", "entities"], ['"沪"\t\n好', "[]"], ["好", "[[0, 9, 'LOC']]"]]
    with pytest.raises(UserError, match=r"a\.XLSX:4: "):
        marked(save_workbook(path, rows))


def test_a_dictionary(path):
    rows = [["词表"], [], ["类型", "词语", "备注"], ["LOC", "苏州,园区"], [], ["org", 360, "公司"]]
    phrases = read_phrases([save_workbook(path, rows)], ["LOC", "ORG"])
    assert phrases == {"苏州,园区": "LOC", "360": "ORG"}


def test_a_sheet_is_asked_for_if_several_could_be_meant(path):
    save_workbook(path, 空=[], 说明=[["请勿外传"]], 一月=[["text"], ["沪"]])
    assert texts(path) == ["沪"]
    save_workbook(path, 说明=[["请勿外传"]], 一月=[["sku", "品名"], [1, "沪"]])
    assert texts(path) == ["沪"]
    save_workbook(path, 一月=[["text"], ["沪"]], 二月=[["text"], ["京"]])
    with pytest.raises(UserError, match="'一月', '二月' with --sheet"):
        texts(path)
    assert texts(path, split="二月") == ["京"]


def test_a_damaged_workbook_is_named(path):
    path.write_bytes(save_workbook(path, [["text"]]).read_bytes()[:500])
    with pytest.raises(UserError, match=r"a\.XLSX: not a readable workbook"):
        texts(path)


@pytest.mark.parametrize(
    "content",
    [
        "sku,品名,price\nA1,去北京,3\n",
        "导出于,2024-01-02\n\nsku;品名;price\nA1;去北京;3,5\n",
        "商品名称\n去北京\n",
        "去北京\n",
        "text,sizes\n去北京,S M L\n",
        "制表人,小周,\nsku,品名,price\nA1,去北京,3\n",
        ",title\n0,去北京\n",
    ],
)
def test_the_only_column_of_words_is_the_text(save, content):
    assert texts(save(content, "a.csv")) == ["去北京"]


def test_a_first_row_of_data_is_never_taken_for_a_header(save):
    with pytest.raises(UserError, match=":1: this row seems to be data"):
        texts(save("1,去北京\n2,去上海\n", "a.csv"))


def test_no_column_is_lost_under_another_name(save):
    [record] = read_texts(save("a,a,text,,\n1,2,3,4,\n", "a.csv"), ReadOptions(text_column="text"))
    assert record.fields == {"a": "1", "a_2": "2", "column 4": "4"}
    [record] = read_texts(save("a,text\n沪,京\n", "a.csv"), ReadOptions(text_column="a"))
    assert (record.text, record.fields) == ("沪", {"text_2": "京"})
