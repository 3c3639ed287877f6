import numpy as np
import pytest
from safetensors.torch import load_file

from bert_crf import Tagger, UserError
from bert_crf.machine.layouts import SingleRow
from bert_crf.machine.processes import join_processes
from bert_crf.training.config.keys import DistillConfig
from bert_crf.training.config.settings import load_config
from bert_crf.training.tasks import distilling
from bert_crf.training.tasks.distilling import distill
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


def test_a_student_is_pulled_to_the_teachers_emissions(tiny_model, toy_corpus):
    words = [f"teacher={tiny_model}", f"data.train={toy_corpus}/train.jsonl", "model.layers=2"]
    config = load_config(DistillConfig, None, [*words, "train.precision=float32"])
    join_processes()
    student = distilling.Distilling(config, distilling.prepare(config)).eval()
    samples = student.samples([0, 1, 2], np.random.default_rng(0))
    batch = student.collate(samples, samples, SingleRow(1, is_packed_on_cpu=True))
    as_the_teacher = student.loss(batch).item()
    student.model.classifier.bias.data += 2  # which no probability shows
    assert student.loss(batch).item() - as_the_teacher == pytest.approx(0.3 * 4, abs=1e-3)
