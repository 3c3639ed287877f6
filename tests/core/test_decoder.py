"""The decoder on random emissions, where only its own rules keep the result sound."""

import tracemalloc
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bert_crf import UserError
from bert_crf.core.chains import Chains
from bert_crf.core.decoder import Decoder, by_sequence
from bert_crf.core.tags import TagSet
from bert_crf.rules.dictionary import Dictionary
from bert_crf.rules.ruling import Rules
from bert_crf.store.tokenizer import make_text_encoder

TAGS = TagSet(["LOC", "PER"])
texts = st.lists(st.text("北京上海 \u200b😀a", max_size=40), max_size=5)


@pytest.fixture(scope="module")
def decoder(tiny_encoder):
    rng = np.random.default_rng(0)
    table, size = 3 * rng.normal(size=(200, len(TAGS))), len(TAGS)
    transitions = TAGS.constrain(*(rng.normal(size=shape) for shape in (size, (size, size), size)))
    encoder = make_text_encoder(tiny_encoder, characters=True)
    return Decoder(
        encoder,
        Chains([TAGS.types]),
        [transitions],
        by_sequence(lambda rows: [table[ids] for ids in rows]),
        8,
        1.0,
    )


@given(texts)
def test_entities_are_disjoint_trimmed_slices(decoder, texts):
    for text, entities in zip(texts, decoder.predict(texts), strict=True):
        assert all(a.end <= b.start for a, b in pairwise(entities))
        for entity in entities:
            assert entity.text == text[entity.start : entity.end] == entity.text.strip() != ""
            assert 0 < entity.score <= 1


@given(texts)
def test_windows_and_batch_mates_leave_no_trace(decoder, texts):
    whole = replace(decoder, window=100)
    for text, entities in zip(texts, decoder.predict(texts), strict=True):
        (alone,) = whole.predict([text])
        assert [e.score for e in entities] == pytest.approx([e.score for e in alone])


@given(texts)
def test_forced_entries_always_hold(decoder, texts):
    dictionary = Rules(Dictionary({"北京": "PER", "海": "O", "\u200b 上": "LOC"}, force=True)).pins
    for text, entities in zip(texts, decoder.predict(texts, dictionary), strict=True):
        assert sum(e.forced and e.text == "北京" for e in entities) == text.count("北京")
        assert not any("海" in e.text for e in entities)
        assert all(e.score == 1 if e.forced else 0 < e.score <= 1 for e in entities)


def test_reading_ahead_keeps_the_order_and_the_results_before_bad_input(decoder):
    chunks = [["北京上海"], [], ["", "海上"]]

    def then_bad_input():
        yield from chunks
        raise UserError("line 4")

    results = []
    with pytest.raises(UserError, match="line 4"):
        for found in decoder.predict_chunks(then_bad_input()):
            results.append(found)
    assert results == [decoder.predict(chunk) for chunk in chunks]


def test_the_limit_on_a_text_counts_the_types(decoder):
    many_types = replace(decoder, chains=Chains([[f"T{number}" for number in range(250)]]))
    with pytest.raises(UserError, match="limit for a model of 250 types is 129,870"):
        many_types.predict(["北" * 129_871])
    assert (decoder.chunk_characters, many_types.chunk_characters) == (50_000, 9990)


def test_a_long_text_takes_at_most_eight_bytes_for_each_character_and_tag(decoder):
    tags, length = TagSet([f"T{number}" for number in range(30)]), 4000
    table = np.random.default_rng(0).normal(size=(200, len(tags))).astype(np.float32)
    table[:, 0] += 3
    transitions = tags.constrain(*map(np.zeros, (len(tags), (len(tags), len(tags)), len(tags))))

    def emit(windows):
        return lambda: table[windows.ids[windows.tokens < windows.token_count]]

    wide = replace(
        decoder, chains=Chains([tags.types]), transitions=[transitions], emit=emit, window=254
    )
    wide.predict(["北京 上海"])
    tracemalloc.start()
    wide.predict(["北京 上海" * (length // 5)])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 8 * length * len(tags)
