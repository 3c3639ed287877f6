"""A trained network as an ONNX model, from token ids to emissions.

It is written out, not traced, so that fusion never depends on an optimiser spotting a pattern.
Padding is dropped first, and tokens meet only in operators that see one sequence at a time.
Batch mates then cannot change even the rounding, which int8 would amplify.
"""

from functools import partial
from typing import Any

import torch
from onnx import ModelProto, TensorProto, helper
from torch import nn

from bert_crf.core.arrays import Floats
from bert_crf.core.attention import OFFSETS_POSITIONS
from bert_crf.core.errors import UserError
from bert_crf.core.model import BertCrfModel
from bert_crf.onnx import int8
from bert_crf.onnx.graph import Graph, Value
from bert_crf.onnx.lstm import bilstm
from bert_crf.onnx.recording import LayerInputs

ACTIVATIONS: dict[str, tuple[str, dict[str, str]]] = {
    "gelu": ("Gelu", {}),
    "gelu_new": ("Gelu", {"approximate": "tanh"}),
    "relu": ("Relu", {}),
}
MAX_FILE_BYTES = 2_100_000_000  # protobuf's limit is 2 GiB


def to_onnx(model: BertCrfModel, int8_inputs: LayerInputs | None = None) -> ModelProto:
    """The network in float32 or, given what its layers read on some text, in int8."""
    _check_supported(model, bytes_per_weight=4 if int8_inputs is None else 1)
    graph = Graph()
    is_token = graph.op("Cast", "attention_mask", to=TensorProto.BOOL)  # (batch, length)
    ones = graph.op("Cast", is_token, to=TensorProto.INT64)
    lengths = graph.op("ReduceSum", ones, [1], keepdims=0)
    slots = graph.op("Unsqueeze", graph.op("Transpose", graph.op("NonZero", is_token)), [0])
    ids = graph.op("GatherND", "input_ids", slots)  # (1, tokens)
    positions = graph.op("GatherND", graph.op("CumSum", ones, 1, exclusive=1), slots)

    network = _Network(graph, model.requires_grad_(False), lengths, int8_inputs)
    row = network.emissions(ids, positions)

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


def _check_supported(model: BertCrfModel, bytes_per_weight: int) -> None:
    config = model.encoder.config
    advice = "It still works without an export, through PyTorch."
    if config.model_type not in OFFSETS_POSITIONS:
        known = ", ".join(OFFSETS_POSITIONS)
        raise UserError(f"Export takes {known} encoders, not {config.model_type}. {advice}")
    if config.hidden_act not in ACTIVATIONS:
        known = ", ".join(ACTIVATIONS)
        raise UserError(f"Export takes the activations {known}, not {config.hidden_act}. {advice}")
    if model.num_parameters() * bytes_per_weight > MAX_FILE_BYTES:
        raise UserError("The model is over the 2 GB that an ONNX file holds. Try --int8.")


class _Network:
    """Adds the model's parts to a graph. States are a (1, tokens, width) row throughout."""

    def __init__(
        self, graph: Graph, model: BertCrfModel, lengths: Value, int8_inputs: LayerInputs | None
    ) -> None:
        self.graph, self.op = graph, graph.op
        self.model, self.config = model, model.encoder.config
        self.lengths = lengths
        self.int8_inputs = int8_inputs

    def emissions(self, ids: Value, positions: Value) -> Value:
        model = self.model
        states = self._embed(model.encoder.embeddings, ids, positions)
        if hasattr(model.encoder, "embeddings_project"):  # ELECTRA
            states = self._float_linear(states, model.encoder.embeddings_project)
        for layer in model.encoder.encoder.layer:
            states = self._attention_block(states, layer.attention)
            states = self._feed_forward_block(states, layer)
        if model.lstm:
            read_both_ways = partial(bilstm, self.graph, model.lstm)
            states = self.graph.per_sequence(read_both_ways, states, self.lengths)
        return self._float_linear(states, model.classifier)

    def _embed(self, tables: Any, ids: Value, positions: Value) -> Value:
        first = self.config.pad_token_id + 1 if OFFSETS_POSITIONS[self.config.model_type] else 0
        by_position = tables.position_embeddings.weight[first:]
        for name in ("token_type_embeddings", "task_type_embeddings"):  # every token has type 0
            if hasattr(tables, name):
                by_position = by_position + getattr(tables, name).weight[0]
        table = tables.word_embeddings.weight.numpy()
        if self.int8_inputs is None:
            words = self.op("Gather", table, ids)
        else:
            words = int8.look_up(self.graph, table, ids)
        places = self.op("Gather", by_position, positions)
        return self._add_and_norm(words, places, tables.LayerNorm)

    def _attention_block(self, states: Value, attention: Any) -> Value:
        projections = (attention.self.query, attention.self.key, attention.self.value)
        projected = self._linear(states, *projections, follows_norm=True)
        context = self.graph.per_sequence(self._attend, projected, self.lengths)
        update = self._linear(context, attention.output.dense)
        return self._add_and_norm(update, states, attention.output.LayerNorm)

    def _feed_forward_block(self, states: Value, layer: Any) -> Value:
        activation, attributes = ACTIVATIONS[self.config.hidden_act]
        if activation == "Gelu" and self.int8_inputs is not None:
            attributes = {"approximate": "tanh"}  # faster, and off by far less than the rounding
        wide = self._linear(states, layer.intermediate.dense, follows_norm=True)
        update = self._linear(self.op(activation, wide, **attributes), layer.output.dense)
        return self._add_and_norm(update, states, layer.output.LayerNorm)

    def _attend(self, projected: Value) -> Value:
        parts = self.graph.op_with_outputs(3, "Split", projected, axis=2, num_outputs=3)
        heads = self.config.num_attention_heads
        return self.op("Attention", *parts, q_num_heads=heads, kv_num_heads=heads)

    def _linear(self, states: Value, *layers: nn.Linear, follows_norm: bool = False) -> Value:
        """The outputs of ``layers`` side by side, from one product in the export's precision."""
        if self.int8_inputs is None:
            return self._float_linear(states, *layers)
        linear = int8.balanced_linear if follows_norm else int8.linear
        weight, bias = _joined(layers)
        return linear(self.graph, states, weight, bias, self.int8_inputs[layers[0]])

    def _float_linear(self, states: Value, *layers: nn.Linear) -> Value:
        weight, bias = _joined(layers)
        return self.op("Add", self.op("MatMul", states, weight.T), bias)

    def _add_and_norm(self, update: Value, states: Value, norm: nn.LayerNorm) -> Value:
        # Sum, unlike Add, is not fused into SkipLayerNormalization, which is several times slower.
        total = self.op("Sum", update, states)
        return self.op("LayerNormalization", total, norm.weight, norm.bias, epsilon=norm.eps)


def _joined(layers: tuple[nn.Linear, ...]) -> tuple[Floats, Floats]:
    """The weight and bias of one layer that has the outputs of all."""
    weight = torch.cat([layer.weight for layer in layers])
    bias = torch.cat([layer.bias for layer in layers])
    return weight.numpy(), bias.numpy()
