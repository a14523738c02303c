"""An ONNX graph while it is being built: a list of nodes, and its weights as NumPy arrays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from course_utils.engine.session import INPUTS, OUTPUTS, open_session

OPSET, IR_VERSION = 20, 9  # the first with GELU


@dataclass(frozen=True)
class Graph:
    """From int64 `INPUTS` to float32 `OUTPUTS`, all (batch, width). Each node comes after those that it needs."""

    nodes: list[onnx.NodeProto] = field(default_factory=list)
    constants: dict[str, np.ndarray] = field(default_factory=dict)

    def add(self, kind: str, *inputs: str, name: str = "", **attributes: Any) -> str:
        """Append a node, and return its output's name."""
        name = name or f"{kind}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def constant(self, value: Any, dtype: Any, name: str = "") -> str:
        """Keep an array, and return its name."""
        name = name or f"constant_{len(self.constants)}"
        self.constants[name] = np.asarray(value, dtype)
        return name

    def _model(self, inputs: Sequence[onnx.ValueInfoProto], outputs: Sequence[onnx.ValueInfoProto]) -> onnx.ModelProto:
        ids = [helper.make_tensor_value_info(name, TensorProto.INT64, ["batch", "width"]) for name in INPUTS]
        graph = helper.make_graph(self.nodes, "reader", [*ids, *inputs], outputs)
        versions = [helper.make_opsetid("", OPSET)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=IR_VERSION)
        fed = {value.name for value in inputs}
        for name, array in self.constants.items():
            if name not in fed:
                model.graph.initializer.append(numpy_helper.from_array(array, name))
        return model

    def to_onnx(self) -> onnx.ModelProto:
        """The model with its weights, as `onnx.save` takes it."""
        logits = [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", "width"]) for name in OUTPUTS]
        return self._model([], logits)

    def watch(self, names: Sequence[str]) -> Any:
        """A function from ids and token types to any of the graph's tensors. It copies no float32 matrix."""
        floats = {name: array for name, array in self.constants.items() if array.dtype == np.float32}
        matrices = {name: array for name, array in floats.items() if array.ndim == 2}
        inputs = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
            for name, array in matrices.items()
        ]
        model = self._model(inputs, [helper.make_empty_tensor_value_info(name) for name in names])
        session = open_session(model.SerializeToString())
        return lambda *ids: dict(zip(names, session.run(names, {**dict(zip(INPUTS, ids)), **matrices})))
