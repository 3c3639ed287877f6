import json
import shutil

import pytest
from safetensors.torch import load_file, save_file

from bert_crf import Tagger, UserError
from bert_crf.core.spans import MAX_TEXT_LENGTH


@pytest.fixture(scope="module")
def tagger(tiny_model):
    return Tagger.from_pretrained(tiny_model, precision="float32")


def found(entities):
    return [(entity.start, entity.text, entity.label) for entity in entities]


def test_one_text_gives_a_list_and_several_give_lists(tagger):
    assert found(tagger.predict("小周在杭州")) == [(0, "小周", "PER"), (3, "杭州", "LOC")]
    assert list(map(found, tagger.predict(["", "  ", "北京"]))) == [[], [], [(0, "北京", "LOC")]]
    assert tagger.predict([]) == []


@pytest.mark.parametrize(
    "before", ["7.5元去", "去\u200b", "\ufeff\u200b去", "\ud800去", "去\u2028", "😀去"]
)
def test_offsets_do_not_slide(tagger, before):
    assert found(tagger.predict(f"{before}上海"))[-1] == (len(before), "上海", "LOC")


def test_neighbouring_entities_stay_apart_and_the_last_is_kept(tagger):
    assert [entity.text for entity in tagger.predict("杭州上海李明")] == ["杭州", "上海", "李明"]


def test_an_entity_is_found_once_and_whole_wherever_a_window_ends(tagger):
    texts = ["很好" * n + "在陈大文" + "很好" * (70 - n) for n in range(70)]
    expected = [[(2 * n + 1, "陈大文", "PER")] for n in range(70)]
    assert list(map(found, tagger.predict(texts))) == expected


def test_an_entity_after_2000_characters_is_found(tagger):
    assert found(tagger.predict("很好" * 1000 + "去杭州")) == [(2001, "杭州", "LOC")]


def test_batch_mates_change_nothing(tagger):
    alone, beside = tagger.predict("小周在杭州"), tagger.predict(["很好" * 200, "小周在杭州"])[1]
    assert found(alone) == found(beside)
    assert [e.score for e in alone] == pytest.approx([e.score for e in beside], abs=1e-5)


def test_half_precision_finds_the_same_entities(tagger, tiny_model):
    half = Tagger.from_pretrained(tiny_model, precision="bfloat16")
    assert found(half.predict("小周在北京大学")) == found(tagger.predict("小周在北京大学"))
    rounded, exact = (t.decoder.score(["小周在北京大学"])[0].emissions for t in (half, tagger))
    assert rounded == pytest.approx(exact, abs=0.2)


def test_min_score_filters(tagger):
    low, high = sorted(tagger.predict("小周在杭州"), key=lambda entity: entity.score)
    assert tagger.predict("小周在杭州", min_score=(low.score + high.score) / 2) == [high]


@pytest.mark.parametrize(
    ("texts", "message"),
    [([None], "must be a str"), ("好" * (MAX_TEXT_LENGTH + 1), "limit")],
    ids=["none", "long"],
)
def test_bad_texts_are_refused(tagger, texts, message):
    with pytest.raises(UserError, match=message):
        tagger.predict(texts)


def test_a_bare_encoder_is_refused(tiny_encoder):
    with pytest.raises(UserError, match="Train first"):
        Tagger.from_pretrained(tiny_encoder)


def test_an_unreachable_hub_names_the_ways_out():
    with pytest.raises(UserError, match=r"HF_ENDPOINT.*local folder"):
        Tagger.from_pretrained("nobody/nothing")


def test_a_model_with_missing_weights_is_refused(tiny_model, tmp_path):
    folder = shutil.copytree(tiny_model, tmp_path / "model")
    weights = load_file(tiny_model / "model.safetensors")
    del weights["crf.transitions"]
    save_file(weights, folder / "model.safetensors")
    with pytest.raises(UserError, match=r"missing, such as crf\.transitions"):
        Tagger.from_pretrained(folder)


@pytest.mark.parametrize(
    ("change", "message"), [({"format_version": 99}, "upgrade"), ({"types": ["A"]}, "not describe")]
)
def test_a_config_that_does_not_fit_is_refused(tiny_model, tmp_path, change, message):
    path = shutil.copytree(tiny_model, tmp_path / "model") / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text("utf-8")) | change))
    with pytest.raises(UserError, match=message):
        Tagger.from_pretrained(path.parent)


@pytest.mark.parametrize("options", [{"precision": "bf16"}, {"device": "abacus"}], ids=str)
def test_a_bad_option_is_named(tiny_model, options):
    with pytest.raises(UserError, match=next(iter(options))):
        Tagger.from_pretrained(tiny_model, **options)


def test_stock_token_classification_refuses_the_checkpoint(tiny_model):
    from transformers import AutoModelForTokenClassification

    with pytest.raises(ValueError, match=r"bert-crf|custom code"):
        AutoModelForTokenClassification.from_pretrained(tiny_model, trust_remote_code=False)


def test_a_near_miss_for_a_model_is_pointed_out(tiny_model, tmp_path):
    model = shutil.copytree(tiny_model, tmp_path / "my")
    for name in (tmp_path, tmp_path / "mu"):
        with pytest.raises(UserError, match=f"Did you mean {model}"):
            Tagger.from_pretrained(name)
    with pytest.raises(UserError, match="Give the model's folder"):
        Tagger.from_pretrained(model / "model.safetensors")
