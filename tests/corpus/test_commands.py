import json
import subprocess
import sys

from typer.testing import CliRunner

from bert_crf.cli.app import app


def test_convert_writes_another_file(save, tmp_path):
    save("沪/ns 好/o\n")
    result = CliRunner().invoke(app, ["convert", "a.txt", "--to", "conll", "--output", "b.txt"])
    assert result.exit_code == 0
    assert (tmp_path / "b.txt").read_text("utf-8") == "沪\tB-LOC\n好\tO\n\n"


def test_a_doccano_export_keeps_its_fields(save):
    row = {"id": 7, "text": "😀去北京了", "label": [[3, 5, "LOC"]], "Comments": ["好"]}
    save(json.dumps(row))
    result = CliRunner().invoke(app, ["convert", "a.txt", "--format", "doccano", "--to", "doccano"])
    assert json.loads(result.stdout) == row


def test_check_goes_on_without_its_encoder(save):
    save("沪 I-[red]\n")
    result = CliRunner().invoke(app, ["check", "a.txt", "--encoder", "./missing"])
    assert result.stdout.splitlines() == [
        "a.txt: 1 texts, 1 characters, 1 entities of 1 types, 0 texts with none",
        "  length: median 1, 95% within 1, longest 1",
        "          1  [red]",
        "",
        "Repairs:",
        "  entities opened by an inside or end tag, as in IOB1: 1",
        "    a.txt:1",
        "Warnings:",
        "  rare types in a.txt: 1",
        "    a.txt:1 ([red]: 1)",
        "Remarks: none",
    ]


def test_reading_and_writing_load_no_heavy_library():
    code = "import sys, bert_crf.cli.app; print({'numpy', 'torch', 'datasets'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def convert(*arguments):
    return CliRunner().invoke(app, ["convert", "a.txt", *arguments])


REGION = {"id": "x", "type": "labels", "value": {"start": 0, "end": 1, "labels": ["LOC"]}}
TASKS = [
    {"id": 1, "meta": {"by": "林"}, "data": {"text": "沪"}, "annotations": [{"result": [REGION]}]},
    {"id": 2, "data": {"text": "京"}, "annotations": []},
]


def test_label_studio_tasks_are_rewritten_whole(save):
    save(json.dumps(TASKS))
    assert json.loads(convert("--to", "label-studio").stdout) == TASKS
    first, second = map(json.loads, convert("--to", "doccano").stdout.splitlines())
    assert (first["id"], first["meta"], first["entities"][0]["id"]) == (1, {"by": "林"}, "x")
    assert second == {"id": 2, "text": "京"}


def test_relations_still_point_to_their_entities(save):
    entities = [
        {"id": 9, "label": "LOC", "start_offset": 2, "end_offset": 3},
        {"id": 4, "label": "PER", "start_offset": 0, "end_offset": 1},
    ]
    row = {"text": "林在沪", "entities": entities, "relations": [{"from_id": 4, "to_id": 9}]}
    save(json.dumps(row))
    assert json.loads(convert("--to", "doccano").stdout) == row
    ours = json.loads(convert().stdout)["entities"]
    assert {entity["id"]: entity["text"] for entity in ours} == {9: "沪", 4: "林"}


def test_what_passes_through_stays_valid_json(save):
    save('{"a": 1e999, "b": [-1e999, NaN], "text": "NaN \\" Infinity", "label": []}')
    assert convert().stdout.startswith(
        '{"a": 1e999, "b": [-1e999, null], "text": "NaN \\" Infinity"'
    )


def test_convert_keeps_a_field_called_text_that_is_not_the_text(save):
    save(json.dumps({"text": "题目", "body": "去北京", "entities": []}))
    result = CliRunner().invoke(app, ["convert", "a.txt", "--text-column", "body"])
    assert json.loads(result.stdout) == {"text": "去北京", "text_2": "题目", "entities": []}
