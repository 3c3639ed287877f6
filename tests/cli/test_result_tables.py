import csv
import json
import random
import zipfile
from pathlib import Path

import pytest

from bert_crf import UserError
from bert_crf.corpus.results import limits
from bert_crf.finder import Finder
from tests.sheets import PRODUCTS, read_workbook, save_workbook

TYPES = ["LOC", "ORG", "PER"]


def read_csv(name, **options):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, **options))


def test_a_workbook_keeps_its_rows_and_gains_types_and_entities(tag):
    save_workbook("in.xlsx", PRODUCTS)
    tag("in.xlsx -o out.xlsx")
    rows, entities = read_workbook("out.xlsx").values()
    assert [row[:6] for row in rows] == read_workbook("in.xlsx")["Sheet1"]
    assert [row[6:] for row in rows[2:5]] == [TYPES, ["杭州; 北京", "", "小周"], ["", "", ""]]
    assert entities[0] == ["row", "start", "end", "label", "text", "score"]
    assert entities[2][:5] == [4, 3, 5, "LOC", "杭州"]
    assert b"<f>" not in zipfile.ZipFile("out.xlsx").read("xl/worksheets/sheet1.xml")


def test_a_workbook_as_json_lines(tag):
    save_workbook("in.xlsx", PRODUCTS)
    records = [json.loads(line) for line in tag("in.xlsx").splitlines()]
    assert [record["text"] for record in records] == ["小周在杭州和北京", "", "=沪", "2024"]
    own = {"编号": "007", "价格": 12.5, "日期": "2024-01-02", "有货": True}
    assert own.items() < records[0].items()


def test_csv_opens_in_excel_and_runs_no_formula(tag):
    Path("in.csv").write_text("LOC;text\n007;=1+1\n-5;@小周\n-;\t+A1\n", "utf-8")
    tag("in.csv -o out.csv")
    assert Path("out.csv").read_bytes().startswith(b"\xef\xbb\xbfLOC,text,LOC_2,ORG,PER\r\n")
    own = [row[:2] for row in read_csv("out.csv")[1:]]
    assert own == [["007", "'=1+1"], ["-5", "'@小周"], ["-", "'\t+A1"]]


def test_a_csv_files_numbers_become_numbers_and_its_codes_stay_text(tag):
    content = "sku,price,id,text\n007,12.50,110101199001011234,1\n123,-3,5,沪\n"
    Path("in.csv").write_text(content, "utf-8")
    tag("in.csv -o out.xlsx")
    own = [row[:4] for row in read_workbook("out.xlsx")["results"][1:]]
    assert own == [["007", 12.5, "110101199001011234", "1"], ["123", -3, "5", "沪"]]


def test_any_cells_survive_every_table_format(tag):
    rng = random.Random(0)
    pieces = [*'沪好,;|\t\n"<&😀 \x02', "\r\n", "_x0041_", "http://a.b", "{=1}"]
    rows = [["text", "a", "a"]]
    for _ in range(50):
        rows.append(["去" + "".join(rng.choices(pieces, k=4)) for _ in range(3)])
    with Path("in.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    tag("in.csv -o a.xlsx")
    tag("a.xlsx --sheet results -o b.tsv")
    assert [row[:3] for row in read_csv("b.tsv", delimiter="\t")] == rows


def test_records_give_a_column_for_every_field(tag):
    records = [{"text": "沪", "id": 10**18 + 1}, {"tags": ["a"], "text": "好", "id": None}]
    Path("in.jsonl").write_text("\n".join(map(json.dumps, records)), "utf-8")
    tag("in.jsonl -o out.xlsx")
    assert read_workbook("out.xlsx")["results"] == [
        ["text", "id", "tags", *TYPES],
        ["沪", "1000000000000000001", "", "沪", "", ""],
        ["好", "", '["a"]', "", "", ""],
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [("沪\n" + "😀" * 16_384, ":2: a workbook's cell holds"), ("沪\n" * 5, ":5: a sheet holds")],
    ids=["cell", "sheet"],
)
def test_what_cannot_fit_is_refused_before_tagging(tag, monkeypatch, content, message):
    def predict_chunks(self, chunks, *_):
        next(iter(chunks))
        pytest.fail("tagging has started")

    monkeypatch.setattr(limits, "ROWS", 5)
    monkeypatch.setattr(Finder, "predict_chunks", predict_chunks)
    Path("in.txt").write_text(content, "utf-8")
    with pytest.raises(UserError, match=message):
        tag("in.txt -o out.xlsx")
    assert [path.name for path in Path().iterdir()] == ["in.txt"]


def test_entities_that_overflow_their_sheet_go_on_in_another(tag, monkeypatch):
    monkeypatch.setattr(limits, "ROWS", 3)
    Path("in.txt").write_text("小周在杭州和北京", "utf-8")
    tag("in.txt -o out.xlsx")
    sheets = read_workbook("out.xlsx")
    found = sheets["entities"][1:] + sheets["entities 2"][1:]
    assert [row[4] for row in found] == ["小周", "杭州", "北京"]
