"""Changing the shape or the type of a tensor, and picking from it."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from course_utils.migrate.generating.rules import (
    Unsupported,
    listed,
    ms_dtype,
    only,
    row,
    rows,
    shape_code,
    tensor_code,
)
from course_utils.migrate.generating.sizes import Number, Symbol, fixed, leaves


def spread(values: Any) -> str:
    return ", ".join(map(repr, values))


def _varargs(first: Any, more: tuple[Any, ...]) -> tuple[Any, ...]:
    """Paddle takes both `x.reshape([2, 3])` and `x.reshape(2, 3)`."""
    return (first, *more) if more else listed(first)


@rows("paddle.cast Tensor.astype", 'ids.astype("float32")')
def cast(x: Symbol, dtype: Any, *, _result: Symbol) -> str:
    _result.numbers = x.numbers if "int" in _result.dtype else []
    return f"{x}" if x.dtype == _result.dtype else f"{x}.to({ms_dtype(_result.dtype)})"


row(
    "Tensor.float Tensor.long Tensor.int Tensor.bool",
    lambda x, *, _result: cast(x, None, _result=_result),
    "ids.float()",
)
row("Tensor.to Tensor.type_as", lambda x, *args, _result, **kwargs: cast(x, None, _result=_result), 'ids.to("float32")')
row("Tensor.contiguous Tensor.cpu", lambda x: f"{x}", "x.contiguous()")
# Only a buffer changes in place: any other tensor is copied where it is written to.
row("Tensor.clone paddle.clone", lambda x: f"{x}.copy()" if x.code.startswith("self.") else f"{x}", "x.clone()")
row(
    "Tensor.detach Tensor.data",
    lambda x: f"ops.stop_gradient({x})" if "float" in x.dtype else f"{x}",
    "x.detach() * x",
    "x.data * x",
)
row("Tensor.T", lambda x: f"{x}.T", "x.T")
row("paddle.t", lambda input: f"{input}.T", "x[0].t()")
row("Tensor.mT", lambda x: f"{x}.swapaxes(-1, -2)", "x.mT")
row("paddle.numel Tensor.numel", lambda x: tensor_code(math.prod(x.shape), "int64"), "x.numel()")


@rows("paddle.reshape Tensor.view", "x.reshape([0, -1, 2])", "x.reshape(y.shape)", "x.reshape(-1, 2)")
def _reshape(x: Symbol, shape: Any, *more: Any) -> str:
    sizes = _varargs(shape, more)
    kept = [x.shape[axis] if type(size) is int and size == 0 else size for axis, size in enumerate(sizes)]
    code = shape_code(kept)
    return f"{x}.reshape({spread(kept) if kept and code.startswith('(') else code})"


@rows("paddle.transpose", "x.transpose([0, 2, 1])", "image.transpose([0, 2, 1, 3])", "x.transpose(1, 2)")
def _transpose(x: Symbol, perm: Any, *more: Any) -> str:
    axes = fixed(_varargs(perm, more))
    if axes == (0, 2, 1, 3):
        return f"swap_heads({x}, self.training)"
    return f"{x}.swapaxes({spread(axes)})" if len(more) == 1 else f"{x}.permute({spread(axes)})"


row("Tensor.permute", lambda x, dims, *more: _transpose(x, _varargs(dims, more)), "x.permute(0, 2, 1)")


@rows("paddle.moveaxis", "x.moveaxis(0, -1)")
def _moveaxis(x: Symbol, source: Any, destination: Any) -> str:
    marked = np.empty(range(x.ndim))  # the size of each axis is its number
    return _transpose(x, np.moveaxis(marked, fixed(source), fixed(destination)).shape)


@rows("paddle.flatten", "image.flatten(1)", "image.flatten(1, 2)")
def _flatten(x: Symbol, start_axis: int = 0, stop_axis: int = -1) -> str:
    end = "" if stop_axis in (-1, x.ndim - 1) else f", end_dim={fixed(stop_axis)}"
    return f"{x}.flatten(start_dim={fixed(start_axis)}{end})"


@rows("paddle.squeeze", "x[:, :1].squeeze(1)")
def _squeeze(x: Symbol, axis: Any = None) -> str:
    if axis is None:
        return f"{x}.squeeze()"
    # Paddle leaves alone an axis that is longer than 1.
    axes = tuple(one for one in fixed(listed(axis)) if x.sizes[one] == 1 or x.shape[one] == 1)
    return f"{x}.squeeze({axes[0] if len(axes) == 1 else axes})" if axes else f"{x}"


@rows("paddle.unsqueeze", "ids.unsqueeze([1, 2])")
def _unsqueeze(x: Symbol, axis: Any) -> str:
    return f"{x}" + "".join(f".unsqueeze({one})" for one in fixed(listed(axis)))


@rows("paddle.expand paddle.broadcast_to", "x[:, :1].expand([-1, 3, -1])", "ids[:, :1].expand(-1, 3)")
def _expand(x: Symbol, shape: Any, *more: Any) -> str:
    sizes = _varargs(shape, more)
    if x.code.startswith("self"):
        return f"{x}.broadcast_to({shape_code(sizes)})"
    kept = [x.shape[axis - len(sizes)] if type(size) is int and size == -1 else size for axis, size in enumerate(sizes)]
    return f"{x}.broadcast_to({shape_code(kept)})"


row("Tensor.view_as", lambda x, other: f"{x}.reshape({other}.shape)", "x.flatten().view_as(y)")
row("paddle.expand_as", lambda x, y: f"{x}.broadcast_to({y}.shape)", "x[:, :1].expand_as(y)")
row("paddle.tile", lambda x, repeat_times: f"ops.tile({x}, {shape_code(repeat_times)})", "x.tile([1, 2, 1])")
row(
    "Tensor.repeat",
    lambda x, repeats, *more: f"ops.tile({x}, {shape_code(_varargs(repeats, more))})",
    "x.repeat(1, 2, 1)",
)
row("paddle.hstack", lambda x: f"ops.hstack({list(x)})", "paddle.hstack([x, y])")
row("paddle.vstack", lambda x: f"ops.vstack({list(x)})", "paddle.vstack([x, y])")
row("paddle.concat", lambda x, axis=0: f"ops.cat({list(x)}, {fixed(axis)})", "paddle.concat([x, y], axis=-1)")
row("paddle.stack", lambda x, axis=0: f"ops.stack({list(x)}, {fixed(axis)})", "paddle.stack([x, y], axis=1)")
row("paddle.unstack", lambda x, axis=0, num=None: f"ops.unbind({x}, {fixed(axis)})", "x.unstack(axis=2)")
row("paddle.unbind", lambda input, axis=0: f"ops.unbind({input}, {fixed(axis)})", "x.unbind(axis=2)")
row("paddle.flip", lambda x, axis: f"ops.flip({x}, {fixed(listed(axis))})", "x.flip(1)")


@rows("paddle.split", "x.split(2, axis=-1)", "x.split([1, -1], axis=-1)")
def _split(x: Symbol, num_or_sections: Any, axis: int = 0) -> str:
    if isinstance(num_or_sections, int):  # `ops.split` would take it for a size, and `ops.chunk` no dynamic shape
        return f"ops.Split({fixed(axis)}, {fixed(num_or_sections)})({x})"
    known = [size for size in num_or_sections if isinstance(size, Number) or size != -1]
    sizes = [x.shape[axis] - sum(known) if type(size) is int and size == -1 else size for size in num_or_sections]
    return f"ops.split({x}, {sizes}, {fixed(axis)})"


row("paddle.chunk", lambda x, chunks, axis=0: _split(x, chunks, axis), "x.chunk(2, axis=-1)")


@rows("paddle.repeat_interleave", "x.repeat_interleave(2, axis=1)", "x.repeat_interleave(2)")
def _repeat_interleave(x: Symbol, repeats: Any, axis: Any = None) -> str:
    if isinstance(repeats, Symbol):
        raise Unsupported("repeats=Tensor")
    if axis is None:
        return f"ops.tile({x}.reshape(-1, 1), (1, {repeats})).reshape(-1)"
    return f"ops.gather({x}, ops.arange({x.shape[axis] * repeats}) // {repeats}, {fixed(axis)})"


@rows("paddle.roll", "image.roll([1, -2], axis=[2, 3])", "x.roll(1)")
def _roll(x: Symbol, shifts: Any, axis: Any = None) -> str:
    if axis is None:
        return f"roll({x}.reshape(-1), {listed(shifts)[0]}, 0).reshape({x}.shape)"
    code = f"{x}"
    for shift, one in zip(listed(shifts), fixed(listed(axis))):
        code = f"roll({code}, {shift}, {one})"
    return code


def _triangle(name: str) -> None:
    def write(x: Symbol, diagonal: int = 0) -> str:
        return f"ops.{name}({x}{f', {fixed(diagonal)}' if diagonal else ''})"

    row(f"paddle.{name}", write, f"paddle.{name}(x, diagonal=1)")


_triangle("tril")
_triangle("triu")


def _index(index: Any) -> str:
    if isinstance(index, tuple):
        return ", ".join(map(_index, index))
    if isinstance(index, slice):
        bounds = (index.start, index.stop, index.step)
        return ":".join("" if bound is None else repr(bound) for bound in bounds).removesuffix(":")
    if isinstance(index, (np.ndarray, range)):
        return repr(np.array(index).tolist())
    return "..." if index is Ellipsis else repr(index)


@rows("Tensor.__getitem__", "x[:, -1, None, ::2]", "x[0, 0][ids]", "x[..., : x.shape[-1] // 2]", "x[:, ::-1]",
      "image[:, 1:, 1::2, ::2]", "x[..., 1:-1:2, None, :]")  # fmt: skip
def _getitem(x: Symbol, index: Any) -> str:
    parts = list(index) if isinstance(index, tuple) else [index]
    real, code = [part is not None for part in parts], f"{x}"
    for at, part in enumerate(parts):
        if not isinstance(part, slice) or part.step is None:
            continue
        axis = x.ndim - sum(real[at:]) if any(one is Ellipsis for one in parts[:at]) else sum(real[:at])
        if part.step < 0:  # MindSpore has no gradient for a negative step
            if part != slice(None, None, -1):
                raise Unsupported(f"[{_index(part)}]")
            code, parts[at] = f"ops.flip({code}, ({axis},))", slice(None)
        elif axis < x.ndim - 1:
            bounds = [0 if part.start is None else part.start, part.step, *([] if part.stop is None else [part.stop])]
            code, parts[at] = f"strided({code}, {axis}, {spread(bounds)})", slice(None)
    is_done = code != f"{x}" and all(_index(part) in (":", "...") for part in parts)
    return code if is_done else f"{code}[{_index(tuple(parts))}]"


row(
    "Tensor.__setitem__",
    lambda x, index, value: f"SET({x}[{_index(index)}], {value!r})",
    "z = x * 2; z[:, 0] = y[:, 1]; z",
)


@rows("paddle.slice paddle.strided_slice", "paddle.slice(x, axes=[1], starts=[1], ends=[3])")
def sliced(input: Symbol, axes: Any, starts: Any, ends: Any, strides: Any = None) -> str:
    steps = strides or [None] * len(axes)
    if any(step is not None and step < 0 for step in steps):
        raise Unsupported(f"strides={strides}")
    parts = {axis % input.ndim: slice(*bounds) for axis, *bounds in zip(fixed(axes), starts, ends, steps)}
    return _getitem(input, tuple(parts.get(axis, slice(None)) for axis in range(max(parts) + 1)))


@rows("paddle.gather paddle.index_select", "paddle.gather(x, ids[0], axis=2)")
def _gather(x: Symbol, index: Symbol, axis: Any = None) -> str:
    return f"ops.gather({x}, {index}{'.reshape(-1)' if index.ndim > 1 else ''}, {fixed(axis) or 0})"


@rows("paddle.gather_nd", "paddle.gather_nd(x, ids[:, :2] % 2)")
def _gather_nd(x: Symbol, index: Symbol) -> str:
    return f"{x}[{', '.join(f'{index}[..., {axis}]' for axis in range(fixed(index.shape[-1])))}]"


@rows("paddle.take_along_axis", "paddle.take_along_axis(x, ids.unsqueeze(-1), axis=2)")
def _take_along_axis(arr: Symbol, indices: Symbol, axis: int, broadcast: bool = True) -> str:
    axis = fixed(axis) % arr.ndim
    return (
        f"take_along_axis({arr}, {indices}, {axis})" if broadcast else f"ops.gather_elements({arr}, {axis}, {indices})"
    )


@rows("paddle.put_along_axis", "paddle.put_along_axis(x, ids.unsqueeze(-1), y[..., :1], axis=2)",
      'paddle.put_along_axis(x, ids.unsqueeze(-1), 1.0, axis=-1, reduce="add")')  # fmt: skip
def _put_along_axis(arr: Symbol, indices: Symbol, values: Any, axis: int, reduce: str = "assign") -> str:
    only(reduce=(reduce, "assign", "add"))
    values = values if isinstance(values, Symbol) else tensor_code(values, arr.dtype)
    return f"put_along_axis({arr}, {indices}, {values}, {fixed(axis) % arr.ndim}, {reduce.replace('assign', 'none')!r})"


row(
    "paddle.index_sample", lambda x, index: f"ops.gather_elements({x}, 1, {index})", "paddle.index_sample(x[:, 0], ids)"
)


@rows("paddle.meshgrid", "paddle.meshgrid(x[0, 0], y[0, :, 0])")
def _meshgrid(*tensors: Any) -> str:
    return f"ops.meshgrid({spread(leaves(tensors))}, indexing='ij')"


row("paddle.masked_select", lambda x, mask: f"ops.masked_select({x}, {mask})", "x.masked_select(y > 0)")
row("paddle.nonzero", lambda x: f"ops.nonzero({x})", "ids.nonzero()")
row(
    "paddle.diagonal",
    lambda x, offset=0, axis1=0, axis2=1: f"ops.diagonal({x}, {offset}, {axis1}, {axis2})",
    "x.diagonal(0, 1, 2)",
)


@rows("paddle.unflatten", "x.unflatten(2, [2, 2])")
def _unflatten(x: Symbol, axis: int, shape: Any) -> str:
    axis = fixed(axis) % x.ndim
    return _reshape(x, [*x.shape[:axis], *shape, *x.shape[axis + 1 :]])


@rows("paddle.diag", "paddle.diag(x[0, :, 0])", "paddle.diag(x[0])")
def _diag(x: Symbol) -> str:
    return f"ops.diagonal({x})" if x.ndim == 2 else f"ops.eye({x.shape[0]}, dtype={x}.dtype) * {x}"


@rows("paddle.scatter", "paddle.scatter(x[0], ids[0, :3], y[0, :3], overwrite=False)")
def _scatter(x: Symbol, index: Symbol, updates: Symbol, overwrite: bool = True) -> str:
    return f"scatter_rows({x}, {index}, {updates}, {overwrite})"
