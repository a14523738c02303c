"""Arithmetic, comparisons and reductions."""

from __future__ import annotations

from typing import Any

from course_utils.migrate.generating.rules import Unsupported, listed, ms_dtype, only, row, rows, tensor_code
from course_utils.migrate.generating.sizes import Number, Symbol, fixed

FLOAT_MAX = 3.4028234663852886e38


def _unary(name: str, code: str, example: str = "x") -> None:
    row(f"paddle.{name}", lambda x: code.format(x=x), f"paddle.{name}({example})")


SAME_IN_BOTH = (
    "exp", "expm1", "sin", "cos", "atan", "sinh", "cosh", "asinh", "erf", "floor", "ceil", "sign", "square",
    "sigmoid", "isnan", "isinf", "isfinite", "tan",
)  # fmt: skip
for _name in SAME_IN_BOTH:
    _unary(_name, f"ops.{_name}({{x}})")
for _name in ("log1p", "sqrt", "rsqrt", "reciprocal"):
    _unary(_name, f"ops.{_name}({{x}})", "x * x + 1")
for _name in ("asin", "acos", "atanh"):
    _unary(_name, f"ops.{_name}({{x}})", "x.sin() / 2")
for _name, _base in (("log", ""), ("log2", ", 2"), ("log10", ", 10")):
    _unary(_name, f"exact_log({{x}}{_base})", "x * x + 1")
_unary("acosh", "ops.acosh({x})", "x * x + 2")
_unary("erfinv", "ops.erfinv({x})", "x.sin() / 2")
_unary("tanh", "tanh({x})")
_unary("neg", "-{x}")
_unary("trunc", "ops.trunc({x})")
_unary("logical_not", "ops.logical_not({x}.to(ms.bool_))", "ids")
row("Tensor.__neg__", lambda x: f"-{x}", "-x")
row(
    "paddle.abs Tensor.__abs__",
    lambda x: f"{'magnitude' if 'complex' in x.dtype else 'ops.abs'}({x})",
    "paddle.abs(x)",
    "abs(x)",
)
row("Tensor.__invert__ paddle.bitwise_not", lambda x: f"~{x}" if x.dtype == "bool" else f"-{x} - 1", "~(x > 0)")


def _as_result(item: Any, result: Symbol) -> str:
    """MindSpore does no arithmetic on booleans, and promotes integers otherwise than Paddle."""
    if isinstance(item, Symbol) and item.dtype != result.dtype and "float" not in item.dtype and result.dtype != "bool":
        return f"{item}.to({ms_dtype(result.dtype)})"
    return f"({item!r})"


def _complex_product(x: Any, y: Any, sign: str) -> str:
    """MindSpore multiplies no complex numbers on a CPU."""
    x, y = (y, x) if sign == "*" and "complex" not in getattr(x, "dtype", "") else (x, y)
    if isinstance(x, complex) or isinstance(y, complex) or sign == "/" and "complex" in getattr(y, "dtype", ""):
        raise Unsupported("dtype=complex64")
    if "complex" in getattr(y, "dtype", ""):
        return f"complex_product({x}, {y})"
    return f"ops.Complex()(ops.real({x}) {sign} {y}, ops.imag({x}) {sign} {y})"


def _operator(sign: str, method: str, functions: str, example: str, reflects: bool = True) -> None:
    def write(x: Any, y: Any, *, _result: Symbol, _ever: Any = None) -> str:
        if _result.dtype == "bool" and sign in "+*":
            return f"ops.logical_{'or' if sign == '+' else 'and'}({x}, {y})"
        if "complex" in _result.dtype and sign in ("*", "/"):
            return _complex_product(x, y, sign)
        is_scores = getattr(x, "is_scores", False)
        _result.is_scores = is_scores and sign in ("*", "/") and not isinstance(y, Symbol)
        is_mask = sign == "+" and is_scores and isinstance(y, Symbol) and (y.ndim, y.dtype) == (4, x.dtype)
        if is_mask and not _ever(x.sizes != _result.sizes):
            return f"add_mask({x}, {y})"
        if sign == "%" and _result.dtype == "int64" and not _result.constant:
            return f"remainder({_as_result(x, _result)}, {_as_result(y, _result)})"
        if sign in ("*", "/") and not isinstance(y, (Symbol, Number)) and y == 1:
            return _as_result(x, _result)
        return f"{_as_result(x, _result)} {sign} {_as_result(y, _result)}"

    row(" ".join([f"Tensor.__{method}__", *(f"paddle.{name}" for name in functions.split())]), write, example)
    if reflects:
        row(f"Tensor.__r{method}__", lambda x, y, *, _result: write(y, x, _result=_result), f"2 {sign} (ids + 1)")


_operator("+", "add", "add", "x + y")
_operator("-", "sub", "subtract", "x - y")
_operator("*", "mul", "multiply mul", "x * y")
_operator("/", "truediv", "divide", "x / (y * y + 1)")
_operator("//", "floordiv", "floor_divide", "(ids - 2) // 2")
_operator("%", "mod", "remainder", "((ids - 2) * 2**60 + ids) % 7")
_operator("**", "pow", "pow", "x**2")
for _sign, _method, _name in (
    ("==", "eq", "equal"), ("!=", "ne", "not_equal"), ("<", "lt", "less_than"), ("<=", "le", "less_equal"),
    (">", "gt", "greater_than"), (">=", "ge", "greater_equal"),
):  # fmt: skip
    _operator(_sign, _method, _name, f"ids {_sign} 1", reflects=False)


def _logical(name: str, sign: str) -> None:
    def write(x: Any, y: Any) -> str:
        x, y = (f"{item}" if item.dtype == "bool" else f"{item}.to(ms.bool_)" for item in (x, y))
        return f"{x} != {y}" if name == "xor" else f"ops.logical_{name}({x}, {y})"

    def bitwise(x: Any, y: Any) -> str:
        return write(x, y) if x.dtype == getattr(y, "dtype", "") == "bool" else f"ops.bitwise_{name}({x}, {y})"

    row(f"paddle.logical_{name}", write, f"paddle.logical_{name}(x > 0, y > 0)")
    row(f"Tensor.__{name}__ paddle.bitwise_{name}", bitwise, f"(x > 0) {sign} (y > 0)", f"ids {sign} ids[:, :1]")


for _name, _sign in (("and", "&"), ("or", "|"), ("xor", "^")):
    _logical(_name, _sign)
row("paddle.maximum", lambda x, y: f"ops.maximum({x}, {y})", "paddle.maximum(x, y)")
row("paddle.minimum", lambda x, y: f"ops.minimum({x}, {y})", "paddle.minimum(x, y)")
row(
    "paddle.isclose",
    lambda x, y, rtol=1e-5, atol=1e-8: f"ops.abs({x} - {y}) <= {atol} + {rtol} * ops.abs({y})",
    "paddle.isclose(x, y, atol=0.5)",
)
row("paddle.isin", lambda x, test_x: f"ops.any({x}.unsqueeze(-1) == {test_x}.reshape(-1), -1)", "ids.isin(ids[0, :2])")
row("paddle.atan2", lambda x, y: f"ops.atan2({x}, {y})", "paddle.atan2(x, y)")
row("paddle.lerp", lambda x, y, weight: f"{x} + {weight} * ({y} - {x})", "paddle.lerp(x, y, 0.3)")
row("paddle.add_n", lambda inputs: " + ".join(map(repr, listed(inputs))), "paddle.add_n([x, y, x])")
row("paddle.clip", lambda x, min=None, max=None: f"ops.clamp({x}, {min}, {max})", "x.clip(min=-0.5)")
row(
    "paddle.logit",
    lambda x, eps=None: "ops.log({0} / (1 - {0}))".format(f"ops.clamp({x}, {eps}, 1 - {eps})" if eps else x),
    "F.sigmoid(x).logit(0.2)",
)
row("paddle.frac", lambda x: f"{x} - ops.stop_gradient(ops.trunc({x}))", "x.frac()")
row("paddle.stanh", lambda x, scale_a=0.67, scale_b=1.7159: f"{scale_b} * tanh({scale_a} * {x})", "x.stanh()")
row("paddle.logaddexp", lambda x, y: f"{x} + ops.softplus({y} - {x})", "paddle.logaddexp(x, y)")
row("paddle.deg2rad", lambda x: f"{x} * (np.pi / 180)", "x.deg2rad()")
row("paddle.rad2deg", lambda x: f"{x} * (180 / np.pi)", "(x / 50).rad2deg()")
row(
    "paddle.nan_to_num",
    lambda x, nan=0.0, posinf=None, neginf=None: (
        f"nan_to_num({x}, {nan}, {FLOAT_MAX if posinf is None else posinf}, {-FLOAT_MAX if neginf is None else neginf})"
    ),
    "x.masked_fill(y > 0, float('nan')).nan_to_num(2.0)",
)
row("paddle.round", lambda x: f"ops.round({x})", "x.round()")


@rows("paddle.scale", "x.scale(2.0, bias=1.0)")
def _scale(x: Symbol, scale: Any = 1.0, bias: Any = 0.0, bias_after_scale: bool = True) -> str:
    code = (
        f"{x} * {scale}" if not bias else f"{x} * {scale} + {bias}" if bias_after_scale else f"({x} + {bias}) * {scale}"
    )
    return code if "float" in x.dtype else f"({code}).to({ms_dtype(x.dtype)})"


@rows("paddle.where", "paddle.where(x > 0, x, y)", "paddle.where(x > 0, 0.0, -1e4)", "paddle.where(ids > 1)")
def _where(condition: Symbol, x: Any = None, y: Any = None, *, _result: Any) -> str:
    if x is None:  # the places, with a tensor for each axis
        return f"ops.unbind(ops.nonzero({condition}){'.unsqueeze(-1)' * (_result[0].ndim - 1)}, 1)"
    dtype = _result.dtype.replace("float64", "float32")  # which Paddle makes of two Python floats
    x, y = (item if isinstance(item, Symbol) else tensor_code(item, dtype) for item in (x, y))
    return f"ops.where({condition}, {x}, {y})"


@rows("paddle.masked_fill", "x.masked_fill(y > 0, -1e4)")
def _masked_fill(x: Symbol, mask: Symbol, value: Any) -> str:
    return _where(mask if mask.dtype == "bool" else f"{mask}.to(ms.bool_)", value, x, _result=x)


def axes_of(x: Symbol, axis: Any) -> Any:
    """An axis, or a tuple of them. Paddle's None means all."""
    axes = fixed(listed(axis)) if axis is not None and axis != [] else tuple(range(x.ndim))
    return axes[0] if len(axes) == 1 else axes


def _reduction(name: str, function: str, example: str = "x") -> None:
    def write(x: Symbol, axis: Any = None, keepdim: bool = False, *, dtype: Any = None, _result: Symbol) -> str:
        given = f"{x}" if x.dtype == _result.dtype else f"{x}.to({ms_dtype(_result.dtype)})"
        return f"{function}({given}, {axes_of(x, axis)}{', True' if keepdim else ''})"

    def total(x: Symbol, axis: Any = None, dtype: Any = None, keepdim: bool = False, *, _result: Symbol) -> str:
        return write(x, axis, keepdim, _result=_result)

    examples = (f"paddle.{name}({example}, axis=1)", f"paddle.{name}({example}, keepdim=True)")
    row(f"paddle.{name}", total if name == "sum" else write, *examples)


for _name, _function in (("sum", "sum"), ("mean", "mean"), ("prod", "prod")):
    _reduction(_name, f"ops.{_function}")
for _name in ("max", "min", "amax", "amin"):
    _reduction(_name, f"ops.a{_name[-3:]}")
_reduction("all", "ops.all", "x > -1")
_reduction("any", "ops.any", "x > 1")
_reduction("logsumexp", "logsumexp")


@rows("paddle.var", "x.var(axis=-1)", "(x * 0).var(unbiased=False, keepdim=True)")
def _variance(x: Symbol, axis: Any = None, unbiased: Any = True, keepdim: bool = False) -> str:
    return f"variance_of({x}, {axes_of(x, axis)}, unbiased={bool(unbiased)}, keepdim={bool(keepdim)})"


row(
    "paddle.std",
    lambda x, axis=None, unbiased=True, keepdim=False: f"ops.sqrt({_variance(x, axis, unbiased, keepdim)})",
    "x.std(axis=-1)",
)


def _arg(name: str) -> None:
    def write(x: Symbol, axis: Any = None, keepdim: bool = False, dtype: Any = "int64") -> str:
        if axis is None and keepdim:
            raise Unsupported("axis=None, keepdim=True")
        given = f"{x}.reshape(-1), 0" if axis is None else f"{x}, {fixed(axis)}"
        return f"ops.{name}({given}, {bool(keepdim)}).to({ms_dtype(dtype)})"

    row(f"paddle.{name}", write, f"x.{name}(axis=-1)")


_arg("argmax")
_arg("argmin")


@rows("paddle.cumsum", "ids.cumsum(axis=-1)")
def _cumsum(x: Symbol, axis: Any = None, dtype: Any = None, *, _result: Symbol) -> str:
    return f"ops.cumsum({_as_result(x, _result)}{'.reshape(-1), 0' if axis is None else f', {fixed(axis)}'})"


row("paddle.cumprod", lambda x, dim: f"ops.cumprod({x}, {fixed(dim)})", "paddle.cumprod(x, dim=1)")
row("paddle.sort", lambda x, axis=-1, descending=False: f"ops.sort({x}, {axis}, {descending})[0]", "x.sort(axis=1)")
row(
    "paddle.argsort",
    lambda x, axis=-1, descending=False, stable=False: f"ops.sort({x}, {axis}, {descending})[1].to(ms.int64)",
    "x.argsort(descending=True)",
    "ids.flatten().argsort(descending=True, stable=True)",
)


@rows("paddle.topk", "x.topk(2)")
def _topk(x: Symbol, k: Any, axis: Any = None, largest: bool = True, sorted: bool = True) -> str:
    return f"topk({x}, {k}, {-1 if axis is None else fixed(axis)}, {largest})"


@rows("paddle.count_nonzero", "paddle.count_nonzero(ids, axis=1)")
def _count_nonzero(x: Symbol, axis: Any = None, keepdim: bool = False) -> str:
    return f"ops.sum(({x} != 0).to(ms.int64), {axes_of(x, axis)}, {bool(keepdim)})"


@rows("paddle.median", "x.median(axis=-1)", "x.median(axis=1, keepdim=True)")
def _median(x: Symbol, axis: Any, keepdim: bool = False) -> str:
    only(dtype=(x.dtype, "float32"), axis=(axis, *range(-x.ndim, x.ndim)))
    return f"median({x}, {fixed(axis)}, {bool(keepdim)})"


@rows("paddle.searchsorted", "paddle.searchsorted(x.sort(), y, right=True)")
def _searchsorted(
    sorted_sequence: Symbol, values: Symbol, out_int32: bool = False, right: bool = False, *, _result: Symbol
) -> str:
    return _bucketize(values, f"{sorted_sequence}.unsqueeze(-2)", out_int32, right, _result=_result)


@rows("paddle.bucketize", "paddle.bucketize(x, paddle.to_tensor([-1.0, 0.0, 1.0]))")
def _bucketize(
    x: Symbol, sorted_sequence: Any, out_int32: bool = False, right: bool = False, *, _result: Symbol
) -> str:
    return f"ops.sum(({x}.unsqueeze(-1) {'>=' if right else '>'} {sorted_sequence}).to({ms_dtype(_result.dtype)}), -1)"


row("paddle.fmax", lambda x, y: f"ops.where(ops.logical_or({x} >= {y}, ops.isnan({y})), {x}, {y})", "x.fmax(y)")
row("paddle.fmin", lambda x, y: f"ops.where(ops.logical_or({x} <= {y}, ops.isnan({y})), {x}, {y})", "x.fmin(y)")
row("paddle.heaviside", lambda x, y: f"ops.where({x} == 0, {y}, ({x} > 0).to({x}.dtype))", "x.heaviside(y)")
