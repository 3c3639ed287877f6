"""A GPU's step, on a CPU: each task's loss on fixed rows can be traced once and replayed."""

import numpy as np
import pytest
import torch
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing import assert_close

from bert_crf.core.batches import Batch
from bert_crf.machine.layouts import FixedRows, SingleRow
from bert_crf.machine.processes import join_processes
from bert_crf.training.config.keys import DistillConfig, PretrainConfig, TrainConfig
from bert_crf.training.config.settings import load_config
from bert_crf.training.tasks import distilling, preparing, preparing_passages, pretraining, tagging
from tests import toy

FIXED, SINGLE = FixedRows(rows=6, width=64), SingleRow(1, is_packed_on_cpu=True)


@pytest.fixture(scope="module", params=["tagging", "many types", "distilling", "pretraining"])
def task(request, tiny_encoder, tiny_model, tmp_path_factory):
    join_processes()
    path, records = tmp_path_factory.mktemp("task") / "train.jsonl", toy.sentences(100, 0)
    words = [f"data.train={path}", "train.precision=float32", "model.dropout=0", "model.layers=1"]
    if request.param == "many types":
        for number, record in enumerate(records):
            record["entities"][0]["label"] = f"T{number % 20}"
    toy.save_corpus(path, records)
    if request.param == "distilling":
        config = load_config(DistillConfig, {"teacher": str(tiny_model)}, words)
        student = distilling.Distilling(config, distilling.prepare(config))
        student.set_up(student.plan(1), path.parent)
        return student
    words.append(f"model.encoder={tiny_encoder}")
    if request.param == "pretraining":
        path = path.with_suffix(".txt")
        path.write_text("\n\n".join(r["text"] + "。\n去上海" for r in records), "utf-8")
        config = load_config(PretrainConfig, None, [*words, f"data.train={path}"])
        return pretraining.Pretraining(config, preparing_passages.prepare(config))
    config = load_config(TrainConfig, None, words)
    return tagging.Tagging(config, preparing.prepare(config))


def loss_and_gradients(task, batch):
    loss = task.loss(batch)
    return [loss, *torch.autograd.grad(loss, list(task.parameters()))]


def test_a_trace_of_one_batch_is_right_on_another(task):
    first = task.samples(list(range(7)), np.random.default_rng(0))
    second = task.samples(list(range(20, 32)), np.random.default_rng(1))
    example = task.collate(first, first, FIXED).tensors
    trace = make_fx(lambda tensors: loss_and_gradients(task, Batch(tensors)))(example)
    for step in (first, second):
        expected = loss_and_gradients(task, task.collate(step, step, SINGLE))
        assert_close(trace(task.collate(step, step, FIXED).tensors), expected, atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("layout", [FIXED, SINGLE], ids=["fixed", "single"])
def test_an_empty_share_gives_every_weight_a_gradient_of_zero(task, layout):
    step = task.samples([0, 1], np.random.default_rng(0))
    for value in loss_and_gradients(task, task.collate([], step, layout)):
        assert value.abs().max() < 1e-12


@pytest.mark.parametrize("processes", [1, 3])
def test_a_step_that_overflows_its_rows_takes_more_passes(processes):
    lengths = np.random.default_rng(0).integers(3, 65, 100)
    shares = FIXED.shares(lengths, processes)
    assert len(shares) % processes == 0
    assert sorted(index for share in shares for index in share) == list(range(100))
    for share in shares:
        assert FIXED.place(lengths[share]).slots.max(initial=0) < 6 * 64


@pytest.mark.parametrize(
    ("lengths", "shares", "shape"),
    [([32] * 64, 1, (4, 512)), ([300] * 6, 1, (6, 512)), ([32] * 64, 8, (1, 320))],
)
def test_the_shape_follows_the_steps(lengths, shares, shape):
    assert FixedRows.fitting([np.array(lengths)], 300, shares) == FixedRows(*shape)
