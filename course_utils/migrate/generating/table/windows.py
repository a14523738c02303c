"""What slides over an image or a sequence, or resizes it: convolutions, pooling, padding and interpolation."""

from __future__ import annotations

from typing import Any

from course_utils.migrate.generating.rules import Unsupported, listed, only, owned, row, rows, shape_code
from course_utils.migrate.generating.sizes import Number, Symbol, fixed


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
    if kind == "Avg" and set(map(repr, sizes)) == {"None", "1"}:  # None keeps an axis as it is
        return f"ops.mean({x}, {one_or_all([axis for axis, size in enumerate(sizes, 2) if size])}, True)"
    only(ndim=(x.ndim, 3, 4))
    sizes = fixed(tuple(whole if size is None else size for size, whole in zip(sizes, x.shape[2:])))
    function = f"ops.adaptive_{kind.lower()}_pool2d"
    return f"{function}({x}, {sizes})" if x.ndim == 4 else f"{function}({x}.unsqueeze(2), {(1, *sizes)}).squeeze(2)"


@rows("F.adaptive_avg_pool1d", "F.adaptive_avg_pool1d(x, 3)")
@rows(
    "F.adaptive_avg_pool2d F.adaptive_avg_pool3d",
    "F.adaptive_avg_pool2d(image, 1)",
    "F.adaptive_avg_pool2d(image, 4)",
    "F.adaptive_avg_pool2d(image, (None, 1))",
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
    "F.interpolate(image, size=[9, 11])",
    'F.interpolate(x, size=[7], mode="linear", data_format="NCW")',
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
    if x.ndim == 4:  # unlike `ops.interpolate`, these take dynamic shapes
        bilinear = f"ops.ResizeBilinearV2(align_corners={bool(align_corners)}, half_pixel_centers={not align_corners})"
        resize = owned("resize", "ops.ResizeNearestNeighborV2()" if mode == "nearest" else bilinear)
        return f"{resize}({x}, {listed(size, 2)})"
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


@rows("F.pixel_unshuffle", "F.pixel_unshuffle(image[:, :, :4, :6], 2)")
def _pixel_unshuffle(x: Symbol, downscale_factor: int, data_format: str = "NCHW") -> str:
    only(data_format=(data_format, "NCHW"))
    (batch, channels, height, width), step = x.shape, downscale_factor
    blocks = f"{x}.reshape({batch}, {channels}, {height // step}, {step}, {width // step}, {step})"
    return (
        f"{blocks}.permute(0, 1, 3, 5, 2, 4).reshape({batch}, {channels * step**2}, {height // step}, {width // step})"
    )


@rows("F.unfold", "F.unfold(image, [3, 1], paddings=[1, 0])")
def _unfold(x: Symbol, kernel_sizes: Any, strides: Any = 1, paddings: Any = 0, dilations: Any = 1) -> str:
    if len(listed(paddings)) == 4:
        raise Unsupported(f"paddings={paddings}")
    sizes = ", ".join(str(fixed(listed(one, 2))) for one in (kernel_sizes, dilations, paddings, strides))
    return f"ops.unfold({x}, {sizes})"


@rows("F.grid_sample", "F.grid_sample(image, image[..., :2].sin())")
def _grid_sample(
    x: Symbol, grid: Symbol, mode: str = "bilinear", padding_mode: str = "zeros", align_corners: bool = True
) -> str:
    return f"ops.grid_sample({x}, {grid}, {mode!r}, {padding_mode!r}, {align_corners})"


@rows("F.affine_grid", "F.affine_grid(x[:, :2, :3], image.shape)")
def _affine_grid(theta: Symbol, out_shape: Any, align_corners: bool = True) -> str:
    return f"ops.affine_grid({theta}, {shape_code(out_shape)}, {align_corners})"


@rows("F.local_response_norm", "F.local_response_norm(image * 9, 3)")
def _local_response_norm(
    x: Symbol, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0, data_format: str = "NCHW"
) -> str:
    only(data_format=(data_format, "NCHW"), ndim=(x.ndim, 4))
    size = fixed(size)
    pool = owned("pool", pool_cell("Avg", (size, 1), 1, 0, False))
    squares = f"ops.pad(ops.square({x}).flatten(start_dim=2).unsqueeze(1), (0, 0, {size // 2}, {(size - 1) // 2}))"
    return f"{x} / ({pool}({squares}).reshape({x}.shape) * {alpha} + {k}) ** {beta}"


def _pool3d(kind: str) -> None:
    def write(x: Symbol, kernel_size: Any, stride: Any = None, padding: Any = 0) -> str:
        only(padding=(one_or_all(padding), 0))
        sizes = f"kernel_size={one_or_all(kernel_size)}, stride={one_or_all(stride or kernel_size)}"
        return f"{owned('pool', f'nn.{kind}Pool3d({sizes})')}({x})"

    row(f"F.{kind.lower()}_pool3d", write, f"F.{kind.lower()}_pool3d(image.unsqueeze(1), 2)")


_pool3d("Max")
_pool3d("Avg")
