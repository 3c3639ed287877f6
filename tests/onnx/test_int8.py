"""One int8 layer on ONNX Runtime, against the same layer in float32."""

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from bert_crf.onnx import int8
from bert_crf.onnx.graph import Graph
from bert_crf.onnx.session import _open_session

WIDTH = 256


def normal(*shape, seed):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


WEIGHT, BIAS = normal(40, WIDTH, seed=0), normal(40, seed=1)
STATES, SAMPLE = normal(50, WIDTH, seed=2), normal(100, WIDTH, seed=3)


def graph_of(linear, weight, sample):
    graph = Graph()
    result = linear(graph, "states", weight, BIAS, sample)
    states = helper.make_tensor_value_info("states", TensorProto.FLOAT, [1, "n", weight.shape[1]])
    output = helper.make_tensor_value_info("output", TensorProto.FLOAT, None)
    return graph.finish([states], output, result)


def errors(linear, states, sample, weight=WEIGHT):
    session = _open_session(graph_of(linear, weight, sample).SerializeToString(), threads=1)
    (found,) = session.run(None, {"states": states[None]})
    return found[0] - (states @ weight.T + BIAS)


def relative_error(linear, states, sample, weight=WEIGHT):
    error = errors(linear, states, sample, weight)
    return np.linalg.norm(error) / np.linalg.norm(states @ weight.T)


@pytest.mark.parametrize("width", [1, 7, 64, 771])
def test_no_pair_of_products_can_saturate_without_vnni(width):
    weight = normal(40, width, seed=width)
    constants = graph_of(int8.linear, weight, normal(9, width, seed=0)).graph.initializer
    (steps,) = [numpy_helper.to_array(c) for c in constants if c.data_type == TensorProto.INT8]
    pairs = np.pad(steps.astype(int), [(0, width % 2), (0, 0)]).reshape(-1, 2, 40)
    for same_sign in (pairs.clip(min=0), pairs.clip(max=0)):
        assert 255 * abs(same_sign.sum(axis=1)).max() < 2**15


@pytest.mark.parametrize("tokens", [1, 2, 50])
def test_the_runtime_pairs_products_as_the_weights_expect(tokens):
    """Every state is the highest byte, so without VNNI any other pairing would saturate."""
    signs = np.sign(normal(40, 1, seed=0))
    is_second = normal(40, 400, seed=1) > 0
    weight = signs * np.stack([~is_second, is_second], axis=2).reshape(40, 800)
    states = np.ones((tokens, 800), np.float32)
    assert relative_error(int8.linear, states, normal(9, 800, seed=2), weight) < 1e-5


def test_weights_use_most_of_a_byte():
    one_hot = np.eye(WIDTH, dtype=np.float32)  # these round exactly
    assert relative_error(int8.linear, one_hot, one_hot) < 0.011  # seven bits give 0.014


def test_states_that_are_seldom_negative_use_most_of_a_byte():
    exact = np.eye(40, WIDTH, dtype=np.float32)
    states, sample = STATES.clip(min=-0.17), SAMPLE.clip(min=-0.17)
    fitted = relative_error(int8.linear, states, sample, exact)
    assert fitted < 0.7 * relative_error(int8.linear, states, SAMPLE, exact)


@pytest.mark.parametrize(("gain", "shift"), [(1, 30), (30, 0)])
def test_an_outlying_input_does_not_coarsen_the_others(gain, shift):
    states, sample, weight = STATES.copy(), SAMPLE.copy(), WEIGHT.copy()
    for values in (states, sample):
        values[:, 0] = gain * values[:, 0] + shift
    weight[:, 0] /= 30
    balanced = relative_error(int8.balanced_linear, states, sample, weight)
    assert balanced < 0.5 * relative_error(int8.linear, states, sample, weight)


def test_rounded_weights_do_not_shift_an_average_token():
    average = np.ones((1, WIDTH), np.float32)
    assert abs(errors(int8.linear, average, average)).max() < 1e-4


@pytest.mark.parametrize("linear", [int8.linear, int8.balanced_linear])
@pytest.mark.parametrize("gain", [1000, -1000])
def test_states_far_beyond_the_sample_are_not_clipped(linear, gain):
    assert relative_error(linear, gain * abs(STATES), SAMPLE) < 0.02


@pytest.mark.parametrize("linear", [int8.linear, int8.balanced_linear])
def test_zeros_give_the_bias(linear):
    zeros = np.zeros_like(STATES)
    assert abs(errors(linear, zeros, zeros)).max() < 1e-6
    assert abs(errors(linear, STATES, SAMPLE, np.zeros_like(WEIGHT))).max() < 1e-6
