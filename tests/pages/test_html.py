import io
import re
from html.parser import HTMLParser

import pytest

from bert_crf.core.spans import Entity, Example, Span
from bert_crf.corpus import Record
from bert_crf.evaluation.analysis import analyse
from bert_crf.pages.html import ERROR_NAMES, write_chosen, write_html, write_report, write_suspects
from bert_crf.pages.passages import differing_passages
from bert_crf.review.fields import with_findings
from bert_crf.review.suspects import Suspect

MARKUP = "'\"></script><blink onclick=x>{{ 1 }}&amp;"
EXAMPLE = Example(f"周{MARKUP}", (Span(0, 1, MARKUP),), MARKUP, 1, fields={"id": MARKUP})
FOUND = [Entity(0, 1, f"{MARKUP}2", "周", 0.5)]
RECORD = Record(EXAMPLE.text, FOUND, {"id": MARKUP, "uncertainty": 0.25})
HEADING = {"title": MARKUP, "warnings": [MARKUP]}
PAGES = {
    "texts": lambda stream: write_html([RECORD], stream, MARKUP),
    "chosen": lambda stream: write_chosen([RECORD], stream, **HEADING),
    "suspects": lambda stream: write_suspects([Suspect(EXAMPLE, FOUND, 1)], stream, **HEADING),
    "report": lambda stream: write_report(
        analyse([EXAMPLE], [FOUND], []),
        [EXAMPLE],
        [FOUND],
        stream,
        history=[{"step": 1, "loss": 1, "f1": 0}],
        **HEADING,
    ),
}


@pytest.mark.parametrize("name", PAGES)
def test_pages_keep_markup_as_text_and_load_nothing(name):
    PAGES[name](stream := io.StringIO())
    attributes, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, own: attributes.extend([(tag, None), *own])
    parser.handle_data = texts.append
    parser.feed(stream.getvalue())
    assert not dict(attributes).keys() & {"blink", "onclick", "src"}
    assert all(value.startswith("#") for key, value in attributes if key == "href")
    assert {"周", MARKUP} <= set(texts)
    assert ("data-label", f"{MARKUP}2 0.50") in attributes


def test_texts_are_written_as_they_arrive():
    stream = io.StringIO()

    def records():
        yield Record("第一句")
        assert "第一句" in stream.getvalue()

    write_html(records(), stream)


def test_a_long_text_shows_only_its_passages_with_errors():
    spans = tuple(Span(start, start + 7, "A") for start in range(0, 10_000, 10))
    example = Example("x" * 10_000, spans, "f", 1)
    [passage] = differing_passages(example, spans[:500] + spans[501:], ERROR_NAMES)
    assert passage.errors == [("missed", "A", "")]
    assert passage.place.startswith("f:1, from character ")
    assert passage.gold_html.count("x") < 3000


def test_a_prediction_that_partial_labels_cannot_judge_does_not_look_right():
    example = Example("甲乙丙", (Span(0, 1, "A"), Span(1, 3, "?")))
    [passage] = differing_passages(example, [Span(1, 2, "A")], ERROR_NAMES)
    assert 'data-label="A" data-remark="unjudged"' in passage.predicted_html


def test_a_long_text_shows_its_surprise_once():
    example = Example("x" * 2000, (Span(0, 1, "A"), Span(1999, 2000, "A")))
    write_suspects([Suspect(example, [], 12.34)], stream := io.StringIO(), title="")
    assert stream.getvalue().count("<article") == 2
    assert re.findall("surprise.*?<", stream.getvalue()) == ["surprise of the whole text 12.3<"]


def test_a_field_called_uncertainty_is_not_taken_for_the_models():
    fields = with_findings({"uncertainty": "high"}, {"uncertainty": 0.25})
    write_chosen([Record("甲", (), fields)], stream := io.StringIO(), title="")
    assert "uncertainty 0.25" in stream.getvalue()
