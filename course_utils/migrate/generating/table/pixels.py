"""Moving the pixels of an image, or the steps of a sequence: padding, shuffling, unfolding and sampling."""

from __future__ import annotations

from typing import Any

from course_utils.migrate.generating.rules import Unsupported, channels_first, listed, only, rows, shape_code
from course_utils.migrate.generating.sizes import Symbol, fixed


@rows(
    "F.pad",
    "F.pad(image, [1, 0, 2, 1])",
    'F.pad(image, [1, 1, 1, 1], mode="reflect")',
    "F.pad(x, [0, 0, 1, 2, 0, 0])",
    'F.pad(x, [2, 1], mode="replicate", data_format="NLC")',
    "F.pad(image, paddle.to_tensor([0, image.shape[3] % 4, 0, 1], 'int32'))",
)
def _pad(
    x: Symbol,
    pad: Any,
    mode: str = "constant",
    value: float = 0.0,
    data_format: Any = None,
    pad_from_left_axis: bool = True,
) -> str:
    sizes = listed(pad)
    if any(isinstance(size, Symbol) for size in sizes):
        raise Unsupported("pad=Tensor")
    if mode == "constant" and len(sizes) == 2 * x.ndim:  # then Paddle begins with the first axis
        pairs = list(zip(sizes[::2], sizes[1::2]))
        sizes = tuple(size for pair in (pairs[::-1] if pad_from_left_axis else pairs) for size in pair)
    elif data_format in ("NLC", "NHWC", "NDHWC"):
        if mode != "constant":
            return channels_first(x, data_format, lambda x: _pad(x, pad, mode))
        sizes = (0, 0, *sizes)
    rest = f", {mode!r}" if mode != "constant" else f", value={value}" if value else ""
    return f"ops.pad({x}, {sizes}{rest})"


@rows("F.zeropad2d", "F.zeropad2d(image, [1, 1, 0, 2])")
def _zero_pad(x: Symbol, padding: Any, data_format: str = "NCHW") -> str:
    return _pad(x, padding, data_format=data_format)


@rows("F.temporal_shift", "F.temporal_shift(paddle.concat([image, image * 2]), 2)")
def _temporal_shift(x: Symbol, seg_num: Any, shift_ratio: Any = 0.25) -> str:
    first, second = (int(fixed(x.shape[1]) * count * fixed(shift_ratio)) for count in (1, 2))
    return f"temporal_shift({x}, {seg_num}, {first}, {second})"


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


@rows("F.fold", "F.fold(F.unfold(image, 2), image.shape[2:], 2)")
def _fold(
    x: Symbol, output_sizes: Any, kernel_sizes: Any, strides: Any = 1, paddings: Any = 0, dilations: Any = 1
) -> str:
    if len(listed(paddings)) == 4:
        raise Unsupported(f"paddings={paddings}")
    sizes = ", ".join(str(fixed(listed(one, 2))) for one in (kernel_sizes, dilations, paddings, strides))
    return f"ops.fold({x}, Tensor({listed(output_sizes, 2)}, ms.int32), {sizes})"


@rows("F.grid_sample", "F.grid_sample(image, image[..., :2].sin())")
def _grid_sample(
    x: Symbol, grid: Symbol, mode: str = "bilinear", padding_mode: str = "zeros", align_corners: bool = True
) -> str:
    return f"ops.grid_sample({x}, {grid}, {mode!r}, {padding_mode!r}, {align_corners})"


@rows("F.affine_grid", "F.affine_grid(x[:, :2, :3], image.shape)")
def _affine_grid(theta: Symbol, out_shape: Any, align_corners: bool = True) -> str:
    return f"ops.affine_grid({theta}, {shape_code(out_shape)}, {align_corners})"
