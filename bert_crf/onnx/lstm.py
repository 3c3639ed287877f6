"""A PyTorch BiLSTM as ONNX's LSTM operator."""

import torch
from torch import Tensor, nn

from bert_crf.onnx.graph import Graph, Value


def bilstm(graph: Graph, lstm: nn.LSTM, states: Value) -> Value:
    """One sequence's (1, tokens, width) states, read in both directions."""
    size = lstm.hidden_size
    biases = torch.cat([_both_ways(lstm, "bias_ih"), _both_ways(lstm, "bias_hh")], dim=1)
    weights = (_both_ways(lstm, "weight_ih"), _both_ways(lstm, "weight_hh"), biases)
    steps = graph.op("Transpose", states, perm=[1, 0, 2])  # (tokens, 1, width)
    outputs = graph.op("LSTM", steps, *weights, direction="bidirectional", hidden_size=size)
    return graph.op("Reshape", outputs, [1, -1, 2 * size])


def _both_ways(lstm: nn.LSTM, name: str) -> Tensor:
    """The forward and backward parameters of that name, with their gates in ONNX's order."""
    directions = []
    for suffix in ("_l0", "_l0_reverse"):
        input_gate, forget_gate, cell_gate, output_gate = getattr(lstm, name + suffix).chunk(4)
        directions.append(torch.cat([input_gate, output_gate, forget_gate, cell_gate]))
    return torch.stack(directions)
