"""Writing then reading changes nothing, and no input gives anything but a clean error."""

import json
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bert_crf import UserError
from bert_crf.core.spans import UNKNOWN, Span, without_overlaps
from bert_crf.corpus import (
    Format,
    Notes,
    Offsets,
    OutputFormat,
    ReadOptions,
    Record,
    open_output,
    read_examples,
    write,
)

quick = settings(
    max_examples=60,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
PIECES = [
    *'北京 \t\n\n\r,;|/"#?[]{}:0O\x00\x02😀',
    " O\n",
    "\tB-X\n",
    " I-X",
    "/ns ",
    "text",
    "tags",
]
KEYS = ["text", "tokens", "label", "entities", "data", "annotations", "result", "value", "index"]
KEYS += ["start", "end", "span", "ner_tags"]
VALUES = st.recursive(
    st.sampled_from([None, True, -1, 0, 1, 2, 1.5, 10**30, "", "北京", "O", "B-X", "\ud83d"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=8,
)


def overlaps_any(span, others):
    return any(span.start < other.end and other.start < span.end for other in others)


@st.composite
def records(draw, flat):
    text = draw(
        st.text('北京aOB01 \u3000#,;"/[{?😀' + ("" if flat else "\n\r\t\u2028"), min_size=1)
    )
    places = st.sampled_from([i for i, c in enumerate(text) if not c.isspace()] or [None])
    labels = st.sampled_from(["LOC", "地名", "a-B", UNKNOWN])
    drawn = draw(st.lists(st.tuples(places, places, labels), max_size=4))
    spans = set()
    for one, other, label in drawn:
        if one is not None:
            spans.add(Span(min(one, other), max(one, other) + 1, label))
    spans = sorted(spans)
    if flat:  # columns cannot tell two neighbouring unknown stretches from one
        known = without_overlaps(span for span in spans if span.label != UNKNOWN)
        apart = [span for span in spans if not overlaps_any(span, known)]
        spans = sorted(known + apart[:1])
    return Record(text, tuple(spans))


@pytest.mark.parametrize("to", OutputFormat)
@quick
@given(data=st.data())
def test_round_trip(tmp_path, to, data):
    written = data.draw(st.lists(records(flat=to == OutputFormat.CONLL), min_size=1, max_size=3))
    with open_output(tmp_path / "a") as stream:
        write(written, to, stream, annotated=True)
    options = ReadOptions(offsets=Offsets.DOCCANO if to == OutputFormat.DOCCANO else None)
    assert [Record(e.text, e.spans) for e in read_examples(tmp_path / "a", options)] == written


def assert_reads_or_refuses(path, format=None):
    try:
        for example in read_examples(path, ReadOptions(format), Notes()):
            assert all(0 <= span.start < span.end <= len(example.text) for span in example.spans)
    except UserError as error:
        assert re.match(r"a\.txt:\d+: ", str(error))
        assert str(error).isprintable()


@pytest.mark.parametrize("format", [None, Format.CONLL, Format.SLASH, Format.CSV, Format.JSON])
@quick
@given(content=st.lists(st.sampled_from(PIECES), min_size=3).map("".join) | st.binary())
def test_any_file(save, format, content):
    assert_reads_or_refuses(save(content), format)


@pytest.mark.parametrize("key", ["label", "tokens", "annotations"])
@quick
@given(value=VALUES)
def test_any_json(save, key, value):
    record = {"data": {"text": "北京"}} if key == "annotations" else {"text": "北京", "tags": "O O"}
    assert_reads_or_refuses(save(json.dumps({**record, key: value})))


def test_columns_keep_a_label_inside_an_unknown_stretch(tmp_path):
    with open_output(tmp_path / "a") as stream:
        write([Record("京沪好", [Span(0, 2, "LOC"), Span(1, 3, UNKNOWN)])], "conll", stream)
    assert (tmp_path / "a").read_text("utf-8") == "京\tB-LOC\n沪\tI-LOC\n好\t?\n\n"
