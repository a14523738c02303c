"""Interpolation."""

from __future__ import annotations

from typing import Any

from course_utils.migrate.generating.rules import (
    Unsupported,
    channels_first,
    listed,
    owned,
    rows,
)
from course_utils.migrate.generating.sizes import Symbol, fixed
from course_utils.migrate.generating.table.windows import adaptive


@rows(
    "F.interpolate F.upsample",
    "F.interpolate(image, scale_factor=2)",
    "F.interpolate(image, size=[9, 11])",
    "F.interpolate(image, paddle.shape(image)[2:] * 2)",
    'F.interpolate(x, size=[7], mode="linear", data_format="NCW")',
    'F.interpolate(image, size=[9, 11], mode="bilinear")',
    'F.interpolate(image, scale_factor=2, mode="bilinear", align_corners=True)',
    'F.interpolate(image, size=[9, 5], mode="bilinear", align_mode=1)',
    'F.interpolate(image, size=[9, 5], mode="bicubic")',
    'F.interpolate(image, scale_factor=2, mode="bicubic", align_corners=True)',
    'F.interpolate(image.unsqueeze(1), scale_factor=2, mode="trilinear", data_format="NCDHW")',
    'F.interpolate(image, size=[3, 2], mode="area")',
    'F.interpolate(image, scale_factor=2, data_format="NHWC")',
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
    if any(isinstance(one, Symbol) for one in (*listed(size), *listed(scale_factor))):
        raise Unsupported("size=Tensor")
    alignment = "corners" if align_corners else "start" if align_mode and "linear" in mode else "centres"

    def write(x: Symbol) -> str:
        return _resized(x, _scaled(x, scale_factor) if size is None else listed(size, x.ndim - 2), mode, alignment)

    return channels_first(x, data_format, write)


def _scaled(x: Symbol, scale_factor: Any) -> tuple[Any, ...]:
    sizes = []
    for whole, factor in zip(x.shape[2:], fixed(listed(scale_factor, x.ndim - 2))):
        over, under = float(factor).as_integer_ratio()
        if under > 1 and whole * over % under != 0:  # Paddle would sample by the factor, and not by the sizes
            raise Unsupported(f"scale_factor={factor}")
        sizes.append(whole * over // under if under > 1 else whole * over)
    return tuple(sizes)


def _resized(x: Symbol, sizes: tuple[Any, ...], mode: str, alignment: str) -> str:
    if mode == "area":
        return adaptive("Avg", x, sizes)
    if mode in ("bicubic", "trilinear") or alignment == "start":
        code = f"{x}"
        for axis, size in enumerate(sizes, 2):
            code = f"resampled({code}, {axis}, {size}, {alignment!r}{', cubic=True' * (mode == 'bicubic')})"
        return code
    corners = alignment == "corners"
    if x.ndim == 4:  # unlike `ops.interpolate`, these take dynamic shapes
        bilinear = f"ops.ResizeBilinearV2(align_corners={corners}, half_pixel_centers={not corners})"
        return f"{owned('resize', 'ops.ResizeNearestNeighborV2()' if mode == 'nearest' else bilinear)}({x}, {sizes})"
    return f"ops.interpolate({x}, size={sizes}, mode={mode!r}{f', align_corners={corners}' * (mode != 'nearest')})"
