import json
import logging

import datasets
import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from bert_crf import Tagger, UserError, train
from bert_crf.core.chains import Chains
from bert_crf.corpus import read_examples
from bert_crf.corpus.overlaps import Overlaps
from bert_crf.evaluation.scores import score
from bert_crf.training.config.keys import TaggerModel, TrainConfig
from bert_crf.training.config.settings import load_config
from bert_crf.training.data.splits import read_splits
from bert_crf.training.data.survey import HeldOutPart
from bert_crf.training.folds import fold_taggers
from bert_crf.training.tasks.preparing import splits_for
from bert_crf.training.tasks.start import starting_model
from bert_crf.training.tasks.tagging import Tagging
from tests import toy


@pytest.fixture(autouse=True)
def _capture_logs(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("bert_crf"), "propagate", True)


def test_the_saved_model_gives_the_reported_scores(tiny_model, toy_corpus):
    metrics = json.loads((tiny_model / "metrics.json").read_text("utf-8"))
    gold = list(read_examples(toy_corpus / "test.jsonl"))
    tagger = Tagger.from_pretrained(tiny_model, precision="float32")
    assert score(gold, tagger.predict([example.text for example in gold])) == metrics["test"]
    assert metrics["test"]["f1"] > 0.95


def test_the_best_epoch_is_kept_and_patience_stops_early(run, output, monkeypatch):
    seen = []

    def evaluate(self, weights):
        seen.append(weights["classifier.weight"].clone())
        return {"f1": [0.5, 0.9, 0.9, 0.7, 1.0][len(seen) - 1]}

    monkeypatch.setattr(Tagging, "evaluate", evaluate)
    assert len(run("train.epochs=5", "train.patience=2")["history"]) == 4
    assert torch.equal(load_file(output / "model.safetensors")["classifier.weight"], seen[2])


def test_without_patience_the_last_weights_are_kept(run, output, monkeypatch):
    seen = []

    def evaluate(self, weights):
        seen.append(weights["classifier.weight"].clone())
        return {"f1": 1 / len(seen)}

    monkeypatch.setattr(Tagging, "evaluate", evaluate)
    assert len(run("train.epochs=3")["history"]) == 3
    assert torch.equal(load_file(output / "model.safetensors")["classifier.weight"], seen[-1])


def test_accumulation_does_not_change_the_weights(run, tmp_path):
    for passes in (1, 3):
        run(
            f"output_dir={tmp_path}/{passes}",
            f"train.accumulation_steps={passes}",
            "model.dropout=0",
        )
    weights = (load_file(tmp_path / f"{passes}/model.safetensors") for passes in (1, 3))
    torch.testing.assert_close(*weights, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    "words", [["train.precision=bfloat16"], ["model.layers=0", "model.bilstm=16"]], ids=str
)
def test_variants_learn_and_reload(run, output, words):
    assert run("train.epochs=8", *words)["test"]["f1"] > 0.9
    assert [e.text for e in Tagger.from_pretrained(output).predict("小周在杭州")] == [
        "小周",
        "杭州",
    ]


def test_entities_far_into_long_texts_are_learnt(run, tmp_path):
    records = [
        {
            "text": "很好" * 100 + r["text"],
            "label": [[e["start"] + 200, e["end"] + 200, e["label"]] for e in r["entities"]],
        }
        for r in toy.sentences(100, 0)
    ]
    path = toy.save_corpus(tmp_path / "long.jsonl", records)
    assert run(f"data.train={path}", "train.epochs=4")["test"]["recall"] > 0.8


def test_an_entity_longer_than_the_window_trains(run, tmp_path):
    records = [{"text": "去" + "北京" * n, "label": [[1, 1 + 2 * n, "LOC"]]} for n in (1, 80)]
    path = toy.save_corpus(tmp_path / "long.jsonl", records)
    assert run(f"data.train={path}")["history"][0]["loss"] > 0


def test_corpora_that_label_different_types_combine(run, tmp_path):
    sources = []
    for seed, types in enumerate([["PER"], ["LOC", "ORG"]]):
        records = toy.sentences(150, seed)
        for record in records:
            record["entities"] = [e for e in record["entities"] if e["label"] in types]
        path = toy.save_corpus(tmp_path / f"{seed}.jsonl", records)
        sources.append({"path": str(path), "types": types})
    assert run(f"data.train={json.dumps(sources)}", "train.epochs=8")["test"]["f1"] > 0.9


def test_a_dataset_object_trains(tiny_encoder, output):
    data = {"train": datasets.Dataset.from_list(toy.sentences(30, 0))}
    config = {"output_dir": output, "data": data, "model": {"encoder": str(tiny_encoder)}}
    rates = ["train.learning_rate=3e-3", "train.head_learning_rate=1e-2"]
    assert train(config, *rates, "train.max_steps=40")["dev"]["f1"] > 0.7


def test_held_out_sentences_ignore_the_seed_and_take_their_duplicates(tmp_path):
    path = toy.save_corpus(tmp_path / "a.jsonl", toy.sentences(100, 0) * 2)
    settings = {"data.train": path, "output_dir": tmp_path / "model"}
    splits, other = (
        splits_for(load_config(TrainConfig, settings | {"seed": seed}), Overlaps.chains)
        for seed in (0, 1)
    )
    assert len(splits.dev) == 20
    assert not {e.text for e in splits.dev} & {e.text for e in splits.train()}
    assert splits.dev == other.dev


@pytest.mark.parametrize(
    ("sentences", "size"), [(100, 10), (2500, 250), (5000, 250), (10_000, 400)]
)
def test_a_larger_corpus_holds_out_a_smaller_share(sentences, size):
    assert HeldOutPart().size(sentences) == size


@pytest.mark.parametrize("seed", range(3))
def test_the_held_out_part_has_an_entity_however_few_there_are(tmp_path, seed):
    records = [{"text": f"{n}元", "label": []} for n in range(40)]
    records += [{"text": f"沪{n}", "label": [[0, 1, "LOC"]]} for n in range(2)]
    data = load_config(TrainConfig, {"data.train": toy.save_corpus(tmp_path / "a.jsonl", records)})
    assert sum(len(example.spans) for example in read_splits(data.data, HeldOutPart(seed)).dev) == 1


def test_a_type_only_in_test_is_announced_and_missed(run, tmp_path, caplog):
    path = toy.save_corpus(tmp_path / "a.jsonl", [{"text": "今天", "label": [[0, 2, "TIME"]]}])
    assert run(f"data.test={path}")["test"]["types"]["TIME"]["recall"] == 0
    assert "always missed: TIME" in caplog.text


@pytest.mark.parametrize("fields", [{}, {"entities": []}, {"tags": ["O", "O"]}], ids=str)
def test_an_unlabelled_test_file_is_not_scored(run, tmp_path, caplog, fields):
    path = toy.save_corpus(tmp_path / "a.jsonl", [{"text": "今天", **fields}])
    assert "test" not in run(f"data.test={path}")
    assert "unlabelled" in caplog.text


def test_a_model_that_finds_nothing_says_why(run, tmp_path, caplog):
    records = [{"text": "今天很好" * 9, "label": []}] * 60 + [
        {"text": "沪", "label": [[0, 1, "LOC"]]}
    ]
    run(f"data.train={toy.save_corpus(tmp_path / 'a.jsonl', records)}")
    assert "finds no entity" in caplog.text


def test_a_fixed_label_is_used_and_not_a_stale_cache(run, output, tmp_path):
    for label in ("LOC", "PER"):
        records = [
            {
                "text": "去沪和李明",
                "label": [[1, 2, label], [3, 5, "PER" if label == "LOC" else "LOC"]],
            }
        ]
        path = toy.save_corpus(tmp_path / "a.jsonl", records)
        run(f"data.train={path}", f"data.dev={path}", "train.epochs=25", "overwrite=true")
        assert Tagger.from_pretrained(output).predict("去沪和李明")[0].label == label


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "no such file"),
        ("去 O\n北 B-LOC\n京\n", r"a\.txt:3:"),
        ("去 O\n\n好 O\n", "0 entity types"),
    ],
)
def test_bad_data_fails_before_the_model_loads(run, output, tmp_path, content, message):
    path = tmp_path / "a.txt"
    if content:
        path.write_text(content, "utf-8")
    with pytest.raises(UserError, match=message):
        run(f"data.train={path}", "model.encoder=/nowhere")
    assert not output.exists()


def test_a_trained_model_passes_on_the_types_that_remain(tiny_model):
    parent = load_file(tiny_model / "model.safetensors")  # O, LOC, ORG, PER
    child = starting_model(
        TaggerModel(encoder=str(tiny_model)), Chains([["PER", "TIME"]])
    ).state_dict()
    old = [0, 9, 10, 11, 12]
    assert torch.equal(child["classifier.weight"][:5], parent["classifier.weight"][old])
    assert torch.equal(child["crf.transitions"][:5, :5], parent["crf.transitions"][old][:, old])
    assert not child["crf.transitions"][5:].any()
    assert all(torch.equal(child[name], parent[name]) for name in parent if "encoder" in name)


def test_trackers_receive_the_curves(run, output):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    metrics = run("train.trackers=tensorboard")
    (logged,) = EventAccumulator(str(output / "logs")).Reload().Scalars("dev/f1")
    assert logged.value == pytest.approx(metrics["history"][0]["f1"])
    with pytest.raises(UserError, match="nosuch is not installed"):
        run("train.trackers=nosuch")


def test_folds_cover_a_corpus_once_and_keep_equal_texts_together(run, output, toy_corpus):
    run()
    examples = list(read_examples(toy_corpus / "dev.jsonl")) * 2
    first, second = (indices for indices, _ in fold_taggers(output, examples, 2))
    assert sorted(first + second) == list(range(len(examples)))
    assert not {examples[i].text for i in first} & {examples[i].text for i in second}


def test_a_bilstm_starts_from_the_tags_frequencies(tiny_encoder):
    tags = np.array([0] * 99 + [4] * 9 + [-1] * 500)
    model = starting_model(
        TaggerModel(encoder=str(tiny_encoder), bilstm=4), Chains([["A"]]), tags[:, None]
    )
    shares = model.classifier.bias.softmax(0) * 113
    assert shares.tolist() == pytest.approx([100, 1, 1, 1, 10], rel=1e-5)
