"""Windows that slide over an image or a sequence: their edges, and pooling."""

from __future__ import annotations

from typing import Any

from course_utils.migrate.generating.rules import (
    CHANNELS_LAST,
    Unsupported,
    channels_first,
    listed,
    only,
    owned,
    row,
    rows,
    shape_code,
)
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


def only_plain_padding(padding: Any, data_format: str) -> None:
    """A padding with a pair for every axis is read as if the channels came first."""
    if data_format in CHANNELS_LAST and isinstance(listed(padding)[0], (list, tuple)):
        raise Unsupported(f"padding={padding}")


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
        return adaptive(kind, x, 1)
    code = f"{x}"
    if axes == 1:
        code, kernel, stride = f"{x}.unsqueeze(2)", (1, *listed(kernel)), stride and (1, *listed(stride))
        padding = padding if isinstance(padding, str) else (0, 0, *edges(padding, 1))
    if kind == "Avg" and str(padding).upper() == "SAME":
        only(exclusive=(exclusive, True), ceil_mode=(ceil_mode, False), stride=(one_or_all(stride or kernel), 1))
        padding = [edge for size in fixed(listed(kernel, 2)) for edge in ((size - 1) // 2, size // 2)]
    if not exclusive and any(sizes := edges(padding, 2)):
        code, padding = f"ops.pad({code}, {sizes[2:] + sizes[:2]})", 0
    return f"{owned('pool', pool_cell(kind, kernel, stride, padding, ceil_mode))}({code})" + ".squeeze(2)" * (axes == 1)


@rows("F.max_pool1d", "F.max_pool1d(x, 2, padding=1)", "F.max_pool1d(x, x.shape[2])")
@rows(
    "F.max_pool2d",
    "F.max_pool2d(image, 2)",
    "F.max_pool2d(image, 3, 2, ceil_mode=True)",
    'F.max_pool2d(image, 2, data_format="NHWC")',
)
def _max_pool(
    x: Symbol,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    return_mask: bool = False,
    ceil_mode: bool = False,
    data_format: str = "NCHW",
) -> str:
    if return_mask:
        only(ndim=(x.ndim, 4), data_format=(data_format, "NCHW"), ceil_mode=(ceil_mode, False))
        only(
            padding=(one_or_all(edges(padding, 2)), 0),
            stride=(one_or_all(stride or kernel_size), one_or_all(kernel_size)),
        )
        return f"max_pool_with_places({x}, {fixed(listed(kernel_size, 2))})"
    only_plain_padding(padding, data_format)
    return channels_first(x, data_format, lambda x: _pool("Max", x, kernel_size, stride, padding, ceil_mode))


@rows(
    "F.max_unpool2d",
    "z, places = F.max_pool2d(image, 2, return_mask=True); F.max_unpool2d(z, places, 2, output_size=image.shape)",
)
def _max_unpool(
    x: Symbol,
    indices: Symbol,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    data_format: str = "NCHW",
    output_size: Any = None,
) -> str:
    only(padding=(one_or_all(padding), 0), stride=(one_or_all(stride or kernel_size), one_or_all(kernel_size)))
    whole = [size * step for size, step in zip(x.shape[2:], listed(kernel_size, 2))]
    return f"max_unpool({x}, {indices}, {shape_code(listed(output_size or whole)[-2:])})"


@rows("F.avg_pool1d", "F.avg_pool1d(x, 3, 1, padding=1)")
def _avg_pool1d(
    x: Symbol, kernel_size: Any, stride: Any = None, padding: Any = 0, exclusive: bool = True, ceil_mode: bool = False
) -> str:
    return _pool("Avg", x, kernel_size, stride, padding, ceil_mode, exclusive)


@rows(
    "F.avg_pool2d",
    "F.avg_pool2d(image, 3, 2, 1)",
    "F.avg_pool2d(image, 3, 2, 1, ceil_mode=True, exclusive=False)",
    'F.avg_pool2d(image, (2, 3), 1, "SAME")',
)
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
    only(divisor_override=(divisor_override, None))
    only_plain_padding(padding, data_format)
    return channels_first(x, data_format, lambda x: _pool("Avg", x, kernel_size, stride, padding, ceil_mode, exclusive))


def adaptive(kind: str, x: Symbol, output_size: Any) -> str:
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
    'F.adaptive_avg_pool2d(image, 1, data_format="NHWC")',
)
def _adaptive_avg_pool(x: Symbol, output_size: Any, data_format: str = "NCHW") -> str:
    return channels_first(x, data_format, lambda x: adaptive("Avg", x, output_size))


@rows("F.adaptive_max_pool1d", "F.adaptive_max_pool1d(x, 1)")
@rows(
    "F.adaptive_max_pool2d F.adaptive_max_pool3d", "F.adaptive_max_pool2d(image, 1)", "F.adaptive_max_pool2d(image, 2)"
)
def _adaptive_max_pool(x: Symbol, output_size: Any, return_mask: bool = False) -> str:
    only(return_mask=(return_mask, False))
    return adaptive("Max", x, output_size)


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
        sizes = f"kernel_size={one_or_all(kernel_size)}, stride={one_or_all(stride or kernel_size)}"
        around, code = edges(padding, 3), f"{x}"
        if any(around):
            if kind == "Avg":
                raise Unsupported(f"padding={padding}")
            code = f"ops.pad({x}, {around[4:] + around[2:4] + around[:2]}, value=-inf)"
        return f"{owned('pool', f'nn.{kind}Pool3d({sizes})')}({code})"

    padded = ["F.max_pool3d(image.unsqueeze(1), 3, 2, [0, 1, 1])"] if kind == "Max" else []
    row(f"F.{kind.lower()}_pool3d", write, f"F.{kind.lower()}_pool3d(image.unsqueeze(1), 2)", *padded)


_pool3d("Max")
_pool3d("Avg")
