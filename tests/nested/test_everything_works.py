"""Each command and interface, on a model of three chains."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from starlette.testclient import TestClient
from typer.testing import CliRunner

from bert_crf import Tagger, train
from bert_crf.cli.app import app
from bert_crf.core.chains import Chains
from bert_crf.core.pipeline import EntityModel
from bert_crf.onnx.export import export
from bert_crf.server.app import make_app
from bert_crf.server.guard import Access
from bert_crf.training.config.keys import TaggerModel
from bert_crf.training.interface import distill
from bert_crf.training.tasks.start import starting_model
from tests import imitated_graphs, toy
from tests.training.test_processes import on_two_ranks

TEXT = "小周在浙江银行"
FOUND = [("小周", "PER"), ("浙江银行", "ORG"), ("浙江", "LOC"), ("银行", "ORG")]


def named(entities):
    return [(entity.text, entity.label) for entity in entities]


def command(*words):
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nested")
    for seed, (split, count) in enumerate({"train": 200, "dev": 31, "test": 31}.items()):
        toy.save_corpus(folder / f"{split}.jsonl", toy.nested_sentences(count, seed))
    return folder


@pytest.fixture(scope="module")
def settings(toy_settings, corpus):
    others = [word for word in toy_settings if not word.startswith("data.")]
    return [*others, *(f"data.{s}={corpus}/{s}.jsonl" for s in ("train", "dev", "test"))]


@pytest.fixture(scope="module")
def model(settings, corpus):
    train({"output_dir": corpus / "model"}, *settings)
    return corpus / "model"


@pytest.fixture
def tagger(model):
    return Tagger.from_pretrained(model, precision="float32")


def test_every_entity_is_found_once_with_the_outer_one_first(tagger, model):
    assert named(tagger.predict(TEXT)) == FOUND
    assert named(tagger.predict("很好" * 200 + TEXT + "很好" * 99)) == FOUND
    assert all(0.5 < entity.score <= 1 for entity in tagger.predict(TEXT))
    assert tagger.predict(["", " "]) == [[], []]
    config = json.loads((model / "config.json").read_bytes())
    assert config["chains"] == [["LOC", "PER"], ["ORG"], ["ORG"]]
    assert config["format_version"] == 2
    assert json.loads((model / "metrics.json").read_bytes())["test"]["f1"] > 0.97


def test_nested_false_and_a_flat_corpus_give_a_flat_model(settings, tiny_model, tmp_path):
    train({"output_dir": tmp_path}, *settings, "model.nested=false")
    assert named(Tagger.from_pretrained(tmp_path).predict(TEXT)) == FOUND[:2]
    for folder in (tmp_path, tiny_model):
        assert json.loads((folder / "config.json").read_bytes())["format_version"] == 1


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ({"浙江": "PER"}, [FOUND[0], FOUND[1], ("浙江", "PER"), FOUND[3]]),
        ({"浙江": "O"}, [FOUND[0], FOUND[1], FOUND[3]]),
        ({"小周": "ORG"}, [("小周", "ORG"), *FOUND[1:]]),
        ({"浙江银行": "O"}, FOUND[:1]),
        ({"浙江": "AREA"}, [FOUND[0], FOUND[1], ("浙江", "AREA"), FOUND[3]]),
        ({"浙江银行": "BANK"}, [FOUND[0], ("浙江银行", "BANK")]),
    ],
    ids=["inside", "none inside", "another chain", "none", "new type inside", "new type around"],
)
def test_a_dictionary_acts_on_its_types_chain(tagger, entries, expected):
    tagger.use_dictionary(entries)
    assert named(tagger.predict(TEXT)) == expected


def test_evaluate_counts_every_gold_entity(model, corpus, tmp_path):
    report = tmp_path / "report.html"
    words = ["--model", model, corpus / "test.jsonl", "--json", "--report", report]
    scores = json.loads(command("evaluate", *words))
    assert scores["support"] == sum(len(r["entities"]) for r in toy.nested_sentences(31, 2))
    assert scores["recall"] > 0.97
    assert "ORG" in report.read_text("utf-8")


def test_review_finds_a_missing_inner_label(model, tmp_path):
    labels = [[0, 2, "PER"], [3, 7, "ORG"], [5, 7, "ORG"], [3, 5, "LOC"]]
    path = toy.save_corpus(
        tmp_path / "a.jsonl", [{"text": TEXT, "label": labels[:n]} for n in (4, 3)]
    )
    (suspect,) = map(json.loads, command("review", "--model", model, path).splitlines())
    assert suspect["line"] == 2
    assert {(e["text"], e["label"]) for e in suspect["suggested"]} == set(FOUND)
    assert suspect["surprise"] > 1


def test_columns_say_what_they_leave_out(model, tmp_path, monkeypatch):
    monkeypatch.setattr("bert_crf.corpus.notes.logger.warning", lambda _, line: logged.append(line))
    logged, path = [], tmp_path / "a.txt"
    path.write_text(TEXT, "utf-8")
    assert "浙\tB-ORG\n江\tI-ORG" in command("predict", "--model", model, path, "--to", "conll")
    assert logged == ["nested or overlapping spans, dropped: 2, first at record 1"]


def test_partly_labelled_sources_combine(settings, tmp_path):
    sources = []
    for seed, types in enumerate([["LOC", "ORG"], ["PER"]]):
        records = toy.nested_sentences(150, seed)
        for record in records:
            record["entities"] = [e for e in record["entities"] if e["label"] in types]
        path = toy.save_corpus(tmp_path / f"{seed}.jsonl", records)
        sources.append({"path": str(path), "types": types})
    words = [*settings, f"data.train={json.dumps(sources)}"]
    assert train({"output_dir": tmp_path / "model"}, *words)["test"]["f1"] > 0.9


def test_a_student_has_its_teachers_chains_and_is_recorded(model, corpus, tmp_path, monkeypatch):
    imitated_graphs.install(monkeypatch)
    words = [f"data.train={corpus}/train.jsonl", "model.layers=1", "train.learning_rate=3e-3"]
    distill({"teacher": str(model), "output_dir": tmp_path}, *words, "train.epochs=2")
    assert imitated_graphs.Graph.replays > 20
    assert named(Tagger.from_pretrained(tmp_path).predict(TEXT)) == FOUND


@pytest.mark.parametrize("parent", ["nested", "flat"])
def test_fine_tuning_keeps_the_types_that_remain(model, tiny_model, settings, tmp_path, parent):
    words = [f"model.encoder={model if parent == 'nested' else tiny_model}", "train.max_steps=1"]
    words += [
        "data.rename={PER: NAME}",
        "train.learning_rate=1e-9",
        "train.head_learning_rate=1e-9",
    ]
    train({"output_dir": tmp_path}, *settings, *words)
    tagger = Tagger.from_pretrained(tmp_path)
    assert tagger.types == ["LOC", "NAME", "ORG"]
    assert {("杭州", "LOC"), ("浙江银行", "ORG")} <= set(named(tagger.predict("杭州和浙江银行")))


def test_an_export_and_the_documented_client_find_the_same(model, tmp_path):
    export(model, tmp_path, int8=True)
    assert named(Tagger.from_pretrained(tmp_path).predict(TEXT)) == FOUND
    page = (Path(__file__).parents[2] / "docs/export.md").read_text("utf-8")
    (client,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    printed = subprocess.check_output([sys.executable, "-Xutf8", "-c", client, tmp_path, TEXT])
    assert [(e["text"], e["label"]) for e in json.loads(printed)] == FOUND


def test_the_server_and_remote_code_find_the_same(tagger, model):
    with TestClient(
        make_app(tagger.predict, tagger.types, "v1", Access()), "http://127.0.0.1"
    ) as client:
        answer = client.post("/predict", json={"text": TEXT}).json()
    assert [(e["text"], e["label"]) for e in answer["entities"]] == FOUND
    assert named(EntityModel.from_pretrained(model).predict(TEXT)) == FOUND


def test_two_ranks_learn_the_same_weights(settings, tmp_path):
    words = [*settings, "model.dropout=0", "train.max_steps=5", "model.frozen_layers=1"]
    on_two_ranks("train.py", *words, f"output_dir={tmp_path}/two")
    with pytest.MonkeyPatch.context() as patch:  # several processes keep no cache either
        patch.setattr("bert_crf.training.tasks.freezing.MOST_CACHE_BYTES", 0)
        train({"output_dir": tmp_path / "one"}, *words)
    weights = (load_file(tmp_path / name / "model.safetensors") for name in ("one", "two"))
    torch.testing.assert_close(*weights, atol=1e-4, rtol=0)


def test_fine_tuning_keeps_outer_and_inner_apart_when_the_chains_shift(model):
    parent = load_file(model / "model.safetensors")["classifier.weight"]
    child = starting_model(TaggerModel(encoder=str(model)), Chains([["ORG"], ["ORG"]]))
    assert torch.equal(child.classifier.weight, parent[9:])  # after the chain of LOC and PER
