"""Linear layers and embeddings in eight bits, with scales that no other token can move.

A ``sample`` is what a layer read on some text, (tokens, inputs). It only makes the rounding finer.
No range is taken from it, so text unlike it is never clipped.
"""

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from bert_crf.core.arrays import Floats
from bert_crf.onnx.graph import RUNTIME_DOMAIN, Graph, Value

# x86 multiplies unsigned states by signed weights.
HIGHEST_STATE = 255
HIGHEST_WEIGHT = 127
FEWEST_STEPS = 8  # on each side of a state's zero, whatever the sample shows
TINY = np.float32(1e-12)  # keeps a divisor from being zero


def linear(graph: Graph, states: Value, weight: Floats, bias: Floats, sample: Floats) -> Value:
    """``states @ weight.T + bias``, with one scale for each token and one for each output."""
    zero_point = _zero_point(sample)
    state_steps, state_scales = _round_states(graph, states, weight.shape[1], zero_point)
    weight_steps, weight_scales = _round_weight(weight)
    operands = (state_steps, weight_steps.T, state_scales, weight_scales[:, 0], zero_point)
    product = graph.op("MatMulIntegerToFloat", *operands, domain=RUNTIME_DOMAIN)

    # The bias makes up for what rounding the weight takes from an average token.
    weight_error = weight - weight_steps * weight_scales
    return graph.op("Add", product, bias + weight_error @ sample.mean(axis=0))


def balanced_linear(
    graph: Graph, states: Value, weight: Floats, bias: Floats, sample: Floats
) -> Value:
    """``linear`` for states from a LayerNorm, where a few inputs are many times the others.

    Those few would set every token's scale. So each input is centred and shrunk first, and the
    weight and bias undo that. The square root leaves half of the unevenness to the weight.
    """
    centre = sample.mean(axis=0)
    spread = np.sqrt(abs(sample - centre).max(axis=0) + TINY)
    balanced = graph.op("Mul", graph.op("Sub", states, centre), 1 / spread)
    balanced_sample = (sample - centre) / spread
    return linear(graph, balanced, weight * spread, bias + weight @ centre, balanced_sample)


def look_up(graph: Graph, table: Floats, indices: Value) -> Value:
    """``table[indices]``, with one scale for each of the table's rows."""
    steps, scales = _to_steps(table, abs(table).max(axis=1, keepdims=True))
    rows = graph.op("Cast", graph.op("Gather", steps, indices), to=TensorProto.FLOAT)
    return graph.op("Mul", rows, graph.op("Gather", scales, indices))


def _zero_point(sample: Floats) -> np.uint8:
    """The byte that stands for zero. It is low after GELU, which gives little below zero."""
    lowest, highest = sample.min(axis=1), sample.max(axis=1)
    share_below_zero = np.median(-lowest / (highest - lowest + TINY))
    steps_below_zero = int(np.rint(HIGHEST_STATE * share_below_zero))
    return np.uint8(min(max(steps_below_zero, FEWEST_STEPS), HIGHEST_STATE - FEWEST_STEPS))


def _round_states(
    graph: Graph, states: Value, width: int, zero_point: np.uint8
) -> tuple[Value, Value]:
    """The states as bytes, and for each token the least scale at which all of its states fit."""
    steps_below = np.float32(zero_point)
    steps_above = np.float32(HIGHEST_STATE - zero_point)
    to_fit_lowest = graph.op("Div", graph.op("ReduceMin", states, [-1]), -steps_below)
    to_fit_highest = graph.op("Div", graph.op("ReduceMax", states, [-1]), steps_above)
    scales = graph.op("Max", to_fit_lowest, to_fit_highest, TINY)  # (1, tokens, 1)
    zero_points = graph.op("Expand", zero_point, graph.op("Shape", scales))
    steps = graph.op("QuantizeLinear", states, scales, zero_points, axis=2, block_size=width)
    return steps, scales


def _round_weight(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    """The weight as bytes, and each output's scale.

    Without VNNI, x86 adds the products of inputs 0 and 1, 2 and 3, and so on in 16 bits, which
    saturate. So each such pair's sum must fit in a byte too: rounded, it is at most 128, and
    255 * 128 is under 2**15.
    """
    pair_starts = np.arange(0, weight.shape[1], 2)
    pair_sums = np.add.reduceat(weight, pair_starts, axis=1)
    largest_single = abs(weight).max(axis=1, keepdims=True)
    largest_sum = abs(pair_sums).max(axis=1, keepdims=True)
    return _to_steps(weight, np.maximum(largest_single, largest_sum))


def _to_steps(matrix: Floats, largest: Floats) -> tuple[NDArray[np.int8], Floats]:
    """The matrix as bytes, and the scales at which each row's ``largest`` is the highest byte."""
    scales = np.maximum(largest, TINY) / HIGHEST_WEIGHT  # (rows, 1)
    return np.rint(matrix / scales).astype(np.int8), scales
