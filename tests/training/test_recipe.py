import numpy as np
import pytest
import torch

from bert_crf.machine.dropout import FastDropout
from bert_crf.training.config.keys import Schedule
from bert_crf.training.engine.recipe import plan, rate_factor


@pytest.mark.parametrize(
    ("sentences", "epochs", "tokens", "rate"),
    [(30, 25, 256, 1e-4), (3900, 8, 1024, 3e-5), (70_000, 3, 2048, 5e-5)],
)
def test_defaults_follow_the_size_of_the_corpus(sentences, epochs, tokens, rate):
    recipe = plan(Schedule(), np.full(sentences, 32), seed=0)
    assert (recipe.epochs, recipe.batch_tokens) == (epochs, tokens)
    assert recipe.learning_rate == pytest.approx(rate, rel=0.05)
    assert recipe.steps >= 100


def test_each_epoch_has_every_sentence_once_in_a_new_order():
    recipe = plan(Schedule(epochs=2), np.arange(1, 200), seed=0)
    first, second = (np.concatenate(recipe.batches(epoch)).tolist() for epoch in (0, 1))
    assert first != second
    assert sorted(first) == sorted(second) == list(range(199))
    assert recipe.steps == len(recipe.batches(0)) + len(recipe.batches(1))


def test_max_steps_alone_sets_the_length_and_with_epochs_caps_it():
    lengths = np.full(10, 256)
    assert plan(Schedule(max_steps=1005), lengths, 0).steps == 1005
    assert plan(Schedule(max_steps=1005, epochs=2), lengths, 0).steps == 20


def test_the_rate_rises_then_falls_and_no_step_is_wasted():
    assert [rate_factor(step, 6, 0.34) for step in range(6)] == [0.5, 1, 1, 0.75, 0.5, 0.25]


def test_fast_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    output = FastDropout(0.1)(torch.ones(1001, 999))
    assert (output == 0).float().mean().item() == pytest.approx(0.1, abs=0.002)
    assert output.unique().tolist() == pytest.approx([0, 1 / 0.9])
