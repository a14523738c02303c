"""Convolutions as functions. A layer with `weight_norm` is ported by way of these."""

from __future__ import annotations

from typing import Any

from course_utils.migrate.generating.rules import (
    Unsupported,
    channels_first,
    listed,
    only,
    owned,
    rows,
)
from course_utils.migrate.generating.sizes import Symbol, fixed
from course_utils.migrate.generating.table.windows import edges, one_or_all, only_plain_padding


def conv_padding(padding: Any, dilation: Any, axes: int) -> str:
    if isinstance(padding, str) and padding.upper() == "SAME":
        only(dilation=(one_or_all(dilation), 1))  # which Paddle would ignore
        return "pad_mode='same', padding=0"
    sizes = one_or_all(edges(padding, axes))
    if axes == 1 and isinstance(sizes, tuple):
        raise Unsupported(f"padding={padding}")
    return f"pad_mode='pad', padding={sizes}"


@rows(
    "F.conv1d",
    "F.conv1d(image[:, :, 0], image[:2, :, 0, :3], padding=1)",
    'F.conv1d(x, image[:2, :, 0, :3], padding=[2, 0], data_format="NLC")',
)
@rows("F.conv2d", "F.conv2d(image, image[:2, :, :3, :3], padding=[1, 0])")
@rows("F.conv3d", "F.conv3d(image.unsqueeze(1), image[:2, None, :2, :3, :3], padding=[0, 1, 2])")
def _conv(
    x: Symbol,
    weight: Symbol,
    bias: Any = None,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: Any = 1,
    data_format: str = "NCHW",
) -> str:
    only_plain_padding(padding, data_format)
    axes, uneven = x.ndim - 2, None
    if not isinstance(padding, str) and len(set(sizes := edges(padding, axes))) > 1:
        uneven, padding = sizes[4:] + sizes[2:4] + sizes[:2], 0
    settings = f"stride={one_or_all(stride)}, {conv_padding(padding, dilation, axes)}, dilation={one_or_all(dilation)}"

    def write(x: Symbol) -> str:
        padded = f"ops.pad({x}, {uneven})" if uneven else x
        return f"ops.conv{axes}d({padded}, {weight}, {bias}, {settings}, groups={fixed(groups)})"

    return channels_first(x, data_format, write)


@rows("F.conv._conv_nd", "nn.utils.weight_norm(nn.Conv2D(4, 2, 3, padding=1))(image)")
def _conv_of_layer(
    x: Symbol,
    weight: Symbol,
    bias: Any,
    stride: Any,
    padding: Any,
    padding_algorithm: str,
    dilation: Any,
    groups: Any,
    data_format: str,
    **_kernel: Any,
) -> str:
    only(ndim=(x.ndim, 4))
    padding = "SAME" if padding_algorithm == "SAME" else padding
    return _conv(x, weight, bias, stride, padding, dilation, groups, data_format)


@rows("F.conv2d_transpose", "F.conv2d_transpose(image, image[0, :, None, :3, :3], None, 2, 1, output_padding=1)")
def _conv_transpose(
    x: Symbol,
    weight: Symbol,
    bias: Any = None,
    stride: Any = 1,
    padding: Any = 0,
    output_padding: Any = 0,
    dilation: Any = 1,
    groups: Any = 1,
) -> str:
    axes = x.ndim - 2
    taken, more = list(edges(padding, axes)), fixed(listed(output_padding, axes))
    taken[1::2] = (size - extra for size, extra in zip(taken[1::2], more))  # less is taken off the far edges
    if min(taken) < 0:
        raise Unsupported(f"output_padding={output_padding}")
    flat, lift = (1,) * (2 - axes), ".unsqueeze(2)" * (2 - axes)  # one axis is done as two
    kernel, stride, dilation = (flat + fixed(listed(one, axes)) for one in (weight.shape[2:], stride, dilation))
    taken, channels = [0, 0] * (2 - axes) + taken, fixed(weight.shape[1] * groups)
    sizes = [
        (size - 1) * stride[axis] + (dilation[axis] * (kernel[axis] - 1) + 1 - taken[2 * axis] - taken[2 * axis + 1])
        for axis, size in enumerate((*flat, *x.shape[2:]))
    ]
    settings = f"pad_mode='pad', pad={tuple(taken)}, stride={stride}, dilation={dilation}, group={fixed(groups)}"
    cell = owned("conv", f"ops.Conv2DTranspose(out_channel={fixed(weight.shape[0])}, kernel_size={kernel}, {settings})")
    code = f"{cell}({x}{lift}, {weight}{lift}, {(x.shape[0], channels, *sizes)})" + ".squeeze(2)" * (2 - axes)
    return code if bias is None else f"{code} + {bias}.reshape({(-1, *(1,) * axes)})"


@rows("F.conv1d_transpose", "nn.utils.weight_norm(nn.Conv1DTranspose(4, 2, 4, 2, 1))(image[:, :, 0])")
def _conv1d_transpose(
    x: Symbol,
    weight: Symbol,
    bias: Any = None,
    stride: Any = 1,
    padding: Any = 0,
    output_padding: Any = 0,
    groups: Any = 1,
    dilation: Any = 1,
) -> str:
    return _conv_transpose(x, weight, bias, stride, padding, output_padding, dilation, groups)


@rows(
    "paddle.vision.ops.deform_conv2d",
    "paddle.vision.ops.deform_conv2d(image, image[:, :, 1:], image[:2, :, :2, :1], mask=image[:, :2, 1:])",
)
def _deform_conv(
    x: Symbol,
    offset: Symbol,
    weight: Symbol,
    bias: Any = None,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    deformable_groups: Any = 1,
    groups: Any = 1,
    mask: Any = None,
) -> str:
    only(deformable_groups=(deformable_groups, 1), groups=(groups, 1))
    settings = ", ".join(str(fixed(listed(one, 2))) for one in (stride, padding, dilation))
    code = f"deform_conv({x}, {offset}, {mask}, {weight}, {settings})"
    return code if bias is None else f"{code} + {bias}.reshape(-1, 1, 1)"
