"""Matrix products and embeddings in eight bits, with scales that no other token can move."""

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from bert_crf.core.arrays import Floats
from bert_crf.onnx.graph import RUNTIME_DOMAIN, Graph, Value

# Without VNNI, x86 adds each two byte products in 16 bits and saturates: 2 * 255 * 64 just fits.
WEIGHT_LIMIT = 64
BYTE_LIMIT = 127
ZERO_POINT = np.uint8(128)  # x86 multiplies unsigned activations by signed weights
TINY = np.float32(1e-12)  # keeps the scale of a row of zeros from being zero


def product(graph: Graph, states: Value, weight: Floats) -> Value:
    """``states @ weight.T``, with one scale for each token and one for each output."""
    highest = graph.op("ReduceMax", states, [-1])
    lowest = graph.op("ReduceMin", states, [-1])
    reach = graph.op("Max", highest, graph.op("Neg", lowest), TINY)
    scales = graph.op("Div", reach, np.float32(BYTE_LIMIT))  # (1, tokens, 1)
    zeros = graph.op("Expand", ZERO_POINT, graph.op("Shape", scales))
    rounded = graph.op("QuantizeLinear", states, scales, zeros, axis=2, block_size=weight.shape[1])
    steps, step_sizes = _rounded_rows(weight, WEIGHT_LIMIT)
    operands = (rounded, steps.T, scales, step_sizes[:, 0], ZERO_POINT)
    return graph.op("MatMulIntegerToFloat", *operands, domain=RUNTIME_DOMAIN)


def look_up(graph: Graph, table: Floats, indices: Value) -> Value:
    steps, step_sizes = _rounded_rows(table, BYTE_LIMIT)
    rows = graph.op("Cast", graph.op("Gather", steps, indices), to=TensorProto.FLOAT)
    return graph.op("Mul", rows, graph.op("Gather", step_sizes, indices))


def _rounded_rows(matrix: Floats, limit: int) -> tuple[NDArray[np.int8], Floats]:
    step_sizes = np.maximum(abs(matrix).max(axis=1, keepdims=True), TINY) / limit
    return np.rint(matrix / step_sizes).astype(np.int8), step_sizes
