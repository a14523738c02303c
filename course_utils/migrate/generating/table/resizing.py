"""Interpolation."""

from __future__ import annotations

import re
from fractions import Fraction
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
    "F.interpolate(image, scale_factor=0.7)",
    'F.interpolate(image, scale_factor=0.5, mode="bilinear")',
    'F.interpolate(image, size=[1, 3], mode="bilinear")',
    'F.interpolate(image, scale_factor=1.5, mode="bicubic")',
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
        if size is not None:
            return _resized(x, listed(size, x.ndim - 2), mode, alignment)
        factors = [Fraction(one).limit_denominator(1000) for one in fixed(listed(scale_factor, x.ndim - 2))]
        sizes = tuple(map(_scaled, x.shape[2:], factors))
        # Where a size is rounded, Paddle still samples by the factor.
        may_round = any(one.denominator > 1 for one in factors) and not recompute_scale_factor and not align_corners
        return _resized(x, sizes, mode, alignment, [*map(float, factors)] if may_round else None)

    return channels_first(x, data_format, write)


def _scaled(size: Any, factor: Fraction) -> Any:
    return size * factor.numerator // factor.denominator if factor.denominator > 1 else size * factor.numerator


def _resized(x: Symbol, sizes: tuple[Any, ...], mode: str, alignment: str, factors: list[float] | None = None) -> str:
    if mode == "area":
        return adaptive("Avg", x, sizes)
    is_single = any(type(size) is int and size == 1 for size in sizes)
    if mode in ("bicubic", "trilinear") or alignment == "start" or factors or is_single:
        code, mode = f"{x}", re.sub("^bi|^tri", "", mode)
        alignment = "start" if mode == "nearest" else alignment
        for axis, size in enumerate(sizes, 2):
            factor = f", {factors[axis - 2]}" if factors else ""
            code = f"resampled({code}, {axis}, {size}, {alignment!r}, {mode!r}{factor})"
        return code
    corners = alignment == "corners"
    if x.ndim == 4:  # unlike `ops.interpolate`, these take dynamic shapes
        bilinear = f"ops.ResizeBilinearV2(align_corners={corners}, half_pixel_centers={not corners})"
        return f"{owned('resize', 'ops.ResizeNearestNeighborV2()' if mode == 'nearest' else bilinear)}({x}, {sizes})"
    return f"ops.interpolate({x}, size={sizes}, mode={mode!r}{f', align_corners={corners}' * (mode != 'nearest')})"
