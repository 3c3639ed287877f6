import io
from html.parser import HTMLParser

import pytest

from bert_crf.core.spans import Entity, Example, Span
from bert_crf.corpus import Record
from bert_crf.evaluation.analysis import analyse
from bert_crf.pages.highlight import comparisons, pieces
from bert_crf.pages.html import write_html, write_report, write_suspects
from bert_crf.review.suspects import Suspect

MARKUP = "'\"></script><blink onclick=x>{{ 1 }}&amp;"
EXAMPLE = Example(f"周{MARKUP}", (Span(0, 1, MARKUP),), MARKUP, 1)
FOUND = [Entity(0, 1, f"{MARKUP}2", "周", 0.5)]
PAGES = {
    "texts": lambda stream: write_html([Record(EXAMPLE.text, FOUND)], stream, MARKUP),
    "suspects": lambda stream: write_suspects([Suspect(EXAMPLE, FOUND, 1)], stream, title=MARKUP),
    "report": lambda stream: write_report(
        analyse([EXAMPLE], [FOUND], []),
        [EXAMPLE],
        [FOUND],
        stream,
        title=MARKUP,
        history=[{"step": 1, "loss": 1, "f1": 0}],
    ),
}


@pytest.mark.parametrize("name", PAGES)
def test_pages_keep_markup_as_text_and_load_nothing(name):
    PAGES[name](stream := io.StringIO())
    names, texts, parser = set(), [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: names.update([tag, *dict(attributes)])
    parser.handle_data = texts.append
    parser.feed(stream.getvalue())
    assert not names & {"blink", "onclick", "src", "href"}
    assert {"周", MARKUP, f"{MARKUP}2 0.50"} <= set(texts)


def test_texts_are_written_as_they_arrive():
    stream = io.StringIO()

    def records():
        yield Record("第一句")
        assert "第一句" in stream.getvalue()

    write_html(records(), stream)


def test_pieces_keep_the_text_and_name_every_span_once(random_spans):
    for _ in range(100):
        spans = random_spans()
        cut = pieces("abcdefghijkl", spans)
        assert "".join(piece.text for piece in cut) == "abcdefghijkl"
        assert sorted(span for piece in cut for span in piece.closes) == list(spans)
        for piece in cut:
            assert piece.inside in ([s for s in spans if s.start <= piece.start < s.end] or [None])


def test_a_long_text_shows_only_its_passages_with_mistakes():
    spans = tuple(Span(start, start + 7, "A") for start in range(0, 10_000, 10))
    [row] = comparisons(Example("x" * 10_000, spans, "f", 1), spans[:500] + spans[501:])
    assert row.mistakes == [("missed", "A")]
    assert row.place.startswith("f:1, from character ")
    assert sum(len(piece.text) for piece in row.gold.pieces) < 3000


def test_brackets_show_an_outer_span():
    write_html(
        [Record("北京大学", [Span(0, 2, "LOC"), Span(0, 4, "ORG")])], stream := io.StringIO()
    )
    assert 'data-opens="[">北京<small>LOC</small>' in stream.getvalue()
    assert '大学<small data-closes="]">ORG</small>' in stream.getvalue()
