import numpy as np
import pytest
import torch

from bert_crf.machine.dropout import FastDropout
from bert_crf.training.config.keys import Schedule
from bert_crf.training.engine.recipe import epoch_batches, plan, rate_factor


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
    lengths = np.arange(1, 200)
    recipe = plan(Schedule(epochs=2), lengths, seed=0)
    epochs = [epoch_batches(lengths, recipe.batch_tokens, 0, epoch) for epoch in (0, 1)]
    first, second = (np.concatenate(batches).tolist() for batches in epochs)
    assert first != second
    assert sorted(first) == sorted(second) == list(range(199))
    assert recipe.steps == sum(map(len, epochs))


@pytest.mark.parametrize(
    ("sentences", "processes", "tokens", "rate"),
    [(70_000, 2, 4096, 7.07e-5), (70_000, 8, 16_384, 1e-4), (14_000, 8, 6144, 8.66e-5)],
)
def test_the_step_grows_with_the_processes_as_far_as_the_corpus_allows(
    sentences, processes, tokens, rate
):
    lengths = np.full(sentences, 32)
    alone, together = plan(Schedule(), lengths, 0), plan(Schedule(), lengths, 0, processes)
    assert (together.batch_tokens, together.epochs) == (tokens, alone.epochs)
    assert together.learning_rate == pytest.approx(rate, rel=0.01)


@pytest.mark.parametrize(("sentences", "tokens"), [(300, None), (70_000, 2048)])
def test_a_small_corpus_or_a_given_step_keeps_the_recipe_of_one_process(sentences, tokens):
    schedule, lengths = Schedule(batch_tokens=tokens), np.full(sentences, 32)
    assert plan(schedule, lengths, 0, processes=8) == plan(schedule, lengths, 0)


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
