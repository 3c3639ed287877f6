import json
import re
from pathlib import Path

import pytest
from jinja2 import Template

from bert_crf import Entity

PAGE = Path(__file__).parents[2] / "docs/labelling-tools.md"


@pytest.mark.parametrize("count", [0, 2])
def test_the_manual_s_template_turns_an_answer_into_doccano_s_spans(start, count):
    found = [Entity(1, 3, "PER", "𠮷田", 0.9), Entity(4, 5, '"地名"', "沪", 0.9)][:count]
    answer = start(lambda _: [found]).post("/predict", json={"text": "😀𠮷田在沪"}).json()
    [template] = re.findall(r"```json\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)
    expected = [
        {"start_offset": 2, "end_offset": 5, "label": "PER"},
        {"start_offset": 6, "end_offset": 7, "label": '"地名"'},
    ]
    assert json.loads(Template(template).render(input=answer)) == expected[:count]
