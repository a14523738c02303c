"""Stand-ins for tensors and for numbers, which remember where they came from."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import paddle

from course_utils.migrate.generating.programs import Program


def mapped(change: Callable[[Any], Any], value: Any) -> Any:
    """The same nesting of tuples, lists, dictionaries and slices, with `change` applied to what they hold."""
    if isinstance(value, slice):
        return slice(*mapped(change, (value.start, value.stop, value.step)))
    if not isinstance(value, (tuple, list, Mapping)):
        return change(value)
    old = list(value.values() if isinstance(value, Mapping) else value)
    new = [mapped(change, item) for item in old]
    if all(map(operator.is_, old, new)):
        return value
    if isinstance(value, Mapping):
        return dict(zip(value, new)) if type(value) is dict else type(value)(**dict(zip(value, new)))
    if isinstance(value, list):
        return new
    return type(value)(*new) if hasattr(value, "_fields") else tuple(new)


def leaves(value: Any) -> list[Any]:
    """What such a nesting holds, in order."""
    found: list[Any] = []
    mapped(lambda item: found.append(item) or item, value)  # type: ignore[func-returns-value]
    return found


def plain(value: Any) -> Any:
    """With the numbers of this run, for Paddle to compute with."""
    return mapped(lambda item: item.value if isinstance(item, Number) else item, value)


def fixed(value: Any) -> Any:
    """With the numbers of this run, for the generated code to rely on. It will check those that are sizes."""
    return mapped(lambda item: item.fix() if isinstance(item, Number) else item, value)


class Symbol:
    """A tensor as a rule sees it. It prints as code."""

    def __init__(self, tensor: Any, sizes: list[int], code: str, program: Program, constant: bool = False) -> None:
        self.tensor, self.sizes, self.code, self.program = tensor, sizes, code, program
        self.ndim, self.dtype = len(sizes), str(tensor.dtype).rpartition(".")[2]
        self.constant = constant  # it depends on neither inputs nor weights
        self.version = tensor.inplace_version
        self.storage = object()  # the same for tensors that may share memory
        self.stopped = False
        self.is_scores = False  # a product of heads, or a multiple of one
        self.numbers: list[Any] = []  # the sizes that it was made of, if it was
        self._shape: list[Any] | None = None

    def __repr__(self) -> str:
        return self.code

    @property
    def shape(self) -> list[Any]:
        if self.code.startswith("self"):  # a weight's shape never changes
            return list(self.sizes)
        if self._shape is None:
            self._shape = [Number.new(size, self.program, self) for size in self.sizes]
            self.program.add(f"{self}.shape", tuple(size.code for size in self._shape))
        return list(self._shape)


class Number:
    """A size of a tensor, a setting of a layer such as `self.num_heads`, or a number computed from these.

    It passes for an int or a float, but is none: Python reads a subclass of int without asking it, in `range(n)` and
    `0.5 * n`. This way every use is seen, and either becomes code or fixes the size with a guard.
    """

    __array_priority__ = 100

    def __init__(self, value: Any, code: str, program: Program, varies: bool, tensor: Symbol | None = None) -> None:
        self.value, self.code, self.program, self.varies, self.tensor = value, code, program, varies, tensor
        self.used = False

    @staticmethod
    def new(value: Any, program: Program, tensor: Symbol | None = None) -> Number:
        """A number that depends on the input."""
        number = Number(value, program.placeholder(), program, True, tensor)
        program.values[number.code] = program.objects[id(number)] = number
        return number

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self.value)

    def fix(self) -> Any:
        self.used = True
        if self.varies:
            self.program.guard(f"{self.code} == {self.value!r}")
        return self.value

    def operand(self, other: Any) -> tuple[Any, str]:
        """The value and the code of a number that meets this one."""
        self.used = True
        if isinstance(other, Number) and other.program is self.program:
            other.used = True
            return other.value, other.code
        value = other.item() if isinstance(other, np.generic) else fixed(other)
        return value, f"({value!r})"

    def derive(self, value: Any, code: str, other: Any = None) -> Number:
        self.used = True
        if not (self.varies or isinstance(other, Number) and other.varies and other.program is self.program):
            return Number(value, f"({code})", self.program, False)
        number = Number.new(value, self.program)
        self.program.add(code, number.code)
        return number

    def __repr__(self) -> str:
        self.used |= self.program.writing
        return self.code if self.program.writing else repr(self.value)

    def __format__(self, spec: str) -> str:
        return repr(self) if self.program.writing else format(self.fix(), spec)

    def __str__(self) -> str:
        return format(self)

    def __bool__(self) -> bool:
        return self != 0

    def __neg__(self) -> Number:
        return self.derive(-self.value, f"-{self.code}")

    def __array__(self, *args: Any) -> np.ndarray:
        return np.array(self.fix(), *args)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or self.program.writing:
            raise AttributeError(name)
        if name == "item":  # what `paddle.shape(x)[0]` gives is a tensor in Paddle
            return lambda: self
        return getattr(self.fix() if hasattr(self.value, name) else paddle.to_tensor(self), name)


class Shape(list):
    """Stands for the tensor that `paddle.shape` returns."""

    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(index)
        return Shape(item) if isinstance(index, slice) else item

    def __mul__(self, factor: Any) -> Shape:
        return Shape(size * factor for size in self)

    __rmul__ = __mul__

    def __floordiv__(self, divisor: Any) -> Shape:
        return Shape(size // divisor for size in self)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(paddle.to_tensor(list(self)), name)


def _arithmetic(name: str, sign: str, reflected: bool) -> Callable[..., Any]:
    def method(self: Number, other: Any) -> Any:
        if isinstance(other, paddle.Tensor):
            return NotImplemented
        if not isinstance(other, (int, float, np.number)):  # as in [0] * n
            return getattr(operator, name)(*((other, self.fix()) if reflected else (self.fix(), other)))
        if isinstance(other, Number) and other.varies and not self.varies:  # a size outranks a setting
            return _arithmetic(name, sign, not reflected)(other, self)
        value, code = self.operand(other)
        if code == {"add": "(0)", "mul": "(1)"}.get(name):
            return self
        (left, left_code), (right, right_code) = [(self.value, self.code), (value, code)][:: -1 if reflected else 1]
        return self.derive(getattr(operator, name)(left, right), f"{left_code} {sign} {right_code}", other)

    return method


def _comparison(name: str, sign: str, opposite: str) -> Callable[..., Any]:
    def method(self: Number, other: Any) -> Any:
        if not isinstance(other, (int, float, np.number)):
            return NotImplemented
        if isinstance(other, Number) and other.varies and not self.varies:
            self.used = True
            return NotImplemented  # Python then asks the other one
        value, code = self.operand(other)
        holds = getattr(operator, name)(self.value, value)
        evident = code == self.code or self.tensor is not None and value <= 0 < self.value  # no tensor is empty
        if self.varies and not (evident and (code == self.code or not isinstance(other, Number))):
            self.program.guard(f"{self.code} {sign if holds else opposite} {code}")
        return holds

    return method


def _fixing(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, *args: function(self.fix(), *fixed(args))


SIGNS = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**"}
for _name, _sign in SIGNS.items():
    setattr(Number, f"__{_name}__", _arithmetic(_name, _sign, False))
    setattr(Number, f"__r{_name}__", _arithmetic(_name, _sign, True))
for _name, _sign, _opposite in (
    ("eq", "==", "!="), ("ne", "!=", "=="), ("lt", "<", ">="), ("le", "<=", ">"), ("gt", ">", "<="), ("ge", ">=", "<"),
):  # fmt: skip
    setattr(Number, f"__{_name}__", _comparison(_name, _sign, _opposite))
for _function in (int, float, hash, abs, round, divmod, math.floor, math.ceil, math.trunc):
    setattr(Number, f"__{_function.__name__}__", _fixing(_function))
for _name in ("index", "lshift", "rshift", "and_", "or_", "xor"):
    setattr(Number, f"__{_name.rstrip('_')}__", _fixing(getattr(operator, _name)))
