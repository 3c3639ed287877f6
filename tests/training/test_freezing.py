import signal
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import yaml
from safetensors import safe_open
from safetensors.torch import load_file
from torch.testing import assert_close

from bert_crf import UserError
from bert_crf.core import attention
from bert_crf.machine.layouts import place_without_padding
from bert_crf.machine.processes import join_processes
from bert_crf.training.config.keys import Schedule, TrainConfig
from bert_crf.training.config.settings import load_config
from bert_crf.training.data.paragraphs import Paragraph
from bert_crf.training.engine.recipe import plan
from bert_crf.training.tasks import freezing, tagging
from bert_crf.training.tasks.preparing import prepare
from bert_crf.training.tasks.skipping import NO_ITEM, Skipper
from tests import imitated_graphs
from tests.core.test_attention import encoder_of
from tests.training.test_faults import signal_at

FROZEN = ("embeddings.", "layer.0.")


@pytest.mark.parametrize(
    ("layers", "tokens", "device", "frozen"),
    [
        (12, 150_000, "cpu", 6),
        (12, 150_001, "cpu", 0),
        (12, 9000, "cuda", 0),
        (4, 9000, "cpu", 0),
    ],
)
def test_auto_halves_a_deep_encoder_on_a_cpu_and_a_small_corpus(layers, tokens, device, frozen):
    config = SimpleNamespace(num_hidden_layers=layers, _attn_implementation=attention.PACKED)
    encoder = SimpleNamespace(config=config)
    assert freezing.layers_to_freeze("auto", encoder, tokens, torch.device(device)) == frozen


def test_a_frozen_run_is_shorter_and_at_a_higher_rate():
    recipe = plan(Schedule(), np.full(5000, 38), seed=0, frozen_layers=6)
    assert (recipe.epochs, recipe.learning_rate) == (3, 1e-4)


@pytest.mark.parametrize(
    ("layers", "tokens", "device", "epochs"),
    [
        (12, 140_000, "cpu", 7),
        (12, 190_000, "cpu", 3),
        (12, 400_000, "cpu", 3),
        (12, 400_000, "cuda", 5),
        (4, 190_000, "cpu", 5),
        (0, 190_000, "cpu", 5),
    ],
)
def test_a_deep_encoder_on_a_cpu_takes_three_epochs_over_a_large_corpus(
    tiny_encoder, toy_corpus, monkeypatch, layers, tokens, device, epochs
):
    words = [f"model.encoder={tiny_encoder}", f"data.train={toy_corpus}/train.jsonl"]
    config = load_config(TrainConfig, None, [*words, "model.frozen_layers=0"])
    join_processes()
    task = tagging.Tagging(config, prepare(config))
    task.model.encoder.config.num_hidden_layers = layers
    task.lengths = np.full(tokens // 32, 32)
    task.labelled_items = np.arange(len(task.lengths))
    state = SimpleNamespace(device=torch.device(device))
    monkeypatch.setattr(tagging, "PartialState", lambda: state)
    assert task.plan(processes=1).epochs == epochs


@pytest.mark.parametrize("model_type", attention.OFFSETS_POSITIONS)
def test_the_two_parts_are_the_whole_encoder(model_type):
    encoder = encoder_of(model_type)
    attention.use_packed_attention(encoder)
    batch = place_without_padding(np.array([5, 9])).batch(np.arange(3, 17))
    split = freezing.SplitEncoder(encoder, 1)
    assert_close(split.upper(split.lower(batch), batch), attention.encode(encoder, batch))


def test_only_the_upper_layers_learn(run, output, tiny_encoder):
    assert run("model.frozen_layers=1", "train.epochs=8")["test"]["f1"] > 0.9
    before = load_file(tiny_encoder / "model.safetensors")
    for name, weight in load_file(output / "model.safetensors").items():
        if name.startswith("encoder.") and name.endswith("weight"):
            is_unchanged = torch.equal(weight, before[name.replace("encoder.", "bert.", 1)])
            assert is_unchanged == any(part in name for part in FROZEN)
    assert yaml.safe_load((output / "training.yaml").read_bytes())["model"]["frozen_layers"] == 1


@pytest.mark.parametrize("is_recorded", [False, True])
def test_recomputing_learns_what_the_cache_does(run, tmp_path, monkeypatch, is_recorded):
    words = ["model.frozen_layers=1", "model.dropout=0", "train.joined=0", "train.max_steps=4"]
    cached = run(*words, f"output_dir={tmp_path}/cached")
    monkeypatch.setattr(freezing, "MOST_CACHE_BYTES", 0)
    monkeypatch.delattr(freezing.StateCache, "fill")
    if is_recorded:
        imitated_graphs.install(monkeypatch)
    recomputed = run(*words, f"output_dir={tmp_path}/recomputed")
    assert recomputed["history"][0]["loss"] == pytest.approx(cached["history"][0]["loss"], rel=1e-3)
    assert not is_recorded or imitated_graphs.Graph.replays >= 2 * 4


def test_a_checkpoint_lacks_the_frozen_weights_and_resumes_exactly(
    run, output, tmp_path, monkeypatch
):
    words = ["model.frozen_layers=1", "train.epochs=6"]
    run(*words, f"output_dir={tmp_path}/unbroken")
    signal_at(monkeypatch, 50, signal.SIGTERM)
    with pytest.raises(KeyboardInterrupt):
        run(*words)
    with safe_open(output / ".training/checkpoint.safetensors", "pt") as file:
        names = file.keys()
        assert file.get_tensor("task/is_learnt").any()
    assert any("layer.1." in name for name in names)
    assert not [name for name in names if any(part in name for part in FROZEN)]
    run(*words)
    resumed, unbroken = (folder / "model.safetensors" for folder in (output, tmp_path / "unbroken"))
    assert resumed.read_bytes() == unbroken.read_bytes()


@pytest.mark.parametrize(("value", "message"), [("3", "only 2"), ("half", "auto or a whole")])
def test_an_impossible_number_is_refused(run, value, message):
    with pytest.raises(UserError, match=f"model.frozen_layers: .*{message}"):
        run(f"model.frozen_layers={value}")


def test_a_paragraph_takes_its_items_states_between_one_pair_of_special_tokens(tmp_path):
    cache = freezing.StateCache(np.array([3, 4, 5]), 1, tmp_path)
    cache._states[:, 0] = np.arange(12)
    states = cache.of_paragraphs([Paragraph([2, 0], 4), Paragraph([1], 2)])
    assert states[:, 0].tolist() == [7, 8, 9, 10, 1, 2, 3, 4, 5, 6]


def test_items_are_skipped_once_they_are_learnt(run, monkeypatch):
    real, shares = Skipper.to_practise, []

    def counting(self, items, rng):
        practised = real(self, items, rng)
        shares.append(len(practised) / len(items))
        return practised

    monkeypatch.setattr(Skipper, "to_practise", counting)
    metrics = run("model.frozen_layers=1", "train.epochs=8")
    first_epoch = metrics["history"][0]["step"]
    assert set(shares[:first_epoch]) == {1}
    assert 0.2 < np.mean(shares[-first_epoch:]) < 0.75
    assert metrics["test"]["f1"] > 0.9


def test_one_doubtful_token_keeps_its_item_in_practice():
    skipper = Skipper(4)
    skipper.is_learnt[2:] = True
    right = torch.tensor([0.0, 0.99, 0.8, 0.99, 0.6, 0.1])  # the probability of each slot's label
    emissions = torch.stack([right, 1 - right], dim=1).clamp(min=1e-9).log()[None].requires_grad_()
    items = torch.tensor([[NO_ITEM, 0, 0, 1, 1, 2]])
    skipper.watch(emissions, {"items": items, "step_tokens": torch.tensor(50.0)})
    (-emissions.log_softmax(dim=2)[..., 0].sum() / 50).backward()
    assert skipper.is_learnt.tolist() == [True, False, False, True]
