"""The recorded step, and its fall back to the plain one, on imitated CUDA graphs."""

import logging

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file
from torch.testing import assert_close

from bert_crf import Tagger, UserError
from bert_crf.core.tokens import TextEncoder
from bert_crf.machine.inference import make_decoder
from bert_crf.machine.layouts import FixedRows
from bert_crf.store.loading import load_model
from bert_crf.training.engine import loop
from bert_crf.training.engine.stepper import Stepper
from bert_crf.training.interface import distill, pretrain
from bert_crf.training.tasks.tagging import Tagging
from tests import imitated_graphs, toy
from tests.imitated_graphs import Graph

FALLBACK = "The step runs without a CUDA graph"


@pytest.fixture(autouse=True)
def _as_on_a_gpu(monkeypatch, caplog, tiny_model):
    imitated_graphs.install(monkeypatch)
    monkeypatch.setattr(logging.getLogger("bert_crf"), "propagate", True)


@pytest.fixture
def weights_after(run, tmp_path_factory):
    def weights_after(*words):
        folder = tmp_path_factory.mktemp("run")
        run(f"output_dir={folder}", "train.max_steps=6", *words)
        return load_file(folder / "model.safetensors")

    return weights_after


@pytest.mark.parametrize("passes", [1, 3])
def test_the_recorded_step_learns_what_the_plain_one_does(weights_after, caplog, passes):
    plain = weights_after("train.cuda_graphs=false", f"train.accumulation_steps={passes}")
    assert not Graph.replays
    assert_close(weights_after(f"train.accumulation_steps={passes}"), plain)
    assert Graph.replays >= 2 * 6
    assert FALLBACK not in caplog.text


def test_steps_that_overflow_the_rows_learn_what_a_cpu_does(weights_after, monkeypatch):
    monkeypatch.setattr(FixedRows, "fitting", lambda *_: FixedRows(rows=1, width=64))
    recorded = weights_after("model.dropout=0")
    assert Graph.replays >= 2 * 6 * 4
    monkeypatch.undo()
    assert_close(recorded, weights_after("model.dropout=0"), atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", ["distill", "pretrain"])
def test_the_other_tasks_are_recorded_too(name, tiny_encoder, tiny_model, toy_corpus, tmp_path):
    text = tmp_path / "text.txt"
    text.write_text("\n\n".join(r["text"] + "。" for r in toy.sentences(90, 0)), "utf-8")
    command, *words = {
        "distill": [distill, f"teacher={tiny_model}", f"data.train={toy_corpus}/train.jsonl"],
        "pretrain": [pretrain, f"model.encoder={tiny_encoder}", f"data.train={text}"],
    }[name]
    words += ["model.layers=1", "train.max_steps=4", "train.precision=bfloat16"]
    for graphs in ("auto", "false"):
        command({"output_dir": tmp_path / graphs}, *words, f"train.cuda_graphs={graphs}")
    assert Graph.replays >= 2 * 4
    assert_close(*(load_file(tmp_path / f"{g}/model.safetensors") for g in ("auto", "false")))


def reading_a_value_back(patch):
    real = Tagging.loss
    patch.setattr(Tagging, "loss", lambda self, b: real(self, b) * min(1, b["step_tokens"].item()))


def replaying_nothing(patch):
    patch.setattr(Graph, "replay", lambda _: None)


def replaying_only_the_loss(patch):
    real, calls = Graph.replay, iter(range(10**6))
    patch.setattr(Graph, "replay", lambda self: next(calls) % 2 or real(self))


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (reading_a_value_back, "not permitted when stream is capturing"),
        (replaying_nothing, "its replay gave other results"),
        (replaying_only_the_loss, "its replay gave other results"),
    ],
)
def test_a_bad_recording_ends_in_the_plain_step(weights_after, monkeypatch, caplog, spoil, reason):
    plain = weights_after("train.cuda_graphs=false")
    spoil(monkeypatch)
    assert_close(weights_after(), plain, atol=0, rtol=0)
    (line,) = {message for message in caplog.messages if FALLBACK in message}
    assert reason in line


def test_a_bilstm_takes_the_plain_step(weights_after):
    assert "lstm.weight_ih_l0" in weights_after("model.bilstm=4")
    assert not Graph.replays


def test_losses_are_read_rarely(run, monkeypatch):
    real, reads = loop.Loop._read, []
    monkeypatch.setattr(loop.Loop, "_read", lambda s, x: reads.append(len(x)) or real(s, x))
    run("train.batch_tokens=32", "train.max_steps=40", "train.cuda_graphs=false")
    assert reads == [16, 16, 8]


def test_a_step_that_diverges_unread_reaches_no_checkpoint(run, output, monkeypatch):
    real = Stepper.step

    def diverging(self, number, items):
        if number == 6:
            self.weights["classifier.bias"].data.fill_(torch.nan)
        return real(self, number, items)

    monkeypatch.setattr(Stepper, "step", diverging)
    with pytest.raises(UserError, match="not finite at step 7"):
        run("train.checkpoint_steps=5")
    with safe_open(output / ".training/checkpoint.safetensors", "pt") as file:
        assert file.get_tensor("step/classifier.bias") == 5
        assert file.get_tensor("weights/classifier.bias").isfinite().all()


def test_tagging_on_fixed_rows_finds_what_a_cpu_does(tiny_model, monkeypatch):
    texts = ["", "很好" * 90 + "去上海", *(record["text"] for record in toy.sentences(50, 9))]
    tagger = Tagger.from_pretrained(tiny_model, precision="float32")
    together = tagger.predict(texts)
    before = Graph.replays
    alone = [tagger.predict(text) for text in texts]
    assert Graph.replays - before == 50
    monkeypatch.undo()
    expected = Tagger.from_pretrained(tiny_model, precision="float32").predict(texts)
    for actual in (together, alone):
        assert [[e.text for e in own] for own in actual] == [[e.text for e in x] for x in expected]
        scores = [e.score for own in actual for e in own]
        assert scores == pytest.approx([e.score for own in expected for e in own], abs=1e-4)


def test_a_recording_refuses_to_read_weights_that_have_moved(tiny_model):
    model = load_model(tiny_model)
    decoder = make_decoder(model, TextEncoder.load(tiny_model), "float32")
    model.classifier.weight.data = model.classifier.weight.data.clone()
    with pytest.raises(RuntimeError, match="a weight has moved"):
        decoder.predict(["小周"])


def test_a_tagger_opened_in_inference_mode_works_outside_it(tiny_model):
    with torch.inference_mode():
        tagger = Tagger.from_pretrained(tiny_model, precision="float32")
    assert [entity.text for entity in tagger.predict("小周在杭州")] == ["小周", "杭州"]
    assert Graph.replays == 2  # the proof, and this text
