"""`paddle.nn.functional`. A layer without a rule of its own, such as `nn.Upsample`, is ported by way of these."""

from __future__ import annotations

from typing import Any

from course_utils.migrate.generating.rules import Unsupported, listed, ms_dtype, only, owned, row, rows
from course_utils.migrate.generating.sizes import Number, Symbol, fixed
from course_utils.migrate.generating.table.arithmetic import norm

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


def _scaled_elu(x: Symbol, alpha: float) -> str:
    return f"ops.relu({x}) + {alpha} * ops.elu(ops.minimum({x}, 0.0))"  # MindSpore's takes no other alpha than 1


@rows("F.gelu", "F.gelu(x)", "F.gelu(x, approximate=True)")
def _gelu(x: Symbol, approximate: Any = False) -> str:
    return f"ops.gelu({x}, approximate={'tanh' if approximate in (True, 'tanh') else 'none'!r})"


@rows("paddle.incubate.nn.functional.swiglu", "paddle.incubate.nn.functional.swiglu(x, y)")
def _swiglu(x: Symbol, y: Symbol | None = None) -> str:
    gate, up = (x, y) if y is not None else (f"ops.chunk({x}, 2, -1)[{half}]" for half in (0, 1))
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


def one_or_all(values: Any) -> Any:
    """(3, 3) as 3."""
    values = fixed(listed(values))
    return values[0] if len(set(values)) == 1 else values


def edges(padding: Any, axes: int) -> tuple[int, ...]:
    """Any of Paddle's ways to give a padding in numbers, as (before, after) for one axis after the other."""
    padding = fixed(listed(0 if str(padding).upper() == "VALID" else padding))
    if isinstance(padding[0], str):
        raise Unsupported(f"padding={padding[0]!r}")
    if isinstance(padding[0], (list, tuple)):
        return tuple(size for pair in padding[-axes:] for size in pair)
    return (
        padding if len(padding) == 2 * axes else tuple(size for size in padding * (axes // len(padding)) for _ in "ab")
    )


def conv_padding(padding: Any, dilation: Any, axes: int) -> str:
    if isinstance(padding, str) and padding.upper() == "SAME":
        only(dilation=(one_or_all(dilation), 1))  # which Paddle would ignore
        return "pad_mode='same', padding=0"
    sizes = one_or_all(edges(padding, axes))
    if axes == 1 and isinstance(sizes, tuple):
        raise Unsupported(f"padding={padding}")
    return f"pad_mode='pad', padding={sizes}"


def _conv(axes: int, layout: str, example: str) -> None:
    def write(
        x: Symbol,
        weight: Symbol,
        bias: Any = None,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: Any = 1,
        data_format: str = layout,
    ) -> str:
        only(data_format=(data_format, layout))
        if not isinstance(padding, str) and axes == 2 and len(set(sizes := edges(padding, 2))) > 1:
            x, padding = f"ops.pad({x}, {sizes[2:] + sizes[:2]})", 0  # type: ignore[assignment]
        settings = (
            f"stride={one_or_all(stride)}, {conv_padding(padding, dilation, axes)}, dilation={one_or_all(dilation)}"
        )
        return f"ops.conv{axes}d({x}, {weight}, {bias}, {settings}, groups={fixed(groups)})"

    row(f"F.conv{axes}d", write, example)


_conv(1, "NCL", "F.conv1d(image[:, :, 0], image[:2, :, 0, :3], padding=1)")
_conv(2, "NCHW", "F.conv2d(image, image[:2, :, :3, :3], padding=[1, 0])")


def pool_cell(kind: str, kernel: Any, stride: Any, padding: Any, ceil_mode: bool) -> str:
    """A cell that pools over two axes, and counts no padding."""
    kernel, stride = one_or_all(kernel), one_or_all(kernel if stride is None else stride)
    if isinstance(padding, str) and padding.upper() == "SAME" and kind == "Max":
        return f"nn.MaxPool2d(kernel_size={kernel}, stride={stride}, pad_mode='same')"
    top, bottom, left, right = edges(padding, 2)
    down, across = (step - 1 if ceil_mode else 0 for step in listed(stride, 2))
    sizes = (left, right + across, top, bottom + down)
    if any(sizes):
        return f"Padded{kind}Pool2d(kernel_size={kernel}, stride={stride}, padding={sizes})"
    return f"nn.{kind}Pool2d(kernel_size={kernel}, stride={stride}, pad_mode='valid')"


def _pool(kind: str, x: Symbol, kernel: Any, stride: Any, padding: Any, ceil_mode: bool, exclusive: bool = True) -> str:
    axes = x.ndim - 2
    follows_input = any(isinstance(size, Number) and size.varies for size in listed(kernel))
    if follows_input and padding == 0 and listed(kernel, axes) == tuple(x.shape[2:]):
        return _adaptive(kind, x, 1)
    code = f"{x}"
    if axes == 1:
        code, kernel, stride = f"{x}.unsqueeze(2)", (1, *listed(kernel)), stride and (1, *listed(stride))
        padding = padding if isinstance(padding, str) else (0, 0, *edges(padding, 1))
    if not exclusive and any(sizes := edges(padding, 2)):
        code, padding = f"ops.pad({code}, {sizes[2:] + sizes[:2]})", 0
    return f"{owned('pool', pool_cell(kind, kernel, stride, padding, ceil_mode))}({code})" + ".squeeze(2)" * (axes == 1)


@rows("F.max_pool1d", "F.max_pool1d(x, 2, padding=1)", "F.max_pool1d(x, x.shape[2])")
@rows("F.max_pool2d", "F.max_pool2d(image, 2)", "F.max_pool2d(image, 3, 2, ceil_mode=True)")
def _max_pool(
    x: Symbol,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    return_mask: bool = False,
    ceil_mode: bool = False,
    data_format: str = "NCHW",
) -> str:
    only(return_mask=(return_mask, False), data_format=(data_format, "NCHW"))
    return _pool("Max", x, kernel_size, stride, padding, ceil_mode)


@rows("F.avg_pool1d", "F.avg_pool1d(x, 3, 1, padding=1)")
def _avg_pool1d(
    x: Symbol, kernel_size: Any, stride: Any = None, padding: Any = 0, exclusive: bool = True, ceil_mode: bool = False
) -> str:
    return _pool("Avg", x, kernel_size, stride, padding, ceil_mode, exclusive)


@rows("F.avg_pool2d", "F.avg_pool2d(image, 3, 2, 1)", "F.avg_pool2d(image, 3, 2, 1, ceil_mode=True, exclusive=False)")
def _avg_pool2d(
    x: Symbol,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    ceil_mode: bool = False,
    exclusive: bool = True,
    divisor_override: Any = None,
    data_format: str = "NCHW",
) -> str:
    only(divisor_override=(divisor_override, None), data_format=(data_format, "NCHW"))
    return _pool("Avg", x, kernel_size, stride, padding, ceil_mode, exclusive)


def _adaptive(kind: str, x: Symbol, output_size: Any) -> str:
    sizes = listed(output_size, x.ndim - 2)
    if all(not getattr(size, "varies", False) and size == 1 for size in sizes):
        axes = 2 if x.ndim == 3 else tuple(range(2, x.ndim))
        if kind == "Avg":
            return f"ops.mean({x}, {axes}, True)"
        # Of equal values only the first gets the gradient, as in Paddle.
        flat = f"{x}" if x.ndim == 3 else f"{x}.flatten(start_dim=2)"
        return f"ops.max({flat}, 2, True)[0]" + ".unsqueeze(-1)" * (x.ndim - 3)
    only(ndim=(x.ndim, 3, 4))
    sizes = fixed(tuple(whole if size is None else size for size, whole in zip(sizes, x.shape[2:])))
    function = f"ops.adaptive_{kind.lower()}_pool2d"
    return f"{function}({x}, {sizes})" if x.ndim == 4 else f"{function}({x}.unsqueeze(2), {(1, *sizes)}).squeeze(2)"


@rows("F.adaptive_avg_pool1d", "F.adaptive_avg_pool1d(x, 3)")
@rows(
    "F.adaptive_avg_pool2d F.adaptive_avg_pool3d", "F.adaptive_avg_pool2d(image, 1)", "F.adaptive_avg_pool2d(image, 4)"
)
def _adaptive_avg_pool(x: Symbol, output_size: Any, data_format: str = "NCHW") -> str:
    only(data_format=(data_format, "NCHW", "NCDHW"))
    return _adaptive("Avg", x, output_size)


@rows("F.adaptive_max_pool1d", "F.adaptive_max_pool1d(x, 1)")
@rows("F.adaptive_max_pool2d", "F.adaptive_max_pool2d(image, 1)", "F.adaptive_max_pool2d(image, 2)")
def _adaptive_max_pool(x: Symbol, output_size: Any, return_mask: bool = False) -> str:
    only(return_mask=(return_mask, False))
    return _adaptive("Max", x, output_size)


@rows(
    "F.pad", "F.pad(image, [1, 0, 2, 1])", 'F.pad(image, [1, 1, 1, 1], mode="reflect")', "F.pad(x, [0, 0, 1, 2, 0, 0])"
)
def _pad(
    x: Symbol,
    pad: Any,
    mode: str = "constant",
    value: float = 0.0,
    data_format: Any = None,
    pad_from_left_axis: bool = True,
) -> str:
    if isinstance(pad, Symbol):
        raise Unsupported("pad=Tensor")
    sizes = tuple(pad)
    if mode == "constant" and len(sizes) == 2 * x.ndim:  # then Paddle begins with the first axis
        pairs = list(zip(sizes[::2], sizes[1::2]))
        sizes = tuple(size for pair in (pairs[::-1] if pad_from_left_axis else pairs) for size in pair)
    elif data_format in ("NLC", "NHWC", "NDHWC"):
        only(mode=(mode, "constant"))
        sizes = (0, 0, *sizes)
    rest = f", {mode!r}" if mode != "constant" else f", value={value}" if value else ""
    return f"ops.pad({x}, {sizes}{rest})"


@rows(
    "F.interpolate F.upsample",
    "F.interpolate(image, scale_factor=2)",
    'F.interpolate(image, size=[9, 11], mode="bilinear")',
    'F.interpolate(image, scale_factor=2, mode="bilinear", align_corners=True)',
)
def _interpolate(
    x: Symbol,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool = False,
    align_mode: int = 0,
    data_format: Any = None,
    recompute_scale_factor: Any = None,
) -> str:
    mode = mode.lower()
    only(mode=(mode, "nearest", "linear", "bilinear"), data_format=(data_format, None, "NCHW", "NCW"))
    if isinstance(size, Symbol) or "linear" in mode and align_mode and not align_corners:
        raise Unsupported("size=Tensor" if isinstance(size, Symbol) else "align_mode=1")
    if size is None:
        size = []
        for whole, factor in zip(x.shape[2:], fixed(listed(scale_factor, x.ndim - 2))):
            over, under = float(factor).as_integer_ratio()
            if under > 1 and whole * over % under != 0:  # Paddle would sample by the factor, and not by the sizes
                raise Unsupported(f"scale_factor={factor}")
            size.append(whole * over // under if under > 1 else whole * over)
    corners = "" if mode == "nearest" else f", align_corners={bool(align_corners)}"
    return f"ops.interpolate({x}, size={listed(size, x.ndim - 2)}, mode={mode!r}{corners})"


@rows("F.pixel_shuffle", "F.pixel_shuffle(image, 2)")
def _pixel_shuffle(x: Symbol, upscale_factor: int, data_format: str = "NCHW") -> str:
    only(data_format=(data_format, "NCHW"))
    return f"ops.pixel_shuffle({x}, {upscale_factor})"


@rows("F.channel_shuffle", "F.channel_shuffle(image, 2)")
def _channel_shuffle(x: Symbol, groups: int, data_format: str = "NCHW") -> str:
    only(data_format=(data_format, "NCHW"))
    batch, channels, height, width = x.shape
    return f"{x}.reshape({batch}, {groups}, {channels // groups}, {height}, {width}).swapaxes(1, 2).reshape({x}.shape)"


@rows("F.cross_entropy", "F.cross_entropy(x, ids, ignore_index=0)")
def _cross_entropy(
    input: Symbol,
    label: Symbol,
    weight: Any = None,
    ignore_index: int = -100,
    reduction: str = "mean",
    soft_label: bool = False,
    axis: int = -1,
    use_softmax: bool = True,
    label_smoothing: float = 0.0,
    *,
    _result: Symbol,
) -> str:
    only(weight=(weight, None), soft_label=(soft_label, False), axis=(axis, -1, input.ndim - 1))
    only(use_softmax=(use_softmax, True), label_smoothing=(label_smoothing, 0))
    labels = f"{label}" if label.ndim == input.ndim else f"{label}.unsqueeze(-1)"
    code = f"cross_entropy({input}, {labels}, {ignore_index}, {reduction!r})"
    return code + ".squeeze(-1)" * (reduction == "none" and _result.ndim < input.ndim)


def _reduced(code: str, reduction: str) -> str:
    return code if reduction == "none" else f"({code}).{reduction}()"


row(
    "F.mse_loss",
    lambda input, label, reduction="mean": _reduced(f"ops.square({input} - {label})", reduction),
    "F.mse_loss(x, y)",
)
row(
    "F.l1_loss",
    lambda input, label, reduction="mean": _reduced(f"ops.abs({input} - {label})", reduction),
    "F.l1_loss(x, y)",
)
