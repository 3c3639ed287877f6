"""What the commands tell their pages: places, ids and warnings."""

import json
import re
from pathlib import Path


def headers():
    return re.findall(r'<header class="note">(.*?)</header>', Path("out.html").read_text("utf-8"))


def test_the_texts_of_a_one_line_export_can_be_told_apart(run):
    records = [
        {"text": "周在北京", "entities": [[0, 1, "PER"], [2, 4, "LOC"]]},
        {"text": "我在北京", "entities": [[2, 4, "PER"]], "id": "a7"},
        {"text": "周很好", "entities": [[1, 3, "ORG"]]},
    ]
    Path("gold.json").write_text(json.dumps(records))
    places = ["gold.json:1, labelled text 2, id a7", "gold.json:1, labelled text 3"]
    for command in ["evaluate --model m gold.json --report", "review --model m gold.json -o"]:
        run(f"{command} out.html")
        assert sorted(header.split(" · ")[0] for header in headers()) == places
        assert "<li>Labelled in the file, but not in the model: ORG." in Path("out.html").read_text(
            "utf-8"
        )
    assert "labelled text" not in run("review --model m gold.json")


def test_tagged_texts_show_their_place_and_uncertainty(run):
    Path("a.txt").write_text("周在北京\n兰去看书\n", "utf-8")
    Path("b.jsonl").write_text('{"text": "北京", "id": 0}\n', "utf-8")
    run("predict --model m a.txt b.jsonl -o out.html")
    assert headers() == ["a.txt:1", "a.txt:2", "b.jsonl:1, id 0"]
    run("review --model m a.txt -o out.html")
    assert re.fullmatch(r"a.txt, text 2 · uncertainty 0\.\d+", headers()[0])
