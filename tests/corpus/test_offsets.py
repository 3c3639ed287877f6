import json

import pytest

from bert_crf import UserError
from bert_crf.corpus import Offsets


def record(text, *span):
    return json.dumps({"text": text, "label": [span]})


def test_the_only_reading_that_fits_is_taken(read, notes):
    assert read(record("😀去北京", 3, 5, "LOC")) == ["😀去[北京|LOC]"]
    assert "UTF-16" in notes.summary()[0]
    assert read(record("😀北京了", 1, 3, "LOC")) == ["😀[北京|LOC]了"]
    assert read(record("北京😀", 0, 2, "LOC")) == ["[北京|LOC]😀"]


@pytest.mark.parametrize(
    ("offsets", "start", "end"),
    [(Offsets.UTF16, 3, 5), (Offsets.CODE_POINTS, 2, 4), (Offsets.INCLUSIVE, 2, 3)],
)
def test_the_option_or_a_quote_settles_a_doubt(read, offsets, start, end):
    span = ("😀去北京了", start, end, "LOC")
    with pytest.raises(UserError, match="--offsets"):
        read(record(*span))
    assert read(record(*span), offsets=offsets) == ["😀去[北京|LOC]了"]
    assert read(record(*span, "北京")) == ["😀去[北京|LOC]了"]


@pytest.mark.parametrize(
    ("span", "message"),
    [
        ((0, 2, "LOC", "北京"), "holds '去北', not '北京'"),
        ((1, 1, "LOC"), "--offsets inclusive"),
        ((-2, 3, "LOC"), "does not fit"),
    ],
)
def test_a_span_that_fits_no_reading(read, span, message):
    with pytest.raises(UserError, match=message):
        read(record("去北京", *span))


def test_inclusive_ends_are_noticed_without_quotes(read):
    lines = "\n".join(record(f"{n}去北京，好", 2, 3, "LOC") for n in range(3))
    with pytest.raises(UserError, match=r"^a\.txt:1: .*'北京', pass --offsets inclusive.*'北',"):
        read(lines)
    assert read(lines, offsets=Offsets.INCLUSIVE)[0] == "0去[北京|LOC]，好"
    assert read(lines, offsets=Offsets.CODE_POINTS)[0] == "0去[北|LOC]京，好"


@pytest.mark.parametrize("proof", ["去北京", "去北京，好", "去北京 好"])
def test_one_span_that_ends_at_a_break_speaks_for_exclusive_ends(read, proof):
    lines = [record("去北京吧。", 1, 3, "LOC")] * 20 + [record(proof, 1, 3, "LOC")]
    assert read("\n".join(lines))[0] == "去[北京|LOC]吧。"


@pytest.mark.parametrize("span", [("读《红楼梦》吧", 1, 5), ("在IBM工作", 1, 3)])
def test_one_cut_word_or_bracket_is_enough_to_ask(read, span):
    with pytest.raises(UserError, match="--offsets inclusive"):
        read(record(*span, "X"))


def test_a_windows_line_end_may_count_once(read):
    span = ("好\r\n去北京玩儿", 3, 5, "LOC")
    with pytest.raises(UserError, match=r"Windows line end.*--offsets doccano"):
        read(record(*span))
    assert read(record(*span), offsets=Offsets.CODE_POINTS) == ["好\r\n[去北|LOC]京玩儿"]
    assert read(record(*span), offsets=Offsets.DOCCANO) == ["好\r\n去[北京|LOC]玩儿"]
    assert read(record(*span, "北京")) == ["好\r\n去[北京|LOC]玩儿"]


def test_offsets_may_count_words(read):
    words = record("We left Port Elin", 2, 4, "LOC")
    with pytest.raises(UserError, match="--offsets words"):
        read(words)
    assert read(words, offsets=Offsets.WORDS) == ["We left [Port Elin|LOC]"]
    characters = [record("Al left Port Elin", 0, 2, "PER"), record("to the Elin", 7, 11, "LOC")]
    assert read("\n".join(characters)) == ["[Al|PER] left Port Elin", "to the [Elin|LOC]"]
