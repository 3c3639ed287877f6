import json

import numpy as np
import pytest
import torch
import yaml
from safetensors.torch import load_file
from torch.testing import assert_close

from bert_crf import Tagger, UserError
from bert_crf.machine.layouts import SingleRow
from bert_crf.machine.processes import join_processes
from bert_crf.training.config.keys import DistillConfig
from bert_crf.training.config.settings import load_config
from bert_crf.training.interface import distill
from bert_crf.training.tasks import distilling
from bert_crf.training.tasks.pruning import prune_feed_forward
from tests import toy


def test_a_student_learns_from_unlabelled_text_what_its_labels_lack(
    tiny_model, toy_corpus, tmp_path, output
):
    labelled = toy.save_corpus(tmp_path / "a.jsonl", [{"text": "沪", "label": [[0, 1, "LOC"]]}])
    (tmp_path / "raw.txt").write_text("\n".join(r["text"] for r in toy.sentences(300, 7)), "utf-8")
    data = {"train": labelled, "dev": toy_corpus / "dev.jsonl", "unlabelled": tmp_path / "raw.txt"}
    config = {"teacher": str(tiny_model), "output_dir": output, "data": data}
    metrics = distill(config, "model.layers=1", "train.epochs=4", "train.learning_rate=3e-3")
    assert metrics["history"][-1]["loss"] < metrics["history"][0]["loss"]
    assert metrics["dev"]["f1"] > 0.95
    assert not any("layer.1." in name for name in load_file(output / "model.safetensors"))
    assert Tagger.from_pretrained(output).types == ["LOC", "ORG", "PER"]


def test_a_type_that_the_teacher_lacks_is_refused(tiny_model, toy_corpus, output):
    data = {"train": toy_corpus / "train.jsonl", "rename": {"LOC": "CITY"}}
    with pytest.raises(UserError, match="CITY, which the teacher lacks"):
        distill({"teacher": str(tiny_model), "output_dir": output, "data": data})


def student_of(teacher, toy_corpus, folder, *words):
    words = [f"teacher={teacher}", f"data.train={toy_corpus}/train.jsonl", *words]
    words += [f"output_dir={folder}/student", "model.layers=2", "train.precision=float32"]
    config = load_config(DistillConfig, None, words)
    join_processes()
    student = distilling.Distilling(config, distilling.prepare(config)).eval()
    student.set_up(student.plan(1), folder)
    return student


def batch_of(student, items):
    samples = student.samples(items, np.random.default_rng(0))
    return student.collate(samples, samples, SingleRow(1, is_packed_on_cpu=True))


def test_a_student_is_pulled_to_the_teachers_emissions(tiny_model, toy_corpus, tmp_path):
    student = student_of(tiny_model, toy_corpus, tmp_path, "train.joined=0")
    batch = batch_of(student, [5, 0, 2])
    is_token = batch["is_token"]
    assert_close(batch["taught"][is_token], student.model(batch)[is_token], atol=0.01, rtol=0)
    as_the_teacher = student.loss(batch).item()
    student.model.classifier.bias.data += 2  # which no probability shows
    assert student.loss(batch).item() - as_the_teacher == pytest.approx(0.3 * 4, abs=0.01)


def test_the_teacher_reads_each_text_once(tiny_model, toy_corpus, output, monkeypatch):
    real, read = distilling.taught_by, []

    def counting(*arguments):
        teach = real(*arguments)
        return lambda items: read.extend(items) or teach(items)

    monkeypatch.setattr(distilling, "taught_by", counting)
    data = {"train": toy_corpus / "train.jsonl", "dev": toy_corpus / "dev.jsonl"}
    config = {"teacher": str(tiny_model), "output_dir": output, "data": data}
    distill(config, "model.layers=1", "train.epochs=2")
    assert read == list(range(200))
    assert yaml.safe_load((output / "training.yaml").read_bytes())["train"]["learning_rate"] == 2e-4


def test_a_pruned_student_learns_and_loads(tiny_model, toy_corpus, output):
    data = {"train": toy_corpus / "train.jsonl", "dev": toy_corpus / "dev.jsonl"}
    config = {"teacher": str(tiny_model), "output_dir": output, "data": data, "model.layers": 1}
    with pytest.raises(UserError, match="feed_forward: the teacher has only 64"):
        distill(config, "model.feed_forward=65")
    assert distill(config, "model.feed_forward=16", "train.epochs=3")["dev"]["f1"] > 0.9
    assert json.loads((output / "config.json").read_bytes())["backbone"]["intermediate_size"] == 16
    assert [e.text for e in Tagger.from_pretrained(output).predict("小周在杭州")] == [
        "小周",
        "杭州",
    ]


def test_pruning_loses_nothing_of_units_that_never_vary(tiny_model, toy_corpus, tmp_path):
    student = student_of(tiny_model, toy_corpus, tmp_path)
    with torch.no_grad():
        for layer in student.model.encoder.encoder.layer:
            up = layer.intermediate.dense
            up.weight[::2], up.bias[::2] = 0, 3  # the largest outputs, but constant
    batch = batch_of(student, list(range(100)))
    before = student.model(batch)
    prune_feed_forward(student.model, 32, [batch])
    assert student.model.encoder.encoder.layer[0].output.dense.weight.shape == (32, 32)
    assert_close(student.model(batch), before, atol=1e-4, rtol=0)
