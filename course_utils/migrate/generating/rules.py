"""What a rule is, and the words that rules are written in."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from operator import attrgetter
from types import SimpleNamespace
from typing import Any

import paddle
import paddle.incubate.nn.functional

from course_utils.errors import CourseError
from course_utils.migrate.generating.sizes import Number, Symbol, fixed

NAMESPACES = SimpleNamespace(paddle=paddle, nn=paddle.nn, F=paddle.nn.functional)
SYNONYMS = {"dim": "axis", "input": "x", "other": "y", "keepdims": "keepdim", "tensors": "x"}

MAY_BE_NORMED = attrgetter("Linear", "Conv1D", "Conv2D", "Conv1DTranspose", "Conv2DTranspose")(paddle.nn)
CHANNELS_LAST = ("NLC", "NWC", "NHWC", "NDHWC")


class Unsupported(Exception):
    """Raised by a rule for a call that it can't port. The message names the argument, as in `mode='area'`."""


@dataclass(frozen=True)
class Rule:
    """`write` takes the arguments of a Paddle function, or a layer, and returns MindSpore code."""

    write: Callable[..., Any]
    examples: tuple[str, ...] = ()  # for the manual and the tests
    weights: Mapping[str, str] = field(default_factory=dict)  # how a cell gives a layer's weight, in Paddle's layout
    helper: str = ""

    def apply(self, function: Any, args: Any, kwargs: dict[str, Any], known: dict[str, Any]) -> Any:
        """Write a call of `function`. The rule need not have the arguments that the call leaves at their defaults."""
        wanted, declared = _parameters(self.write), _parameters(function)

        def is_idle(name: str, value: Any) -> bool:
            if name == "name":  # in `x.reshape(2, 3)` a size stands in its place
                return value is None or isinstance(value, str)
            if name in wanted or name not in declared:
                return False
            default = declared[name].default
            return value is default or isinstance(value, (int, float, str)) and fixed(value) == default

        args, names = list(args), list(declared)
        while 0 < len(args) <= len(names) and is_idle(names[len(args) - 1], args[-1]):
            args.pop()
        kept = {name: value for name, value in kwargs.items() if not is_idle(name, value)}
        keywords = {name if name in wanted else SYNONYMS.get(name, name): value for name, value in kept.items()}
        return self.write(*args, **keywords, **{name: value for name, value in known.items() if name in wanted})


@cache
def _parameters(function: Any) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(function).parameters
    except (TypeError, ValueError):  # it is written in C++
        return {}


RULES: dict[Any, Rule] = {}  # by Paddle function or class, and by name


def rule(target: Any, helper: str = "") -> Callable[[Callable[..., str]], Callable[..., str]]:
    """Teach the generator a function or a class of layers. See docs/operations.md.

    For a function, decorate one with the same arguments that returns a MindSpore expression as text. For a class,
    it takes the layer and returns the expression that makes the cell. `helper` is source that the expression needs.
    """
    if not callable(target):
        raise CourseError("A rule is for a function or a class of layers, such as paddle.erfinv, without quotes.")

    def register(write: Callable[..., str]) -> Callable[..., str]:
        is_class = isinstance(target, type)
        RULES[target] = Rule((lambda layer, *inputs: write(layer)) if is_class else write, helper=helper)
        return write

    return register


def row(names: str, write: Callable[..., Any], *examples: str, **weights: str) -> None:
    """A row of the built-in table. A rule for `paddle.f` also serves the methods `x.f()` and `x.f_()`."""
    for name in names.split():
        RULES[name] = Rule(write, examples, weights)  # since importing PaddleNLP replaces some functions
        if not name.startswith("Tensor."):  # not a message
            RULES[attrgetter(name)(NAMESPACES)] = RULES[name]


def rows(names: str, *examples: str, **weights: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """`row`, as a decorator."""

    def register(write: Callable[..., Any]) -> Callable[..., Any]:
        row(names, write, *examples, **weights)
        return write

    return register


def layer_rule(layer: Any) -> tuple[Any, Rule | None]:
    """The nearest class of this layer that has a rule, and that rule."""
    if isinstance(layer, MAY_BE_NORMED) and layer._forward_pre_hooks and "weight" not in layer._parameters:
        return None, None  # a hook computes its weight in each call, so it is traced like the user's own layers
    if isinstance(layer, paddle.nn.MaxPool2D) and (layer.return_mask or layer.data_format != "NCHW"):
        return None, None  # the rule for its function covers more
    if isinstance(layer, paddle.nn.Conv1DTranspose) and any(listed(layer.output_padding)):
        return None, None  # likewise
    if isinstance(layer, paddle.nn.Dropout) and layer.axis is not None:
        return None, None  # likewise
    return next(((cls, RULES[cls]) for cls in type(layer).__mro__ if cls in RULES), (None, None))


def only(**arguments: tuple[Any, ...]) -> None:
    """`only(mode=(mode, "a", "b"))` refuses any other mode."""
    for name, (value, *allowed) in arguments.items():
        if value not in allowed:
            raise Unsupported(f"{name}={fixed(value)!r}")


def dtype_name(dtype: Any) -> str:
    """ "float32", from any of the ways in which Paddle takes it."""
    return str(paddle.empty([0], dtype).dtype).rpartition(".")[2]


def ms_dtype(dtype: Any) -> str:
    return "ms." + dtype_name(dtype).replace("bool", "bool_")


def listed(value: Any, count: int = 1) -> tuple[Any, ...]:
    """A list or tuple as a tuple, and anything else `count` times. A tensor that was made of a list is that list."""
    value = value.numbers if isinstance(value, Symbol) and value.numbers else value
    return tuple(value) if isinstance(value, (list, tuple)) else (value,) * count


def shape_code(shape: Any) -> str:
    """A shape as a tuple, or as `x.shape` if that is what it is."""
    sizes = listed(shape)
    if not all(isinstance(size, int) for size in sizes):
        raise Unsupported("shape=Tensor")
    tensor = sizes[0].tensor if sizes and isinstance(sizes[0], Number) else None
    if tensor is not None and list(map(id, tensor.shape)) == list(map(id, sizes)):
        return f"{tensor}.shape"
    return repr(sizes)


def tensor_code(value: Any, dtype: Any) -> str:
    """A tensor of Python numbers. In a graph `Tensor` takes only constants."""
    maker = "ops.scalar_to_tensor" if isinstance(value, Number) and value.varies else "Tensor"
    return f"{maker}({value!r}, {ms_dtype(dtype)})"


def owned(name: str, cell: str) -> str:
    """Code for a cell that `__init__` makes, under about this name, where Paddle calls a function."""
    return f"OWNED({name!r}, {cell})"


def channels_first(x: Symbol, data_format: Any, write: Callable[[Symbol], str]) -> str:
    """`write` takes a tensor with its channels on axis 1. This moves them there and back, if they are last."""
    if data_format not in CHANNELS_LAST:
        return write(x)
    there, back = (0, x.ndim - 1, *range(1, x.ndim - 1)), (0, *range(2, x.ndim), 1)
    moved, shape = copy.copy(x), x.shape
    moved.code, moved.sizes = f"{x}.permute{there}", [x.sizes[axis] for axis in there]
    moved._shape = [shape[axis] for axis in there]
    return f"({write(moved)}).permute{back}"
