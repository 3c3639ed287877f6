"""Encoders as people have them."""

import json
import shutil

import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoConfig, AutoModel

from bert_crf import Tagger, UserError
from bert_crf.core.chains import Chains
from bert_crf.store.loading import load_weights
from bert_crf.training.config.keys import TaggerModel
from bert_crf.training.interface import pretrain
from bert_crf.training.tasks.start import starting_model
from tests.hub_stand_in import Repo

pytest_plugins = ["tests.hub_stand_in"]

SIZES = {"hidden_size": 16, "num_attention_heads": 2, "num_hidden_layers": 3, "pad_token_id": 0}


@pytest.fixture
def encoder(tiny_encoder, tmp_path):
    return shutil.copytree(tiny_encoder, tmp_path / "encoder")


@pytest.fixture
def early_bert(encoder):
    """As Google and HFL publish one: bert_config.json, vocab.txt and pytorch_model.bin."""
    config = json.loads((encoder / "config.json").read_bytes()) | {"vocab_size": -1}
    vocab = json.loads((encoder / "tokenizer.json").read_bytes())["model"]["vocab"]
    weights = {name: t.clone() for name, t in load_file(encoder / "model.safetensors").items()}
    shutil.rmtree(encoder)
    encoder.mkdir()
    del config["model_type"]
    (encoder / "bert_config.json").write_text(json.dumps(config))
    (encoder / "vocab.txt").write_text("".join(f"{token}\n" for token in vocab), "utf-8")
    torch.save(weights, encoder / "pytorch_model.bin")
    return encoder


def test_an_early_bert_trains_like_its_later_copy(run, early_bert):
    assert run(f"model.encoder={early_bert}") == run("overwrite=true")


@pytest.mark.parametrize(
    ("name", "message"),
    [("bert_model.ckpt.index", "TensorFlow.*PyTorch release"), ("pytorch_model.bin", "git lfs")],
)
def test_weights_that_cannot_load_are_named(early_bert, name, message):
    (early_bert / "pytorch_model.bin").unlink()
    (early_bert / name).write_text("version https://git-lfs.github.com/spec/v1")
    with pytest.raises(UserError, match=message):
        starting_model(TaggerModel(encoder=str(early_bert)), Chains([["PER"]]))


def test_a_hub_encoder_loads_only_from_safetensors(hub, encoder):
    files = {path.name: path.read_bytes() for path in encoder.iterdir()}
    repo = hub.repos["me/bert"] = Repo(private=False)
    repo.commit(dict(files))
    assert (
        starting_model(TaggerModel(encoder="me/bert"), Chains([["PER"]])).config.started_from
        == "me/bert"
    )
    files["pytorch_model.bin"] = files.pop("model.safetensors")
    repo.commit(files)
    with pytest.raises(UserError, match="hf download me/bert --local-dir encoders/bert"):
        starting_model(TaggerModel(encoder="me/bert"), Chains([["PER"]]))


@pytest.mark.parametrize(
    ("kind", "width"), [("distilbert", "hidden_dim"), ("modernbert", "intermediate_size")]
)
def test_dropout_and_layers_reach_other_encoders(run, output, encoder, kind, width):
    config = AutoConfig.for_model(kind, vocab_size=200, **SIZES, **{width: 16})
    AutoModel.from_config(config).save_pretrained(encoder)
    model = starting_model(
        TaggerModel(encoder=str(encoder), dropout=0.3, layers=2), Chains([["PER"]])
    )
    assert {part.p for part in model.modules() if isinstance(part, torch.nn.Dropout)} == {0.3}
    assert model.encoder.config.attention_dropout == 0.3
    assert model.encoder.config.num_hidden_layers == 2
    run(f"model.encoder={encoder}", "model.layers=2", "train.max_steps=1")
    assert Tagger.from_pretrained(output).types == ["LOC", "ORG", "PER"]


def test_no_kernel_is_ever_fetched(tiny_encoder, monkeypatch):
    asked = []
    monkeypatch.setattr(
        "transformers.PreTrainedModel.set_use_kernels", lambda _, use, *rest: asked.append(use)
    )
    load_weights(AutoModel, tiny_encoder)
    assert asked == [False]


def test_an_early_bert_can_be_pre_trained(early_bert, output, tmp_path):
    (text := tmp_path / "text.txt").write_text("小周在杭州。\n李明去北京。\n\n" * 20, "utf-8")
    words = [f"data.train={text}", f"model.encoder={early_bert}", "train.max_steps=1"]
    pretrain({"output_dir": output}, *words)
    assert starting_model(TaggerModel(encoder=str(output)), Chains([["PER"]])).config.types == [
        "PER"
    ]
