"""Making tensors, and changing their shape or their type."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle

from course_utils.migrate.generating.rules import (
    RULES,
    Rule,
    Unsupported,
    listed,
    ms_dtype,
    only,
    row,
    rows,
    shape_code,
)
from course_utils.migrate.generating.sizes import Number, Symbol, fixed, leaves

LARGEST_CONSTANT = 256  # numbers; more belong in a buffer


def _spread(values: Any) -> str:
    return ", ".join(map(repr, values))


def _varargs(first: Any, more: tuple[Any, ...]) -> tuple[Any, ...]:
    """Paddle takes both `x.reshape([2, 3])` and `x.reshape(2, 3)`."""
    return (first, *more) if more else listed(first)


@rows("paddle.cast Tensor.astype", 'ids.astype("float32")')
def _cast(x: Symbol, dtype: Any, *, _result: Symbol) -> str:
    return f"{x}" if x.dtype == _result.dtype else f"{x}.to({ms_dtype(_result.dtype)})"


row(
    "Tensor.float Tensor.long Tensor.int Tensor.bool",
    lambda x, *, _result: _cast(x, None, _result=_result),
    "ids.float()",
)
row(
    "Tensor.to Tensor.type_as", lambda x, *args, _result, **kwargs: _cast(x, None, _result=_result), 'ids.to("float32")'
)
row("Tensor.clone paddle.clone Tensor.contiguous Tensor.cpu", lambda x: f"{x}", "x.clone()")
row("Tensor.detach", lambda x: f"ops.stop_gradient({x})" if "float" in x.dtype else f"{x}", "x.detach() * x")
RULES[paddle.Tensor.data] = Rule(RULES[paddle.Tensor.detach].write, ("x.data * x",))
row("Tensor.T", lambda x: f"{x}.T", "x.T")
row("paddle.t", lambda input: f"{input}.T", "x[0].t()")
row("Tensor.mT", lambda x: f"{x}.swapaxes(-1, -2)", "x.mT")
row("paddle.numel", lambda x: f"Tensor({' * '.join(map(str, x.shape)) or 1}, ms.int64)", "x.numel()")


@rows("paddle.reshape Tensor.view", "x.reshape([0, -1, 2])", "x.reshape(y.shape)")
def _reshape(x: Symbol, shape: Any, *more: Any) -> str:
    sizes = _varargs(shape, more)
    kept = [x.shape[axis] if type(size) is int and size == 0 else size for axis, size in enumerate(sizes)]
    code = shape_code(kept)
    return f"{x}.reshape({_spread(kept) if kept and code.startswith('(') else code})"


@rows("paddle.transpose", "x.transpose([0, 2, 1])")
def _transpose(x: Symbol, perm: Any, *more: Any) -> str:
    axes = fixed(_varargs(perm, more))
    return f"{x}.swapaxes({_spread(axes)})" if len(more) == 1 else f"{x}.permute({_spread(axes)})"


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


@rows("paddle.expand paddle.broadcast_to", "x[:, :1].expand([-1, 3, -1])")
def _expand(x: Symbol, shape: Any, *more: Any) -> str:
    sizes = _varargs(shape, more)
    kept = [x.shape[axis - len(sizes)] if type(size) is int and size == -1 else size for axis, size in enumerate(sizes)]
    return f"{x}.broadcast_to({shape_code(kept)})"


row("paddle.expand_as", lambda x, y: f"{x}.broadcast_to({y}.shape)", "x[:, :1].expand_as(y)")
row("paddle.tile", lambda x, repeat_times: f"ops.tile({x}, {shape_code(repeat_times)})", "x.tile([1, 2, 1])")
row("paddle.concat", lambda x, axis=0: f"ops.cat({list(x)}, {fixed(axis)})", "paddle.concat([x, y], axis=-1)")
row("paddle.stack", lambda x, axis=0: f"ops.stack({list(x)}, {fixed(axis)})", "paddle.stack([x, y], axis=1)")
row("paddle.unstack", lambda x, axis=0, num=None: f"ops.unbind({x}, {fixed(axis)})", "x.unstack(axis=2)")
row("paddle.unbind", lambda input, axis=0: f"ops.unbind({input}, {fixed(axis)})", "x.unbind(axis=2)")
row("paddle.flip", lambda x, axis: f"ops.flip({x}, {fixed(listed(axis))})", "x.flip(1)")


@rows("paddle.split", "x.split(2, axis=-1)", "x.split([1, -1], axis=-1)")
def _split(x: Symbol, num_or_sections: Any, axis: int = 0) -> str:
    if isinstance(num_or_sections, int):  # MindSpore's `split` would take it for the size of a part
        return f"ops.chunk({x}, {fixed(num_or_sections)}, {fixed(axis)})"
    known = [size for size in num_or_sections if isinstance(size, Number) or size != -1]
    sizes = [x.shape[axis] - sum(known) if type(size) is int and size == -1 else size for size in num_or_sections]
    return f"ops.split({x}, {sizes}, {fixed(axis)})"


row("paddle.chunk", lambda x, chunks, axis=0: _split(x, chunks, axis), "x.chunk(2, axis=-1)")


@rows("paddle.repeat_interleave", "x.repeat_interleave(2, axis=1)")
def _repeat_interleave(x: Symbol, repeats: Any, axis: int) -> str:
    if isinstance(repeats, Symbol):
        raise Unsupported("repeats=Tensor")
    return f"ops.gather({x}, ops.arange({x.shape[axis] * repeats}) // {repeats}, {fixed(axis)})"


@rows("paddle.roll", "image.roll([1, -2], axis=[2, 3])")
def _roll(x: Symbol, shifts: Any, axis: Any) -> str:
    code = f"{x}"
    for shift, one in zip(listed(shifts), fixed(listed(axis))):  # `ops.roll` has no kernel for CPUs
        code = f"ops.gather({code}, (ops.arange({x.shape[one]}) + {-shift}) % {x.shape[one]}, {one})"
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


@rows("Tensor.__getitem__", "x[:, -1, None, ::2]", "x[0, 0][ids]", "x[..., : x.shape[-1] // 2]", "x[:, ::-1]")
def _getitem(x: Any, index: Any) -> str:
    parts = list(index) if isinstance(index, tuple) else [index]
    backward = [at for at, part in enumerate(parts) if isinstance(part, slice) and (part.step or 1) < 0]
    if not backward:
        return f"{x}[{_index(index)}]"
    at = backward[0]  # MindSpore has no gradient for a negative step
    if parts[at] != slice(None, None, -1):
        raise Unsupported(f"[{_index(parts[at])}]")
    real = [part is not None for part in parts]
    axis = -sum(real[at:]) if any(part is Ellipsis for part in parts[:at]) else sum(real[:at])
    parts[at] = slice(None)
    flipped = f"ops.flip({x}, ({axis},))"
    return (
        flipped if all(part is Ellipsis or part == slice(None) for part in parts) else _getitem(flipped, tuple(parts))
    )


row(
    "Tensor.__setitem__",
    lambda x, index, value: f"SET({x}[{_index(index)}], {value!r})",
    "z = x * 2; z[:, 0] = y[:, 1]; z",
)


@rows("paddle.slice paddle.strided_slice", "paddle.slice(x, axes=[1], starts=[1], ends=[3])")
def _slice(input: Symbol, axes: Any, starts: Any, ends: Any, strides: Any = None) -> str:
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


row(
    "paddle.index_sample", lambda x, index: f"ops.gather_elements({x}, 1, {index})", "paddle.index_sample(x[:, 0], ids)"
)


@rows("paddle.meshgrid", "paddle.meshgrid(x[0, 0], y[0, :, 0])")
def _meshgrid(*tensors: Any) -> str:
    return f"ops.meshgrid({_spread(leaves(tensors))}, indexing='ij')"


def _filled(name: str) -> None:
    def write(shape: Any, dtype: Any = None, *, _result: Symbol) -> str:
        return f"ops.{name}({shape_code(shape)}, dtype={ms_dtype(_result.dtype)})"

    def like(x: Symbol, dtype: Any = None, *, _result: Symbol) -> str:
        return f"ops.{name}_like({x}{'' if x.dtype == _result.dtype else f', dtype={ms_dtype(_result.dtype)}'})"

    row(f"paddle.{name}", write, f"paddle.{name}([x.shape[0], 2])")
    row(f"paddle.{name}_like", like, f'paddle.{name}_like(ids, dtype="float32")')


_filled("zeros")
_filled("ones")


@rows("paddle.full", "paddle.full(x.shape, 0.5)")
def _full(shape: Any, fill_value: Any, dtype: Any = None, *, _result: Symbol) -> str:
    return f"ops.full({shape_code(shape)}, {fill_value}, dtype={ms_dtype(_result.dtype)})"


row(
    "paddle.full_like",
    lambda x, fill_value, dtype=None, *, _result: _full(x.shape, fill_value, _result=_result),
    "paddle.full_like(ids, 2)",
)


@rows("paddle.arange", "paddle.arange(x.shape[1])", 'paddle.arange(0, 8, 2, dtype="float32")')
def _arange(start: Any = 0, end: Any = None, step: Any = 1, dtype: Any = None, *, _result: Symbol) -> str:
    bounds = [start] if end is None else [start, end]
    bounds = bounds if type(step) is int and step == 1 else [0, *bounds, step][-3:]
    return f"ops.arange({_spread(bounds)}, dtype={ms_dtype(_result.dtype)})"


@rows("paddle.linspace", "paddle.linspace(-1, 1, x.shape[1])")
def _linspace(start: Any, stop: Any, num: Any, dtype: Any = None, *, _result: Symbol) -> str:
    only(dtype=(_result.dtype, "float32"))
    return f"ops.linspace(Tensor({start}, ms.float32), Tensor({stop}, ms.float32), {num})"


@rows("paddle.eye", "paddle.eye(x.shape[1])")
def _eye(num_rows: Any, num_columns: Any = None, dtype: Any = None, *, _result: Symbol) -> str:
    return f"ops.eye({num_rows}, {num_rows if num_columns is None else num_columns}, {ms_dtype(_result.dtype)})"


@rows("paddle.to_tensor", "x * paddle.to_tensor([1.0, 2.0, 3.0, 4.0])")
def _to_tensor(data: Any, dtype: Any = None, place: Any = None, stop_gradient: bool = True, *, _result: Symbol) -> str:
    if isinstance(data, Symbol):
        only(stop_gradient=(stop_gradient, True))
        return f"ops.stop_gradient({_cast(data, None, _result=_result)})"
    if any(isinstance(item, Symbol) for item in leaves(data)):
        raise Unsupported("data=[Tensor]")
    if np.prod(_result.sizes) > LARGEST_CONSTANT:
        raise Unsupported(f"data.size > {LARGEST_CONSTANT} (register_buffer)")
    return f"Tensor({data.tolist() if isinstance(data, np.ndarray) else data!r}, {ms_dtype(_result.dtype)})"


@rows("paddle.assign", "paddle.assign(x)")
def _assign(x: Any, *, _result: Symbol) -> str:
    return f"{x}" if isinstance(x, Symbol) else _to_tensor(x, _result=_result)


def _random(name: str) -> None:
    def write(shape: Any, dtype: Any = None, *, _result: Symbol) -> str:
        return f"ops.{name}({shape_code(shape)}, dtype={ms_dtype(_result.dtype)})"

    row(f"paddle.{name}", write, f"paddle.{name}(x.shape) < 9")


_random("rand")
_random("randn")
