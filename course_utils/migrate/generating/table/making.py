"""Making new tensors."""

from __future__ import annotations

from typing import Any

import numpy as np

from course_utils.migrate.generating.rules import Unsupported, ms_dtype, only, row, rows, shape_code, tensor_code
from course_utils.migrate.generating.sizes import Number, Symbol, fixed, leaves
from course_utils.migrate.generating.table.shapes import cast, spread

LARGEST_CONSTANT = 256  # numbers; more belong in a buffer


def _filled(name: str) -> None:
    def write(shape: Any, dtype: Any = None, *, _result: Symbol) -> str:
        if not _result.ndim:  # `ops.zeros` takes no empty shape
            return f"Tensor({int(name == 'ones')}, {ms_dtype(_result.dtype)})"
        return f"ops.{name}({shape_code(shape)}, dtype={ms_dtype(_result.dtype)})"

    def like(x: Symbol, dtype: Any = None, *, _result: Symbol) -> str:
        return f"ops.{name}_like({x}{'' if x.dtype == _result.dtype else f', dtype={ms_dtype(_result.dtype)}'})"

    row(f"paddle.{name}", write, f"paddle.{name}([x.shape[0], 2])", f"paddle.{name}([])")
    row(f"paddle.{name}_like", like, f'paddle.{name}_like(ids, dtype="float32")')


_filled("zeros")
_filled("ones")


@rows("paddle.full", "paddle.full(x.shape, 0.5)", "paddle.full([], 0.5)", "paddle.full([2], ids.max())")
def _full(shape: Any, fill_value: Any, dtype: Any = None, *, _result: Symbol) -> str:
    if isinstance(fill_value, Symbol):
        return f"ops.stop_gradient({fill_value}).to({ms_dtype(_result.dtype)}).broadcast_to({shape_code(shape)})"
    if not _result.ndim:
        return tensor_code(fill_value, _result.dtype)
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
    return f"ops.arange({spread(bounds)}, dtype={ms_dtype(_result.dtype)})"


@rows("paddle.linspace", "paddle.linspace(-1, 1, x.shape[1])", 'paddle.linspace(1, 4, 4, "int64")')
def _linspace(start: Any, stop: Any, num: Any, dtype: Any = None, *, _result: Symbol) -> str:
    if "int" in _result.dtype:
        if stop - start + 1 != num:  # the result would depend on how each framework rounds
            raise Unsupported(f"dtype={_result.dtype!r}")
        return _arange(start, stop + 1, _result=_result)
    only(dtype=(_result.dtype, "float32"))
    return f"ops.linspace({tensor_code(start, 'float32')}, {tensor_code(stop, 'float32')}, {num})"


@rows("paddle.eye", "paddle.eye(x.shape[1])")
def _eye(num_rows: Any, num_columns: Any = None, dtype: Any = None, *, _result: Symbol) -> str:
    return f"ops.eye({num_rows}, {num_rows if num_columns is None else num_columns}, {ms_dtype(_result.dtype)})"


@rows(
    "paddle.to_tensor paddle.as_tensor",
    "x * paddle.to_tensor([1.0, 2.0, 3.0, 4.0])",
    "paddle.to_tensor([[x.shape[1], 2]])",
)
def _to_tensor(data: Any, dtype: Any = None, place: Any = None, stop_gradient: bool = True, *, _result: Symbol) -> str:
    if isinstance(data, Symbol):
        only(stop_gradient=(stop_gradient, True))
        return f"ops.stop_gradient({cast(data, None, _result=_result)})"
    if any(isinstance(item, Symbol) for item in leaves(data)):
        raise Unsupported("data=[Tensor]")
    if np.prod(_result.sizes) > LARGEST_CONSTANT:
        raise Unsupported(f"data.size > {LARGEST_CONSTANT} (register_buffer)")
    if "int" in _result.dtype and isinstance(data, (list, tuple)) and all(isinstance(item, int) for item in data):
        _result.numbers = list(data)
    if _result.ndim and any(isinstance(item, Number) and item.varies for item in leaves(data)):
        return f"ops.stack([{', '.join(tensor_code(item, _result.dtype) for item in leaves(data))}])" + (
            f".reshape{tuple(_result.sizes)}" if _result.ndim > 1 else ""
        )
    return tensor_code(data.tolist() if isinstance(data, np.ndarray) else data, _result.dtype)


@rows("paddle.assign", "paddle.assign(x)")
def _assign(x: Any, *, _result: Symbol) -> str:
    return f"{x}" if isinstance(x, Symbol) else _to_tensor(x, _result=_result)


def _random(name: str, ours: str) -> None:
    def write(shape: Any, dtype: Any = None, *, _result: Symbol) -> str:
        return f"ops.{ours}({shape_code(shape)}, dtype={ms_dtype(_result.dtype)})"

    row(f"paddle.{name}", write, f"paddle.{name}(x.shape) < 9")


_random("rand", "rand")
_random("randn", "randn")
_random("standard_normal", "randn")
row("paddle.randn_like", lambda x: f"ops.randn({x}.shape, dtype={x}.dtype)", "paddle.randn_like(x) < 9")
row(
    "paddle.bernoulli",
    lambda x: f"(ops.rand({x}.shape) < {x}).to({x}.dtype)",
    "paddle.bernoulli((x > 0).astype(x.dtype))",
)
row(
    "paddle.empty",
    lambda shape, dtype=None, *, _result: _full(shape, 0, _result=_result),
    "paddle.empty([3]).fill_(2)",
)
row("paddle.empty_like", lambda x: f"ops.zeros_like({x})", "paddle.empty_like(ids).fill_(2)")
row("Tensor.fill_", lambda x, value: f"ops.full_like({x}, {value})", "z = ids * 2; z.fill_(3); z")
row("Tensor.zero_", lambda x: f"ops.zeros_like({x})", "z = ids * 2; z.zero_(); z")


@rows("paddle.uniform", "paddle.uniform(x.shape, min=2.0, max=3.0).floor()")
def _uniform(shape: Any, dtype: Any = None, min: float = -1.0, max: float = 1.0, *, _result: Symbol) -> str:
    return f"ops.rand({shape_code(shape)}, dtype={ms_dtype(_result.dtype)}) * {max - min} + {min}"


@rows("paddle.randint", "paddle.randint(2, 3, ids.shape)")
def _randint(low: Any = 0, high: Any = None, shape: Any = (1,), dtype: Any = None, *, _result: Symbol) -> str:
    low, high = (0, low) if high is None else (low, high)
    return f"ops.floor(ops.rand({shape_code(shape)}) * {high - low} + {low}).to({ms_dtype(_result.dtype)})"


@rows("paddle.randperm", "paddle.randperm(x.shape[1]).sum()")
def _randperm(n: Any, dtype: Any = "int64") -> str:
    return f"ops.sort(ops.rand(({n},)))[1].to({ms_dtype(dtype)})"


@rows("paddle.normal", "paddle.normal(20.0, 1.0, x.shape) > 9", "paddle.normal(x + 20, y.sigmoid()) > 9")
def _normal(mean: Any = 0.0, std: Any = 1.0, shape: Any = None) -> str:
    like = next((one for one in (mean, std) if isinstance(one, Symbol)), None)
    return f"ops.randn({shape_code(like.shape if like else shape)}) * {std} + {mean}"


@rows("F.gumbel_softmax", "F.gumbel_softmax(x, 0.5).sum(-1)", "F.gumbel_softmax(x, hard=True).sum(-1)")
def _gumbel_softmax(x: Symbol, temperature: Any = 1.0, hard: bool = False, axis: int = -1) -> str:
    return f"gumbel_softmax({x}, {temperature}, {hard}, {fixed(axis) % x.ndim})"


@rows("Tensor.new_zeros", "x.new_zeros([x.shape[0], 2])")
def _new_zeros(x: Symbol, size: Any, *more: Any, dtype: Any = None, _result: Symbol) -> str:
    return _full((size, *more) if more else size, 0, _result=_result)


@rows("Tensor.new_ones", "x.new_ones([x.shape[0], 2])")
def _new_ones(x: Symbol, size: Any, *more: Any, dtype: Any = None, _result: Symbol) -> str:
    return _full((size, *more) if more else size, 1, _result=_result)


row(
    "Tensor.new_full",
    lambda x, size, fill_value, *, dtype=None, _result: _full(size, fill_value, _result=_result),
    "x.new_full([2], 0.5)",
)
