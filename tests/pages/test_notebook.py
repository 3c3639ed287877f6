import re

from bert_crf.core.spans import Entity
from bert_crf.pages.notebook import as_html


def test_every_style_is_held_inside_the_fragment():
    fragment = as_html("去杭州", [Entity(1, 3, "LOC", "杭州", 0.5)])
    [styles] = re.findall(r"<style>\s*/\*.*?\*/(.*)</style>", fragment, re.DOTALL)
    selectors = ",".join(re.findall(r"([^{}]+)\{", styles)).split(",")
    assert {selector.split()[0] for selector in selectors} == {".bert-crf"}
    assert fragment.startswith('<div class="bert-crf">')
    assert 'data-label="LOC 0.50"' in fragment
    assert "<li>杭州: LOC 0.50</li>" in fragment


def test_markup_stays_text():
    assert "<blink" not in as_html("<blink>", [Entity(0, 6, '"><blink>', "<blink", 1)])
