"""Graphs of random networks, against the networks themselves."""

import numpy as np
import onnx
import pytest
import torch
from transformers import AutoConfig

from bert_crf import UserError
from bert_crf.core.batches import place_in_few_buckets
from bert_crf.core.model import BertCrfConfig, BertCrfModel
from bert_crf.onnx import network as onnx_network
from bert_crf.onnx import session as onnx_session
from bert_crf.onnx.network import to_onnx
from bert_crf.onnx.recording import recording_inputs
from bert_crf.onnx.session import Sessions

SIZES = {
    "vocab_size": 50,
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 64,
    "max_position_embeddings": 302,
}
SEQUENCES = [np.random.default_rng(n).integers(2, 50, n) for n in (3, 7, 300, 1, 7, 45)]


def network(model_type="bert", bilstm=0, **settings):
    backbone = AutoConfig.for_model(model_type, **SIZES | settings).to_dict()
    config = BertCrfConfig(backbone=backbone, types=["A", "B"], window=298, bilstm=bilstm)
    torch.manual_seed(0)
    model = BertCrfModel(config).eval().requires_grad_(False)
    for parameter in model.parameters():  # fresh biases and norms would hide a mix-up
        parameter += 0.1 * torch.randn_like(parameter)
    return model


def emissions(model, sequences):
    placement = place_in_few_buckets(np.array([len(ids) for ids in sequences]))
    return model(placement.batch(np.concatenate(sequences)))[0].numpy()


def saved(model, folder, int8=False):
    with recording_inputs(model) as inputs:
        emissions(model, [np.random.default_rng(0).integers(2, 50, 100)])
    onnx.save(to_onnx(model, inputs if int8 else None), folder / "model.onnx")
    return folder / "model.onnx"


@pytest.mark.parametrize(("int8", "tolerance"), [(False, 1e-5), (True, 0.015)])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"num_hidden_layers": 0},
        {"bilstm": 8},
        {"hidden_act": "relu"},
        {"hidden_act": "gelu_new"},
        {"model_type": "roberta"},
        {"model_type": "xlm-roberta"},
        {"model_type": "electra", "embedding_size": 16},
        {"model_type": "ernie", "use_task_id": True},
    ],
    ids=str,
)
def test_emissions_are_those_of_the_network(tmp_path, settings, int8, tolerance):
    model = network(**settings)
    wanted = emissions(model, SEQUENCES)
    path = saved(model, tmp_path, int8)
    onnx.checker.check_model(path)
    got = np.concatenate(Sessions(path).emit(SEQUENCES))
    assert np.linalg.norm(got - wanted) < tolerance * np.linalg.norm(wanted)


@pytest.mark.parametrize("cores", [1, 2])
def test_int8_ignores_batch_mates_and_threads(tmp_path, monkeypatch, cores):
    path = saved(network(bilstm=8), tmp_path, int8=True)
    one_by_one = Sessions(path)
    alone = np.concatenate([one_by_one.emit([ids])[0] for ids in SEQUENCES])
    monkeypatch.setattr(onnx_session, "usable_cores", lambda: cores)
    sessions = Sessions(path)
    for copies in (1, 6):  # too few for a call on each core, then enough
        together = np.concatenate(sessions.emit(SEQUENCES * copies))
        # One activation rounded the other way would show a hundred times above this.
        np.testing.assert_allclose(together, np.tile(alone, (copies, 1)), rtol=0, atol=2e-6)


@pytest.mark.parametrize("replaced", [False, True])
def test_an_open_model_outlives_its_file(tmp_path, monkeypatch, replaced):
    monkeypatch.setattr(onnx_session, "usable_cores", lambda: 2)
    path = saved(network(), tmp_path)
    sessions = Sessions(path)
    (before,) = sessions.emit(SEQUENCES[:1])
    path.unlink()
    if replaced:
        saved(network(bilstm=8), tmp_path)
    np.testing.assert_allclose(sessions.emit(SEQUENCES * 6)[0], before, atol=1e-5)


def test_recording_joins_calls_and_ends_with_its_block():
    model = network()
    with recording_inputs(model) as inputs:
        emissions(model, SEQUENCES[:1])
        emissions(model, SEQUENCES[1:2])
    emissions(model, SEQUENCES[:1])
    assert inputs[model.classifier].shape == (3 + 7, SIZES["hidden_size"])


@pytest.mark.parametrize("int8", [False, True])
def test_the_runtime_keeps_attention_fused(tmp_path, int8):
    path = saved(network(), tmp_path, int8)
    Sessions(path)  # starts the runtime with its telemetry off
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(tmp_path / "as-run.onnx")
    onnxruntime.InferenceSession(path, options)
    nodes = list(onnx.load(options.optimized_model_filepath).graph.node)
    nodes += [inner for node in nodes for body in node.attribute for inner in body.g.node]
    kinds = [node.op_type for node in nodes]
    assert kinds.count("Attention") == SIZES["num_hidden_layers"]
    assert not {"Softmax", "SkipLayerNormalization"} & set(kinds)


@pytest.mark.parametrize(
    ("settings", "named"),
    [({"model_type": "roformer"}, "roformer"), ({"hidden_act": "mish"}, "mish")],
)
def test_other_encoders_are_refused(settings, named):
    with pytest.raises(UserError, match=f"not {named}. It still works without an export"):
        to_onnx(network(**settings))


def test_a_model_too_big_for_one_file_is_refused(monkeypatch):
    monkeypatch.setattr(onnx_network, "MAX_FILE_BYTES", 1000)
    with pytest.raises(UserError, match="2 GB"):
        to_onnx(network())
