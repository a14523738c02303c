"""Less common ways to pick from a tensor, or to put values into one."""

from __future__ import annotations

from typing import Any

from course_utils.migrate.generating.rules import (
    Unsupported,
    listed,
    only,
    row,
    rows,
    shape_code,
)
from course_utils.migrate.generating.sizes import Symbol, fixed
from course_utils.migrate.generating.table.shapes import sliced


@rows("paddle.crop", "paddle.crop(x, [-1, 2, 3], [0, 1, 1])")
def _crop(x: Symbol, shape: Any, offsets: Any = None) -> str:
    sizes, starts = listed(shape), listed(offsets or 0, x.ndim)
    if any(isinstance(one, Symbol) for one in (*sizes, *starts)):
        raise Unsupported("shape=Tensor")
    return sliced(
        x, list(range(x.ndim)), starts, [None if size == -1 else start + size for start, size in zip(starts, sizes)]
    )


@rows("paddle.diff", "x.diff(axis=1)")
def _diff(x: Symbol, n: int = 1, axis: int = -1) -> str:
    only(n=(n, 1))
    return f"{sliced(x, [axis], [1], [None])} - {sliced(x, [axis], [None], [-1])}"


@rows("paddle.diag_embed", "paddle.diag_embed(x)")
def _diag_embed(input: Symbol) -> str:
    """Paddle's has no gradient."""
    return f"ops.stop_gradient({input}).unsqueeze(-1) * ops.eye({input.shape[-1]}, dtype={input}.dtype)"


row(
    "paddle.trace",
    lambda x, offset=0, axis1=0, axis2=1: f"ops.sum(ops.diagonal({x}, {offset}, {axis1}, {axis2}), -1)",
    "x.trace(0, 1, 2)",
)
row(
    "paddle.scatter_nd_add",
    lambda x, index, updates: f"{x} + ops.scatter_nd({index}, {updates}, {x}.shape)",
    "paddle.scatter_nd_add(x[0], ids[:1].T, y[0])",
)
row(
    "paddle.scatter_nd",
    lambda index, updates, shape: f"ops.scatter_nd({index}, {updates}, {shape_code(shape)})",
    "paddle.scatter_nd(ids[:1].T, y[0], [5, 4])",
)


@rows("paddle.index_add", "paddle.index_add(x[0], ids[0], 0, y[0])")
def _index_add(x: Symbol, index: Symbol, axis: int, value: Symbol) -> str:
    only(axis=(axis, 0))
    return f"{x} + ops.scatter_nd({index}.unsqueeze(1), {value}, {x}.shape)"


@rows("paddle.rot90", "paddle.rot90(image, 1, [2, 3])")
def _rot90(x: Symbol, k: int = 1, axes: Any = (0, 1)) -> str:
    (first, second), code = fixed(axes), f"{x}"
    for _turn in range(fixed(k) % 4):
        code = f"ops.flip({code}, ({second},)).swapaxes({first}, {second})"
    return code


@rows("paddle.triu_indices", "x[:, paddle.triu_indices(4, 4, 1)[1]]")
def _triu_indices(row: Any, col: Any = None, offset: Any = 0) -> str:
    return f"ops.nonzero(ops.triu(ops.ones({(row, row if col is None else col)}), {fixed(offset)})).T"


@rows("paddle.tril_indices", "x[:, paddle.tril_indices(4, 4, -1)[0]]")
def _tril_indices(row: Any, col: Any, offset: Any = 0) -> str:
    return f"ops.nonzero(ops.tril(ops.ones({(row, col)}), {fixed(offset)})).T"


@rows("paddle.index_fill", "x.index_fill(ids[0, :2], 2, 0.5)")
def _index_fill(x: Symbol, index: Symbol, axis: int, value: Any) -> str:
    axis = fixed(axis) % x.ndim
    chosen = f"ops.any(ops.arange({x.shape[axis]}).unsqueeze(1) == {index}, 1)" + ".unsqueeze(-1)" * (x.ndim - 1 - axis)
    return f"ops.where({chosen}, ops.full_like({x}, {value}), {x})"


@rows("paddle.masked_scatter", "x.masked_scatter(y > 0, y)")
def _masked_scatter(x: Symbol, mask: Symbol, value: Symbol) -> str:
    places = f"ops.cumsum({mask}.broadcast_to({x}.shape).reshape(-1).to(ms.int64), 0) - 1"
    return f"ops.where({mask}, ops.gather({value}.reshape(-1), ops.clamp({places}, 0), 0).reshape({x}.shape), {x})"


@rows("paddle.narrow", "x.narrow(1, 1, 2)")
def _narrow(input: Symbol, dim: int, start: Any, length: Any) -> str:
    start = start + input.shape[fixed(dim)] if start < 0 else start
    return sliced(input, [dim], [start], [start + length])


@rows("paddle.unfold", "x.unfold(1, 2, 2)")  # where windows overlap, Paddle's gradient counts only one
def _windows(x: Symbol, axis: int, size: Any, step: Any) -> str:
    axis = fixed(axis) % x.ndim
    starts = f"ops.arange({(x.shape[axis] - size) // step + 1}).unsqueeze(1) * {step}"
    order = (*range(axis + 1), *range(axis + 2, x.ndim + 1), axis + 1)  # each window's own axis goes last
    return f"ops.gather({x}, {starts} + ops.arange({size}), {axis})" + (f".permute{order}" if axis < x.ndim - 1 else "")


@rows(
    "paddle.text.viterbi_decode",
    "paddle.text.viterbi_decode(x, y[0, :1].T * y[1, :1], ids[:, 0] % 3 + 1)",
    "paddle.text.viterbi_decode(x, y[0, :1].T * y[1, :1], ids[:, 1] % 3 + 1, False)",
)
def _viterbi(potentials: Symbol, transition_params: Symbol, lengths: Symbol, include_bos_eos_tag: bool = True) -> str:
    return f"viterbi({potentials}, {transition_params}, {lengths}, {include_bos_eos_tag})"


@rows("paddle.kthvalue", "x.kthvalue(2, axis=1)")
def _kth_value(x: Symbol, k: Any, axis: Any = -1, keepdim: bool = False) -> str:
    axis = fixed(-1 if axis is None else axis) % x.ndim
    index = ":, " * axis + (f"{k - 1}:{k}" if keepdim else f"{k - 1}")
    return f"(topk({x}, {k}, {axis}, False)[0][{index}], topk({x}, {k}, {axis}, False)[1][{index}])"
