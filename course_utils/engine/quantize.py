"""A graph's linear layers in 8-bit integers, which are two to three times as fast.

A weight is rounded once, with a scale for each column. An input is rounded as it comes, with one scale for all of it,
so a few huge values would leave the rest almost no steps. BERT has such outliers in two places, and each has its cure.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from onnx import NodeProto, TensorProto, helper

from course_utils.engine.graph import Graph
from course_utils.engine.session import OUTPUTS
from course_utils.qa import Window, pad_windows

NARROWEST = 256  # a layer with fewer inputs or outputs gains no time, and stays in float32
SMOOTHING = 0.7  # how much of an outlier moves from the input into the weight: SmoothQuant's alpha
LEAST_TOKEN_SCALE = 0.25  # GELU's outputs go down to -0.17


def _linear_layers(graph: Graph) -> dict[str, list[NodeProto]]:
    """The products with a large weight, by their input: the query, the key and the value share theirs."""
    layers: dict[str, list[NodeProto]] = {}
    for node in graph.nodes:
        weight = graph.constants.get(node.input[1]) if node.op_type == "MatMul" else None
        if weight is not None and min(weight.shape) >= NARROWEST:
            layers.setdefault(node.input[0], []).append(node)
    return layers


def _largest_inputs(graph: Graph, names: list[str], windows: Sequence[Window]) -> dict[str, np.ndarray]:
    """For each tensor, the largest size that each of its channels reaches on these windows."""
    run = graph.watch(names)
    seen = [{name: np.abs(x[0]).max(axis=0) for name, x in run(*pad_windows([window])).items()} for window in windows]
    return {name: np.max([each[name] for each in seen], axis=0) for name in names}


def _smoothing(largest_input: np.ndarray, weights: list[np.ndarray]) -> np.ndarray:
    """(channels,) what to divide an input by, and multiply the weights' rows by (Xiao et al. 2023, SmoothQuant)."""
    largest_weight = np.max([np.abs(weight).max(axis=1) for weight in weights], axis=0)
    # A channel that happened to be small is not blown up: on other text it may be as large as the rest.
    inputs, rows = (np.maximum(sizes, max(np.median(sizes), 1e-6)) for sizes in (largest_input, largest_weight))
    return inputs**SMOOTHING / rows ** (1 - SMOOTHING)


def _rounded_input(graph: Graph, x: str) -> list[str]:
    """The names of a tensor in uint8, of its scale, and of the integer that stands for 0."""
    names = [f"{x}/{part}" for part in ("uint8", "scale", "zero")]
    graph.nodes.append(helper.make_node("DynamicQuantizeLinear", [x], names))
    return names


def round_weight(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The integers, (in, out), and the scale of each column.

    An x86 processor without VNNI adds the products of rows 0 and 1, 2 and 3, and so on, in 16 bits. With inputs of up
    to 255, that overflows once two such weights add up to more than 128. So the scale makes their sum fit too.
    """
    pairs = np.add.reduceat(weight, np.arange(0, len(weight), 2))
    largest = np.maximum(np.abs(weight).max(axis=0), np.abs(pairs).max(axis=0))
    scale = np.maximum(largest, 1e-12) / 127
    return np.rint(weight / scale).astype(np.int8), scale


def _product(graph: Graph, rounded_input: list[str], weight: np.ndarray, name: str) -> str:
    """Standard operators, which ONNX Runtime joins into one."""
    x, x_scale, x_zero = rounded_input
    integers, scale = round_weight(weight)
    rounded = graph.constant(integers, np.int8, f"{name}/int8")
    zero = graph.constant(np.zeros(len(scale)), np.int8, f"{name}/zero")
    whole = graph.add("MatMulInteger", x, rounded, x_zero, zero, name=f"{name}/int32")
    both = graph.add("Mul", x_scale, graph.constant(scale, np.float32, f"{name}/scale"), name=f"{name}/scales")
    floats = graph.add("Cast", whole, to=TensorProto.FLOAT, name=f"{name}/float")
    return graph.add("Mul", floats, both, name=name)


def quantize(graph: Graph, windows: Sequence[Window]) -> Graph:
    """The graph in 8 bits, or the graph itself if it has no large layer. `windows` show where the outliers are."""
    layers = _linear_layers(graph)
    if not layers:
        return graph
    made_by = {node.output[0]: node.op_type for node in graph.nodes}
    normalized = [x for x in layers if made_by[x] == "LayerNormalization"]
    largest = _largest_inputs(graph, normalized, windows)

    result = Graph(constants=dict(graph.constants))
    for node in graph.nodes:
        x = node.output[0]
        if node.op_type != "MatMul" or node not in layers.get(node.input[0], ()):
            result.nodes.append(node)
        if x not in layers:
            continue
        weights = {user.output[0]: graph.constants[user.input[1]] for user in layers[x]}
        if made_by[x] in ("Gelu", "Relu"):  # here the outliers are a few tokens, so each token gets its own scale
            peak = result.add("ReduceMax", x, result.constant([-1], np.int64), name=f"{x}/peak")
            size = result.add("Max", peak, result.constant(LEAST_TOKEN_SCALE, np.float32), name=f"{x}/size")
            inverse = result.add("Reciprocal", size, name=f"{x}/inverse")
            rounded = _rounded_input(result, result.add("Mul", x, inverse, name=f"{x}/even"))
            for name, weight in weights.items():
                result.add("Mul", _product(result, rounded, weight, f"{name}/even"), size, name=name)
            continue
        if x in largest:  # here they are a few channels, the same on any text
            factors = _smoothing(largest[x], list(weights.values()))
            weights = {name: weight * factors[:, None] for name, weight in weights.items()}
            x = result.add("Mul", x, result.constant(1 / factors, np.float32), name=f"{x}/even")
        rounded = _rounded_input(result, x)
        for name, weight in weights.items():
            _product(result, rounded, weight, name)
    used = {name for node in result.nodes for name in node.input}
    return Graph(result.nodes, {name: array for name, array in result.constants.items() if name in used})


def disagreement(graph: Graph, other: Graph, windows: Sequence[Window]) -> float:
    """The share of probability that two graphs put on different starts and ends, on average: from 0 to 1."""

    def probabilities(of: Graph) -> np.ndarray:
        run = of.watch(OUTPUTS)
        rows = [logits[0] for window in windows for logits in run(*pad_windows([window])).values()]
        return np.concatenate([np.exp(row - np.logaddexp.reduce(row)) for row in rows])

    return float(np.abs(probabilities(graph) - probabilities(other)).sum() / 2 / (len(OUTPUTS) * len(windows)))
