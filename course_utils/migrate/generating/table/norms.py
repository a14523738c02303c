"""Norms and distances."""

from __future__ import annotations

import math
from typing import Any

from course_utils.migrate.generating.rules import (
    Unsupported,
    listed,
    only,
    rows,
)
from course_utils.migrate.generating.sizes import Symbol, fixed
from course_utils.migrate.generating.table.arithmetic import axes_of


@rows("paddle.linalg.vector_norm", "paddle.linalg.vector_norm(x, 3, axis=[1, 2])")
def _vector_norm(x: Any, p: Any = 2.0, axis: Any = None, keepdim: bool = False) -> str:
    where, p = f"{axes_of(x, axis)}{', True' if keepdim else ''}", fixed(p)
    if p < 1:
        raise Unsupported(f"p={p}")
    if p in (1, math.inf):
        return f"ops.{'sum' if p == 1 else 'amax'}(ops.abs({x}), {where})"
    # The floor keeps the gradient at zero where the norm is, as in Paddle.
    if p == 2:
        return f"ops.sqrt(ops.clamp(ops.sum(ops.square({x}), {where}), 1e-36))"
    return f"(ops.clamp(ops.sum(ops.abs({x}) ** {p}, {where}), 1e-36) ** {1 / p})"


@rows(
    "paddle.linalg.norm",
    "paddle.linalg.norm(x, axis=-1)",
    "x.norm(p=1, axis=1, keepdim=True)",
    'x.norm(p=float("inf"), axis=1)',
    "image.norm(p=2, axis=(1, 2), keepdim=True)",
    "image.norm(p=1, axis=(3, 1))",
)
def norm(x: Any, p: Any = None, axis: Any = None, keepdim: bool = False) -> str:
    if p in (None, "fro") or len(listed(axis)) == 1 and not isinstance(p, str):
        return _vector_norm(x, 2 if p in (None, "fro") else p, axis, keepdim)
    only(p=(p, 1, 2, math.inf))  # over two axes these are norms of a matrix
    first, second = (one % x.ndim for one in fixed(axis))
    if p == 2:
        code = f"spectral_norm({x}, {first}, {second})"
    else:
        summed, largest = (first, second) if p == 1 else (second, first)
        code = f"ops.amax(ops.sum(ops.abs({x}), {summed}, True), {largest}, True)"
    return code if keepdim else f"{code}.squeeze({(first, second)})"


@rows("paddle.dist", "paddle.dist(x, y)")
def _distance(x: Symbol, y: Symbol, p: Any = 2) -> str:
    return _vector_norm(f"({x} - {y}).reshape(-1)", p, 0)


@rows("paddle.cdist", "paddle.cdist(x, y)")
def _distances(x: Symbol, y: Symbol, p: Any = 2.0) -> str:
    return _vector_norm(f"({x}.unsqueeze(-2) - {y}.unsqueeze(-3))", p, -1)
