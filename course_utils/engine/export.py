"""PaddleNLP's reader as an ONNX graph.

Paddle records the model's own `forward` as a program, and each operator of that is put in ONNX's words. Neither
framework's exporter will do: MindSpore's has no erf, which GELU needs, and paddle2onnx has no Windows wheel.
"""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from onnx import helper, numpy_helper

from course_utils import runtime
from course_utils.engine.graph import Graph
from course_utils.engine.session import INPUTS, OUTPUTS, NotExportable
from course_utils.errors import CourseError
from course_utils.weights import Arrays, Checkpoint, Config, plain_name
from course_utils.with_paddle.bert import class_for

paddle = runtime.load_paddle()
# Operators that differ in nothing but their names.
RENAMED = {
    "add": "Add", "subtract": "Sub", "multiply": "Mul", "equal": "Equal", "reshape": "Reshape",
    "unsqueeze": "Unsqueeze", "gelu": "Gelu", "relu": "Relu", "tanh": "Tanh", "softmax": "Softmax",
}  # fmt: skip


@contextmanager
def _recording(program: Any) -> Iterator[None]:
    """In this block layers compute nothing and hold no weights: they only note their operators in `program`."""
    errors = os.dup(2)
    paddle.enable_static()
    try:
        # Paddle warns, from Python and from C++, of two arguments that it passes itself.
        with open(os.devnull, "wb") as nowhere, warnings.catch_warnings():
            os.dup2(nowhere.fileno(), 2)
            warnings.simplefilter("ignore")
            with paddle.static.program_guard(program, paddle.static.Program()):
                yield
    finally:
        paddle.disable_static()
        os.dup2(errors, 2)
        os.close(errors)


def _forward(config: Config) -> tuple[Any, dict[str, str]]:
    """The model's outputs for any batch and width, and a checkpoint's name for each of its parameters."""
    model_class = class_for(config, "qa")
    model = model_class(model_class.config_class(**asdict(config)))
    model.eval()
    ids, types = (paddle.static.data(name, [-1, -1], "int64") for name in INPUTS)
    if config.model_type == "ernie":  # it would make these two from the width as a number, which is not yet known
        ones, embed = paddle.ones_like(ids), model.ernie.embeddings.forward
        made = {"position_ids": paddle.cumsum(ones, 1) - ones, "task_type_ids": paddle.full_like(ids, config.task_id)}
        model.ernie.embeddings.forward = lambda **inputs: embed(**{**inputs, **made})
    return model(ids, types), {parameter.name: plain_name(name) for name, parameter in model.named_parameters()}


@dataclass(frozen=True)
class _Translation(Graph):
    """A graph that is written from the outputs backwards, so that what they don't need is left out."""

    weights: Arrays = field(default_factory=dict)
    parameter_names: dict[str, str] = field(default_factory=dict)
    epsilon: float = 0.0
    names: dict[str, str] = field(default_factory=dict)  # of the ONNX tensor, by the id of Paddle's

    def tensor(self, value: Any) -> str:
        """The ONNX name of one of the program's tensors."""
        if value.id not in self.names:
            operator = value.get_defining_op()
            kind, operands = operator.name().partition(".")[2], operator.operands_source()
            if kind in RENAMED:
                self.names[value.id] = self.add(RENAMED[kind], *map(self.tensor, operands))
            elif kind in RULES:
                self.names[value.id] = RULES[kind](self, value, operator.attrs(), *operands)
            else:
                raise NotExportable(kind)
        return self.names[value.id]


def _dtype(value: Any) -> np.dtype:
    return np.dtype(value.dtype.name.lower())


def _number(value: Any) -> float:
    """What Paddle passes as a constant tensor, where one might expect an attribute."""
    return value.get_defining_op().attrs()["value"]


def _parameter(graph: _Translation, out: Any, attrs: Any) -> str:
    name = graph.parameter_names[attrs["parameter_name"]]
    if name not in graph.weights:
        raise CourseError("The checkpoint lacks {names}.", names=name)
    return graph.constant(graph.weights[name], np.float32, name)


def _full_like(graph: _Translation, out: Any, attrs: Any, x: Any, value: Any) -> str:
    filling = numpy_helper.from_array(np.full(1, _number(value), _dtype(out)))
    return graph.add("ConstantOfShape", graph.add("Shape", graph.tensor(x)), value=filling)


def _cast(graph: _Translation, out: Any, attrs: Any, x: Any) -> str:
    return graph.add("Cast", graph.tensor(x), to=helper.np_dtype_to_tensor_dtype(_dtype(out)))


def _cumsum(graph: _Translation, out: Any, attrs: Any, x: Any, axis: Any) -> str:
    return graph.add("CumSum", graph.tensor(x), graph.constant(_number(axis), np.int64))


def _scale(graph: _Translation, out: Any, attrs: Any, x: Any, factor: Any) -> str:
    scaled = graph.add("Mul", graph.tensor(x), graph.constant(_number(factor), _dtype(out)))
    return graph.add("Add", scaled, graph.constant(attrs["bias"], _dtype(out))) if attrs["bias"] else scaled


def _embedding(graph: _Translation, out: Any, attrs: Any, ids: Any, table: Any) -> str:
    name = graph.tensor(table)
    if attrs["padding_idx"] >= 0:  # that id gives zeros, whatever its row holds
        graph.constants[name] = graph.constants[name].copy()
        graph.constants[name][attrs["padding_idx"]] = 0
    return graph.add("Gather", name, graph.tensor(ids))


def _layer_norm(graph: _Translation, out: Any, attrs: Any, *operands: Any) -> str:
    """With the configuration's epsilon, which PaddleNLP's ERNIE ignores."""
    return graph.add("LayerNormalization", *map(graph.tensor, operands), epsilon=graph.epsilon)


def _matmul(graph: _Translation, out: Any, attrs: Any, x: Any, y: Any) -> str:
    right = graph.tensor(y)
    if attrs["transpose_y"]:
        right = graph.add("Transpose", right, perm=[*range(y.ndim - 2), y.ndim - 1, y.ndim - 2])
    return graph.add("MatMul", graph.tensor(x), right)


def _unstacked(graph: _Translation, out: Any, attrs: Any, parts: Any) -> str:
    """Paddle's `unstack` gives a list, and `split` takes that apart."""
    unstack = parts.get_defining_op()
    index = graph.constant(out.index(), np.int64)
    return graph.add("Gather", graph.tensor(unstack.operand_source(0)), index, axis=unstack.attrs()["axis"])


RULES: dict[str, Callable[..., str]] = {
    "data": lambda graph, out, attrs: attrs["name"],
    "parameter": _parameter,
    "full": lambda graph, out, attrs: graph.constant(np.full(attrs["shape"], attrs["value"]), _dtype(out)),
    "full_int_array": lambda graph, out, attrs: graph.constant(attrs["value"], np.int64),
    "full_like": _full_like,
    "cast": _cast,
    "cumsum": _cumsum,
    "transpose": lambda graph, out, attrs, x: graph.add("Transpose", graph.tensor(x), perm=attrs["perm"]),
    "scale": _scale,
    "embedding": _embedding,
    "layer_norm": _layer_norm,
    "matmul": _matmul,
    "split": _unstacked,
}


def export_graph(checkpoint: Checkpoint) -> Graph:
    """A BERT or ERNIE reader in float32 and standard ONNX. Its `to_onnx()` gives the model to save."""
    program = paddle.static.Program()  # the outputs are valid only as long as it lives
    with _recording(program):
        outputs, names = _forward(checkpoint.config.with_dropout(0.0))
    graph = _Translation([], {}, checkpoint.arrays, names, float(checkpoint.config.layer_norm_eps))
    for name, value in zip(OUTPUTS, outputs):
        graph.add("Identity", graph.tensor(value), name=name)
    return Graph(graph.nodes, graph.constants)
