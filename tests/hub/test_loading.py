"""A pushed model, loaded by id: with this package, and without it."""

import io
import json
import os
import socket
import subprocess
import sys
from dataclasses import asdict
from itertools import chain

import pytest
import torch
from huggingface_hub import constants
from safetensors.torch import load
from typer.testing import CliRunner

from bert_crf import Tagger, UserError
from bert_crf.cli.app import app
from bert_crf.core.chains import Chains
from bert_crf.store.folders import model_folder
from bert_crf.training.config.keys import TaggerModel
from bert_crf.training.tasks.start import starting_model

pytest_plugins = ["tests.hub_stand_in"]

TEXTS = ["小周在杭州", "", " IBM[SEP]和北京大学", "今天很好，" * 30 + "陈大文去上海"]
WITHOUT_THE_PACKAGE = """
import dataclasses, json, sys
sys.modules["bert_crf"] = sys.modules["ahocorasick"] = None
from transformers import AutoModel, pipeline

texts, revision = json.loads(sys.argv[1]), sys.argv[2]
model = AutoModel.from_pretrained("me/ner", revision=revision, trust_remote_code=True)
tag = pipeline(model="me/ner", revision=revision, trust_remote_code=True)
found = [model.predict(texts), tag(texts)]
tag.save_pretrained("copy")
found.append(pipeline("bert-crf-ner", model="copy", trust_remote_code=True)(iter(texts)))
print(json.dumps([found, tag(texts[0]), tag([])], default=dataclasses.asdict))
"""


@pytest.fixture(scope="module")
def local(tiny_model):
    return Tagger.from_pretrained(tiny_model, precision="float32")


@pytest.fixture
def repo(hub, local):
    local.push_to_hub("me/ner", endpoint=hub.url)
    return hub.repos["me/ner"]


def test_it_loads_by_id_and_none_of_its_code_is_fetched(hub, repo, local, monkeypatch, capsys):
    repo.commit(repo.files | {"pipeline.py": b"raise SystemExit('ran')"})
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)  # where progress bars would show

    loaded = Tagger.from_pretrained("me/ner", precision="float32")

    assert loaded.predict(TEXTS) == local.predict(TEXTS)
    assert capsys.readouterr() == ("", "")
    assert not [request for request in hub.requests if request.endswith(".py")]


def test_predict_takes_an_id(repo, tmp_path):
    (tmp_path / "in.txt").write_text("小周在杭州\n", "utf-8")
    result = CliRunner().invoke(app, ["predict", "--model", "me/ner", str(tmp_path / "in.txt")])
    assert [e["text"] for e in json.loads(result.stdout)["entities"]] == ["小周", "杭州"]


def test_code_in_a_downloaded_folder_is_not_run(repo, local, tmp_path):
    for name, content in repo.files.items():
        (tmp_path / name).write_bytes(b"raise SystemExit" if name.endswith(".py") else content)
    loaded = Tagger.from_pretrained(tmp_path, precision="float32")
    assert loaded.predict(TEXTS) == local.predict(TEXTS)


@pytest.mark.parametrize("named_by", ["convention", "config", "index"])
def test_pickled_weights_are_neither_fetched_nor_opened(hub, repo, tmp_path, monkeypatch, named_by):
    files, pickled = dict(repo.files), io.BytesIO()
    weights = load(files.pop("model.safetensors"))
    torch.save(weights, pickled)
    name = "pytorch_model.bin" if named_by == "convention" else "adapter_model.bin"
    if named_by == "config":
        config = json.loads(files["config.json"]) | {"transformers_weights": name}
        files["config.json"] = json.dumps(config).encode()
    if named_by == "index":
        index = {"metadata": {}, "weight_map": dict.fromkeys(weights, name)}
        files["model.safetensors.index.json"] = json.dumps(index).encode()
    repo.commit(files | {name: pickled.getvalue()})
    for path, content in repo.files.items():
        (tmp_path / path).write_bytes(content)
    monkeypatch.setattr(torch, "load", lambda *_, **__: pytest.fail("unpickled"))
    for model in ("me/ner", tmp_path):
        with pytest.raises(UserError, match="weights"):
            Tagger.from_pretrained(model)
    with pytest.raises(UserError, match="weights"):
        starting_model(TaggerModel(encoder="me/ner"), Chains([["PER"]]))
    assert not [request for request in hub.requests if request.endswith(".bin")]


def test_transformers_alone_finds_the_same_entities(repo, local, tmp_path):
    revision = repo.head
    repo.commit(repo.files | {"tokenizer.json": b"a later revision's"})
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_THE_PACKAGE, json.dumps(TEXTS), revision],
        cwd=tmp_path,
        env=os.environ | {"HF_MODULES_CACHE": str(tmp_path / "modules")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    found, first, none = json.loads(done.stdout)
    expected = [[asdict(entity) for entity in entities] for entities in local.predict(TEXTS)]
    for entity in chain.from_iterable(expected):
        entity["score"] = pytest.approx(entity["score"], abs=1e-5)
    assert found == [expected] * 3
    assert ([e["text"] for e in first], none) == (["小周", "杭州"], [])


def test_an_unreachable_endpoint_gives_one_line_without_retrying(hub, monkeypatch, capsys):
    waits = []
    monkeypatch.setattr("time.sleep", waits.append)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(UserError, match=r"^me/ner .*HF_ENDPOINT.*local folder\.$"):
            model_folder("me/ner", ["config.json"])
    assert (waits, capsys.readouterr().err) == ([], "")
