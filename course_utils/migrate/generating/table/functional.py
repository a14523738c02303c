"""Activations, dropout and normalisation as functions. A layer such as `nn.Softmax` is ported by way of these."""

from __future__ import annotations

from typing import Any

from course_utils.migrate.generating.rules import Unsupported, listed, ms_dtype, only, owned, row, rows
from course_utils.migrate.generating.sizes import Symbol, fixed
from course_utils.migrate.generating.table.norms import norm

for _name in ("relu", "relu6", "silu", "sigmoid", "softsign", "hardswish"):
    row(f"F.{_name}", lambda x, *, _name=_name: f"ops.{_name}({x})", f"F.{_name}(x * 4)")
# The gradient of `ops.selu` is wrong on a CPU.
row(
    "F.selu",
    lambda x, scale=1.0507009873554805, alpha=1.6732632423543772: f"{scale} * ({_scaled_elu(x, alpha)})",
    "F.selu(x)",
)
row("F.swish", lambda x: f"ops.silu({x})", "F.swish(x)")
row("F.tanh", lambda x: f"tanh({x})", "F.tanh(x * 4)")
row("F.tanhshrink", lambda x: f"{x} - tanh({x})", "F.tanhshrink(x)")
row("F.mish", lambda x: f"{x} * tanh(ops.softplus({x}))", "F.mish(x * 50)")  # `ops.mish` gives NaN from about 44
row("F.log_sigmoid", lambda x: f"-ops.softplus(-{x})", "F.log_sigmoid(x * 50)")
row("F.elu", lambda x, alpha=1.0: f"ops.elu({x})" if alpha == 1 else _scaled_elu(x, alpha), "F.elu(x)", "F.elu(x, 0.5)")
row("F.celu", lambda x, alpha=1.0: f"ops.celu({x}, {float(alpha)})", "F.celu(x, 0.5)")
row("F.leaky_relu", lambda x, negative_slope=0.01: f"ops.leaky_relu({x}, {negative_slope})", "F.leaky_relu(x)")
row("F.hardtanh", lambda x, min=-1.0, max=1.0: f"ops.clamp({x}, {min}, {max})", "F.hardtanh(x)")
row("F.hardshrink", lambda x, threshold=0.5: f"ops.hardshrink({x}, {threshold})", "F.hardshrink(x)")
row("F.softshrink", lambda x, threshold=0.5: f"ops.softshrink({x}, {threshold})", "F.softshrink(x)")
row("F.softplus", lambda x, beta=1, threshold=20: f"ops.softplus({x}, {beta}, {threshold})", "F.softplus(x)")
row("F.glu", lambda x, axis=-1: f"ops.glu({x}, {axis})", "F.glu(x)")
row("F.prelu", lambda x, weight: f"ops.prelu({x}, {weight})", "F.prelu(image, y[0, 0])")
row(
    "F.hardsigmoid",
    lambda x, slope=0.1666667, offset=0.5: f"ops.clamp({x} * {slope} + {offset}, 0.0, 1.0)",
    "F.hardsigmoid(x * 4, slope=0.2)",
)
row(
    "F.thresholded_relu",
    lambda x, threshold=1.0, value=0.0: f"ops.threshold({x}, {threshold}, {value})",
    "F.thresholded_relu(x)",
)


@rows("F.rrelu", "F.rrelu(x, training=False)")
def _rrelu(x: Symbol, lower: float = 1 / 8, upper: float = 1 / 3, training: bool = True) -> str:
    if training:
        return f"ops.where({x} >= 0, {x}, {x} * (ops.rand({x}.shape) * {upper - lower} + {lower}))"
    return f"ops.leaky_relu({x}, {(lower + upper) / 2})"


def _scaled_elu(x: Symbol, alpha: float) -> str:
    return f"ops.relu({x}) + {alpha} * ops.elu(ops.minimum({x}, 0.0))"  # MindSpore's takes no other alpha than 1


@rows("F.gelu", "F.gelu(x)", "F.gelu(x, approximate=True)")
def _gelu(x: Symbol, approximate: Any = False) -> str:
    return f"ops.gelu({x}, approximate='tanh')" if approximate in (True, "tanh") else f"exact_gelu({x}, self.training)"


@rows("paddle.incubate.nn.functional.swiglu", "paddle.incubate.nn.functional.swiglu(x, y)")
def _swiglu(x: Symbol, y: Symbol | None = None) -> str:
    gate, up = (x, y) if y is not None else (f"ops.Split(-1, 2)({x})[{half}]" for half in (0, 1))
    return f"ops.silu({gate}) * {up}"


def _softmax(name: str) -> None:
    def write(x: Symbol, axis: int = -1, dtype: Any = None, *, _result: Symbol) -> str:
        given = f"{x}" if x.dtype == _result.dtype else f"{x}.to({ms_dtype(_result.dtype)})"
        return f"{name}({given}{'' if axis in (-1, x.ndim - 1) else f', {fixed(axis)}'})"

    row(f"F.{name}", write, f"F.{name}(x * 50)", f"F.{name}(x, axis=1)")


_softmax("softmax")
_softmax("log_softmax")
row("paddle.softmax", lambda input, axis: f"softmax({input}, {fixed(axis)})", "x.softmax(1)")


def dropout_cell(p: float, mode: str) -> str:
    if not 0 <= p < 1:
        raise Unsupported(f"p={p}")
    return f"{'nn.Dropout' if mode == 'upscale_in_train' else 'DownscaleDropout'}(p={float(p)})"


@rows("F.dropout", "F.dropout(x, 0.1, training=self.training)")
def _dropout(
    x: Symbol, p: Any = 0.5, axis: Any = None, training: bool = True, mode: str = "upscale_in_train", *, _mode: bool
) -> str:
    p, scale = fixed(p), "" if mode == "upscale_in_train" else f" * {1 - fixed(p)}"
    if axis is not None and training:
        shape = tuple(size if one in listed(axis) else 1 for one, size in enumerate(x.shape))
        return f"{x} * ops.dropout(ops.ones({shape}, dtype={x}.dtype), {p}){scale}"
    if training == _mode and axis is None:
        return f"{owned('dropout', dropout_cell(p, mode))}({x})"
    return (f"ops.dropout({x}, {p})" if training else f"{x}") + scale  # whatever the model's mode


@rows("F.dropout2d", "F.dropout2d(image, 0.1, training=self.training)")
def _dropout2d(x: Symbol, p: Any = 0.5, training: bool = True, data_format: str = "NCHW", *, _mode: bool) -> str:
    only(data_format=(data_format, "NCHW"))
    if training == _mode:
        return f"{owned('dropout', f'nn.Dropout2d(p={float(p)})')}({x})"
    return f"ops.dropout2d({x}, {float(p)})" if training else f"{x}"


@rows("F.dropout3d", "F.dropout3d(image.unsqueeze(2), 0.1, training=self.training)")
def _dropout3d(x: Symbol, p: Any = 0.5, training: bool = True, *, _mode: bool) -> str:
    only(training=(training, _mode))
    return f"{owned('dropout', f'nn.Dropout3d(p={float(p)})')}({x})"


@rows("F.linear", "F.linear(x, y[0, :2].T, y[0, 0, :2])")
def _linear(x: Symbol, weight: Symbol, bias: Symbol | None = None) -> str:
    return f"ops.matmul({x}, {weight})" + ("" if bias is None else f" + {bias}")


@rows("F.embedding", "F.embedding(ids, x[0].T, padding_idx=0)")
def _embedding(x: Symbol, weight: Symbol, padding_idx: Any = None, sparse: bool = False) -> str:
    code = f"ops.gather({weight}, {x}, 0)"
    if padding_idx is None:
        return code
    padding_idx = padding_idx + weight.shape[0] if padding_idx < 0 else padding_idx
    return f"{code} * ({x} != {padding_idx}).to(ms.float32).unsqueeze(-1)"


row(
    "F.one_hot",
    lambda x, num_classes: f"({x}.unsqueeze(-1) == ops.arange({num_classes})).to(ms.float32)",
    "F.one_hot(ids, 4)",
)


@rows("F.sequence_mask", "F.sequence_mask(ids[:, 0], maxlen=x.shape[1])")
def _sequence_mask(x: Symbol, maxlen: Any = None, dtype: Any = "int64") -> str:
    return f"(ops.arange({f'{x}.max()' if maxlen is None else maxlen}) < {x}.unsqueeze(-1)).to({ms_dtype(dtype)})"


@rows("F.normalize", "F.normalize(x, axis=-1)")
def _normalize(x: Symbol, p: Any = 2, axis: int = 1, epsilon: float = 1e-12) -> str:
    return f"{x} / ops.clamp({norm(x, p, axis, True)}, {epsilon})"


@rows("F.cosine_similarity", "F.cosine_similarity(x, y, axis=-1)")
def _cosine_similarity(x1: Symbol, x2: Symbol, axis: int = 1, eps: float = 1e-8) -> str:
    squares = " * ".join(f"ops.sum(ops.square({x}), {axis})" for x in (x1, x2))
    return f"ops.sum({x1} * {x2}, {axis}) / ops.sqrt(ops.clamp({squares}, {eps * eps}))"


@rows("F.layer_norm", "F.layer_norm(x, 4, y[0, 0], y[0, 1])", "F.layer_norm(x, [4])")
def _layer_norm(x: Symbol, normalized_shape: Any, weight: Any = None, bias: Any = None, epsilon: float = 1e-5) -> str:
    shape = listed(normalized_shape)
    code = f"standardized({x}, {tuple(range(-len(shape), 0))}, {epsilon})"  # `ops.layer_norm` is not for CPUs
    for sign, item in (("*", weight), ("+", bias)):
        code += "" if item is None else f" {sign} {item}" + f".reshape({shape})" * (len(shape) > 1)
    return code


@rows(
    "F.scaled_dot_product_attention",
    "F.scaled_dot_product_attention(image, image * 2, image + 1)",
)
def _attention(
    query: Symbol,
    key: Symbol,
    value: Symbol,
    attn_mask: Any = None,
    dropout_p: Any = 0.0,
    is_causal: bool = False,
    training: bool = True,
    *,
    _mode: bool,
) -> str:
    only(is_causal=(is_causal, False))  # which Paddle itself has only for GPUs
    only(ndim=(query.ndim, 4), attn_mask=(getattr(attn_mask, "dtype", query.dtype), query.dtype))
    if dropout_p and training != _mode:
        raise Unsupported(f"training={training}")
    dropout = owned("dropout", dropout_cell(fixed(dropout_p), "upscale_in_train"))
    return f"attention({query}, {key}, {value}, {attn_mask}, {dropout})"


@rows("F.pairwise_distance", "F.pairwise_distance(x[0], y[0])", "F.pairwise_distance(x[0], y[0], p=1)")
def _pairwise_distance(x: Symbol, y: Symbol, p: Any = 2.0, epsilon: float = 1e-6, keepdim: bool = False) -> str:
    if p != 2:
        return norm(f"({x} - {y} + {epsilon})", p, -1, keepdim)
    return f"ops.sqrt(ops.sum(ops.square({x} - {y} + {epsilon}), -1, {keepdim}))"


@rows("F.bilinear", "F.bilinear(x[0], y[0], image[0, :, :4, :4])")
def _bilinear(x1: Symbol, x2: Symbol, weight: Symbol, bias: Symbol | None = None) -> str:
    return f"ops.sum(ops.matmul({x1}, {weight}) * {x2}, -1).T" + ("" if bias is None else f" + {bias}")


def _per_channel(code: str, x: Symbol, weight: Any, bias: Any) -> str:
    shape = (-1, *(1,) * (x.ndim - 2))
    return code + "".join(f" {sign} {item}.reshape({shape})" for sign, item in (("*", weight), ("+", bias)) if item)


@rows("F.batch_norm", "F.batch_norm(image, paddle.ones([4]), paddle.full([4], 2.0), x[0, 0], x[0, 1])")
def _batch_norm(
    x: Symbol,
    running_mean: Symbol,
    running_var: Symbol,
    weight: Any = None,
    bias: Any = None,
    training: bool = False,
    momentum: float = 0.9,
    epsilon: float = 1e-5,
) -> str:
    only(training=(training, False))  # or else it changes the statistics
    mean, variance = (
        f"ops.stop_gradient({one}).reshape({(-1, *(1,) * (x.ndim - 2))})" for one in (running_mean, running_var)
    )
    return _per_channel(f"({x} - {mean}) * ops.rsqrt({variance} + {epsilon})", x, weight, bias)


@rows("F.instance_norm", "F.instance_norm(image, weight=x[0, 0], bias=x[0, 1])")
def _instance_norm(x: Symbol, *, weight: Any = None, bias: Any = None, eps: float = 1e-5) -> str:
    return _per_channel(f"standardized({x}, {tuple(range(2, x.ndim))}, {eps})", x, weight, bias)


@rows("F.group_norm", "F.group_norm(image, 2, weight=x[0, 0], bias=x[0, 1])")
def _group_norm(x: Symbol, num_groups: Any, *, epsilon: float = 1e-5, weight: Any = None, bias: Any = None) -> str:
    code = f"standardized({x}.reshape({x.shape[0]}, {num_groups}, -1), (2,), {epsilon}).reshape({x}.shape)"
    return _per_channel(code, x, weight, bias)


@rows("F.maxout", "F.maxout(image, 2)")
def _maxout(x: Symbol, groups: Any, axis: int = 1) -> str:
    axis = fixed(axis) % x.ndim
    return f"ops.max({x}.reshape({(*x.shape[:axis], -1, groups, *x.shape[axis + 1 :])}), {axis + 1})[0]"


@rows("F.label_smooth", "F.label_smooth(x)")
def _label_smooth(label: Symbol, prior_dist: Any = None, epsilon: float = 0.1) -> str:
    only(prior_dist=(prior_dist, None))
    return f"(1 - {epsilon}) * {label} + {epsilon} / {label.shape[-1]}"
