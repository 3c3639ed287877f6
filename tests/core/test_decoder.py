"""The decoder on random emissions, where only its own rules keep the result sound."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bert_crf.core.decoder import Decoder
from bert_crf.core.dictionary import Dictionary
from bert_crf.core.tags import TagSet
from bert_crf.store.tokenizer import make_text_encoder

TAGS = TagSet(["LOC", "PER"])
texts = st.lists(st.text("北京上海 \u200b😀a", max_size=40), max_size=5)


@pytest.fixture(scope="module")
def decoder(tiny_encoder):
    rng = np.random.default_rng(0)
    table, size = 3 * rng.normal(size=(200, len(TAGS))), len(TAGS)
    transitions = TAGS.constrain(*(rng.normal(size=shape) for shape in (size, (size, size), size)))
    encoder = make_text_encoder(tiny_encoder, characters=True)
    return Decoder(encoder, TAGS, transitions, lambda rows: [table[ids] for ids in rows], 8, 1.0)


@given(texts)
def test_entities_are_disjoint_trimmed_slices(decoder, texts):
    for text, entities in zip(texts, decoder.predict(texts), strict=True):
        assert all(a.end <= b.start for a, b in pairwise(entities))
        for entity in entities:
            assert entity.text == text[entity.start : entity.end] == entity.text.strip() != ""
            assert 0 < entity.score <= 1


@given(texts)
def test_windows_and_batch_mates_leave_no_trace(decoder, texts):
    whole = Decoder(decoder.text_encoder, TAGS, decoder.transitions, decoder.emit, 100, 1.0)
    for text, entities in zip(texts, decoder.predict(texts), strict=True):
        (alone,) = whole.predict([text])
        assert [e.score for e in entities] == pytest.approx([e.score for e in alone])


@given(texts)
def test_forced_entries_always_hold(decoder, texts):
    dictionary = Dictionary([("北京", "PER"), ("海", "O"), ("\u200b 上", "LOC")], force=True)
    for text, entities in zip(texts, decoder.predict(texts, dictionary), strict=True):
        assert sum(e.forced and e.text == "北京" for e in entities) == text.count("北京")
        assert not any("海" in e.text for e in entities)
        assert all(0 < e.score <= 1 for e in entities)
