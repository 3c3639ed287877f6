"""A trained network as an ONNX model, from token ids to emissions.

It is written out, not traced, so that fusion never depends on an optimiser spotting a pattern.
Padding is dropped first, and tokens meet only in operators that see one sequence at a time.
Batch mates then cannot change even the rounding, which int8 would amplify.
"""

from typing import Any

import numpy as np
import torch
from onnx import ModelProto, TensorProto, helper
from torch import nn

from bert_crf.core.attention import OFFSETS_POSITIONS
from bert_crf.core.errors import UserError
from bert_crf.core.model import BertCrfModel
from bert_crf.onnx import int8 as onnx_int8
from bert_crf.onnx.graph import Graph, Value

ACTIVATIONS: dict[str, tuple[str, dict[str, str]]] = {
    "gelu": ("Gelu", {}),
    "gelu_new": ("Gelu", {"approximate": "tanh"}),
    "relu": ("Relu", {}),
}
MAX_FILE_BYTES = 2_100_000_000  # protobuf's limit is 2 GiB


def to_onnx(model: BertCrfModel, *, int8: bool) -> ModelProto:
    _check_supported(model, int8)
    graph = Graph()
    is_token = graph.op("Cast", "attention_mask", to=TensorProto.BOOL)  # (batch, length)
    ones = graph.op("Cast", is_token, to=TensorProto.INT64)
    lengths = graph.op("ReduceSum", ones, [1], keepdims=0)
    slots = graph.op("Unsqueeze", graph.op("Transpose", graph.op("NonZero", is_token)), [0])
    ids = graph.op("GatherND", "input_ids", slots)  # (1, tokens)
    positions = graph.op("GatherND", graph.op("CumSum", ones, 1, exclusive=1), slots)

    row = _Network(graph, model.requires_grad_(False), lengths, int8).emissions(ids, positions)

    tags = model.classifier.out_features
    shape = graph.op("Concat", graph.op("Shape", "input_ids"), [tags], axis=0)
    padded = graph.op("ScatterND", graph.op("ConstantOfShape", shape), slots, row)
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, ["batch", "length"])
        for name in ("input_ids", "attention_mask")
    ]
    output = helper.make_tensor_value_info(
        "emissions", TensorProto.FLOAT, ["batch", "length", tags]
    )
    return graph.finish(inputs, output, padded)


def _check_supported(model: BertCrfModel, int8: bool) -> None:
    config = model.encoder.config
    advice = "It still works without an export, through PyTorch."
    if config.model_type not in OFFSETS_POSITIONS:
        known = ", ".join(OFFSETS_POSITIONS)
        raise UserError(f"Export takes {known} encoders, not {config.model_type}. {advice}")
    if config.hidden_act not in ACTIVATIONS:
        known = ", ".join(ACTIVATIONS)
        raise UserError(f"Export takes the activations {known}, not {config.hidden_act}. {advice}")
    if model.num_parameters() * (1 if int8 else 4) > MAX_FILE_BYTES:
        raise UserError("The model is over the 2 GB that an ONNX file holds. Try --int8.")


class _Network:
    """Each method takes and gives a (1, tokens, width) row."""

    def __init__(self, graph: Graph, model: BertCrfModel, lengths: Value, int8: bool) -> None:
        self.graph, self.op = graph, graph.op
        self.model, self.config = model, model.encoder.config
        self.lengths, self.int8 = lengths, int8

    def emissions(self, ids: Value, positions: Value) -> Value:
        model = self.model
        states = self._embed(model.encoder.embeddings, ids, positions)
        if hasattr(model.encoder, "embeddings_project"):  # ELECTRA
            states = self._linear(states, model.encoder.embeddings_project)
        for layer in model.encoder.encoder.layer:
            states = self._layer(states, layer)
        if model.lstm:
            states = self.graph.per_sequence(self._bilstm, states, self.lengths)
        return self._linear(states, model.classifier)

    def _embed(self, tables: Any, ids: Value, positions: Value) -> Value:
        first = self.config.pad_token_id + 1 if OFFSETS_POSITIONS[self.config.model_type] else 0
        by_position = tables.position_embeddings.weight[first:]
        for name in ("token_type_embeddings", "task_type_embeddings"):  # every token has type 0
            if hasattr(tables, name):
                by_position = by_position + getattr(tables, name).weight[0]
        table = tables.word_embeddings.weight.numpy()
        if self.int8:
            words = onnx_int8.look_up(self.graph, table, ids)
        else:
            words = self.op("Gather", table, ids)
        return self._norm(words, self.op("Gather", by_position, positions), tables.LayerNorm)

    def _layer(self, states: Value, layer: Any) -> Value:
        own, mix = layer.attention.self, layer.attention.output
        projected = self._linear(states, own.query, own.key, own.value, int8=self.int8)
        context = self.graph.per_sequence(self._attend, projected, self.lengths)
        states = self._norm(self._linear(context, mix.dense, int8=self.int8), states, mix.LayerNorm)

        activation, attributes = ACTIVATIONS[self.config.hidden_act]
        wide = self._linear(states, layer.intermediate.dense, int8=self.int8)
        wide = self.op(activation, wide, **attributes)
        narrow = self._linear(wide, layer.output.dense, int8=self.int8)
        return self._norm(narrow, states, layer.output.LayerNorm)

    def _attend(self, projected: Value) -> Value:
        parts = self.graph.op_with_outputs(3, "Split", projected, axis=2, num_outputs=3)
        heads = self.config.num_attention_heads
        return self.op("Attention", *parts, q_num_heads=heads, kv_num_heads=heads)

    def _bilstm(self, states: Value) -> Value:
        lstm: Any = self.model.lstm

        def both_ways(name: str) -> torch.Tensor:
            pair = torch.stack([getattr(lstm, f"{name}_l0{way}") for way in ("", "_reverse")])
            return pair.unflatten(1, (4, -1))[:, [0, 3, 1, 2]].flatten(1, 2)  # ONNX's gate order

        bias = torch.cat([both_ways("bias_ih"), both_ways("bias_hh")], dim=1)
        weights = (both_ways("weight_ih"), both_ways("weight_hh"), bias)
        steps = self.op("Transpose", states, perm=[1, 0, 2])
        size = lstm.hidden_size
        steps = self.op("LSTM", steps, *weights, direction="bidirectional", hidden_size=size)
        return self.op("Reshape", steps, [1, -1, 2 * size])

    def _linear(self, states: Value, *layers: nn.Linear, int8: bool = False) -> Value:
        """The outputs of ``layers`` side by side, from one product."""
        weight = torch.cat([layer.weight for layer in layers]).numpy()
        if int8:
            product = onnx_int8.product(self.graph, states, weight)
        else:
            product = self.op("MatMul", states, weight.T)
        return self.op("Add", product, np.concatenate([layer.bias for layer in layers]))

    def _norm(self, update: Value, states: Value, norm: nn.LayerNorm) -> Value:
        # Sum, unlike Add, is not fused into SkipLayerNormalization, which is several times slower.
        total = self.op("Sum", update, states)
        return self.op("LayerNormalization", total, norm.weight, norm.bias, epsilon=norm.eps)
