import shutil
from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Regex, Tokenizer, models, normalizers

from bert_crf import UserError
from bert_crf.core.spans import Span
from bert_crf.core.tokens import TextEncoder
from bert_crf.store.tokenizer import make_text_encoder

texts = st.text(
    st.sampled_from("北京 \t\u2028\u200b\ufeff\ufe0fİßAa7.“…😀[SEP]\0") | st.characters()
)


@pytest.fixture(scope="module")
def encoder(tiny_encoder):
    return make_text_encoder(tiny_encoder, characters=True)


def spelled(encoder, text):
    return [encoder.tokenizer.id_to_token(index) for index in encoder.encode([text])[0].ids]


def test_look_alikes_fold_onto_the_vocabulary(encoder):
    assert "".join(spelled(encoder, "“IBMİ”…—\u3000北\u200b京")) == "「ibmi」⋯- 北京"


def test_a_literal_special_token_stays_text(encoder):
    assert spelled(encoder, "[SEP]") == list("[sep]")


@given(texts)
def test_each_token_is_one_character_of_the_text(encoder, text):
    (tokens,) = encoder.encode([text])
    assert (np.diff(tokens.ends, prepend=0) > 0).all()
    for index, start, end in zip(tokens.ids, tokens.starts, tokens.ends, strict=True):
        assert encoder.encode([text[end - 1]])[0].ids.tolist() == [index]
        assert start == (end if text[end - 1].isspace() else end - 1)


def test_the_saved_file_is_the_whole_encoding(encoder, tmp_path):
    text = "“IBM” 在[SEP]\u200b北京"
    encoder.save(tmp_path)
    ids = Tokenizer.from_file(str(tmp_path / "tokenizer.json")).encode(text).ids
    assert ids == [encoder.cls_id, *encoder.encode([text])[0].ids, encoder.sep_id]


def test_word_pieces_keep_their_offsets(tiny_encoder):
    pieces = make_text_encoder(tiny_encoder, characters=False)
    assert spelled(pieces, "Go  to") == ["g", "##o", "t", "##o"]
    assert pieces.encode(["Go  to"])[0].covering(Span(4, 6, "X")) == Span(2, 4, "X")


def test_a_span_never_covers_blank_edges(encoder):
    assert encoder.encode(["\u200b 北 "])[0].covering(Span(0, 4, "X")) == Span(1, 2, "X")


def test_a_folder_with_only_a_vocabulary_file_works(encoder, tiny_encoder, tmp_path):
    shutil.copy(tiny_encoder / "config.json", tmp_path)
    with pytest.raises(UserError, match=r"tokenizer\.json or vocab\.txt"):
        make_text_encoder(tmp_path, characters=True)
    vocab = Tokenizer.from_file(str(tiny_encoder / "tokenizer.json")).get_vocab()
    (tmp_path / "vocab.txt").write_text("\n".join(sorted(vocab, key=vocab.get)), "utf-8")
    plain = make_text_encoder(tmp_path, characters=True)
    assert plain.tokenizer.encode("IBM 在北京").ids == encoder.tokenizer.encode("IBM 在北京").ids


def test_unknown_characters_are_named(encoder):
    assert encoder.unknown_characters("北😀京") == ["😀"]


def test_unknown_characters_are_named_when_their_id_is_zero(encoder):
    tokenizer = Tokenizer.from_str(encoder.tokenizer.to_str())
    tokenizer.model = models.WordLevel({"[UNK]": 0, "北": 1}, "[UNK]")
    assert TextEncoder(tokenizer).unknown_characters("北京") == ["京"]


@given(st.lists(texts, max_size=4))
def test_the_character_table_gives_what_the_tokenizer_gives(encoder, texts):
    plain = TextEncoder(encoder.tokenizer)
    plain._table = None
    assert encoder._table is not None
    for looked_up, tokenized in zip(encoder.encode(texts), plain.encode(texts), strict=True):
        np.testing.assert_equal(astuple(looked_up), astuple(tokenized))


def test_a_rule_over_several_characters_turns_the_table_off(encoder):
    tokenizer = Tokenizer.from_str(encoder.tokenizer.to_str())
    tokenizer.normalizer = normalizers.Replace(Regex("北京"), "沪")
    assert spelled(TextEncoder(tokenizer), "去北京") == ["去", "沪"]
