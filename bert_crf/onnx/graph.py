"""An ONNX graph, written one operator at a time."""

from collections.abc import Callable
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from onnx import GraphProto, ModelProto, TensorProto, helper, numpy_helper

Value = str  # the name of a tensor in a graph

# The first with a standard Attention operator.
OPSET, IR_VERSION = 23, 11
RUNTIME_DOMAIN = "com.microsoft"


class Graph:
    """Collects operators and their constants, and gives every tensor a name of its own."""

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._numbers = count()

    def op(self, kind: str, *inputs: Value | ArrayLike, **attributes: Any) -> Value:
        """Add an operator and return its output. Inputs that are not names become constants."""
        return self.op_with_outputs(1, kind, *inputs, **attributes)[0]

    def op_with_outputs(
        self, outputs: int, kind: str, *inputs: Value | ArrayLike, **attributes: Any
    ) -> list[Value]:
        """Like ``op``, for an operator that has several outputs."""
        sources = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        results = [self._name(kind) for _ in range(outputs)]
        self._nodes.append(helper.make_node(kind, sources, results, results[0], **attributes))
        return results

    def per_sequence(self, body: Callable[[Value], Value], row: Value, lengths: Value) -> Value:
        """Apply ``body`` to each sequence of a (1, tokens, width) row by itself."""
        sequences = self.op("SplitToSequence", row, lengths, axis=1)
        results = self.op("SequenceMap", sequences, body=self._subgraph(body))
        return self.op("ConcatFromSequence", results, axis=1)

    def finish(self, inputs: list[Any], output: Any, result: Value) -> ModelProto:
        """The model that takes ``inputs`` and gives ``result``, described by ``output``."""
        self._nodes.append(helper.make_node("Identity", [result], [output.name]))
        return helper.make_model(
            helper.make_graph(self._nodes, "bert-crf", inputs, [output], self._constants),
            producer_name="bert-crf",
            ir_version=IR_VERSION,
            opset_imports=[helper.make_opsetid("", OPSET), helper.make_opsetid(RUNTIME_DOMAIN, 1)],
        )

    def _subgraph(self, body: Callable[[Value], Value]) -> GraphProto:
        """The operators that ``body`` adds, as a graph of their own. Constants stay outside."""
        outer_nodes = self._nodes
        self._nodes = []
        source = self._name("sequence")
        result = body(source)
        inputs = [helper.make_tensor_value_info(source, TensorProto.FLOAT, None)]
        outputs = [helper.make_tensor_value_info(result, TensorProto.FLOAT, None)]
        subgraph = helper.make_graph(self._nodes, source, inputs, outputs)
        self._nodes = outer_nodes
        return subgraph

    def _constant(self, value: ArrayLike) -> Value:
        name = self._name("constant")
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def _name(self, kind: str) -> Value:
        return f"{kind}_{next(self._numbers)}"
