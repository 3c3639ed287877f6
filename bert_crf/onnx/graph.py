"""An ONNX graph, written one operator at a time."""

from collections.abc import Callable
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from onnx import ModelProto, TensorProto, helper, numpy_helper

Value = str  # the name of a tensor in a graph

# The first with a standard Attention operator.
OPSET, IR_VERSION = 23, 11
RUNTIME_DOMAIN = "com.microsoft"


class Graph:
    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._numbers = count()

    def op(self, kind: str, *inputs: Value | ArrayLike, **attributes: Any) -> Value:
        """Add an operator. An input that is not a name becomes a constant."""
        return self.op_with_outputs(1, kind, *inputs, **attributes)[0]

    def op_with_outputs(
        self, outputs: int, kind: str, *inputs: Value | ArrayLike, **attributes: Any
    ) -> list[Value]:
        sources = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        results = [self._name(kind) for _ in range(outputs)]
        self._nodes.append(helper.make_node(kind, sources, results, results[0], **attributes))
        return results

    def per_sequence(self, body: Callable[[Value], Value], row: Value, lengths: Value) -> Value:
        """Apply ``body`` to each sequence of a (1, tokens, width) row by itself."""
        outer, self._nodes = self._nodes, []
        sequence = self._name("sequence")
        ends = (sequence, body(sequence))
        source, result = (helper.make_tensor_value_info(v, TensorProto.FLOAT, None) for v in ends)
        inner, self._nodes = helper.make_graph(self._nodes, sequence, [source], [result]), outer
        sequences = self.op("SplitToSequence", row, lengths, axis=1)
        return self.op("ConcatFromSequence", self.op("SequenceMap", sequences, body=inner), axis=1)

    def finish(self, inputs: list[Any], output: Any, result: Value) -> ModelProto:
        """The model that takes ``inputs`` and gives ``result``, described by ``output``."""
        self._nodes.append(helper.make_node("Identity", [result], [output.name]))
        return helper.make_model(
            helper.make_graph(self._nodes, "bert-crf", inputs, [output], self._constants),
            producer_name="bert-crf",
            ir_version=IR_VERSION,
            opset_imports=[helper.make_opsetid("", OPSET), helper.make_opsetid(RUNTIME_DOMAIN, 1)],
        )

    def _constant(self, value: ArrayLike) -> Value:
        self._constants.append(numpy_helper.from_array(np.asarray(value), self._name("constant")))
        return self._constants[-1].name

    def _name(self, kind: str) -> Value:
        return f"{kind}_{next(self._numbers)}"
