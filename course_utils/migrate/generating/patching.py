"""Putting the recorder between a model and Paddle, and taking it out again."""

from __future__ import annotations

import inspect
import math
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from types import BuiltinFunctionType, FunctionType, MethodDescriptorType, ModuleType, WrapperDescriptorType
from typing import Any

import numpy as np
import paddle

from course_utils.migrate.generating.rules import RULES, Rule
from course_utils.migrate.generating.sizes import Number

FUNCTIONS = (FunctionType, BuiltinFunctionType, MethodDescriptorType, WrapperDescriptorType)
MODULES = {
    "paddle.nn.functional": paddle.nn.functional,
    "paddle": paddle,
    "paddle.tensor": paddle.tensor,
    "paddle.linalg": paddle.linalg,
    "paddle.fft": paddle.fft,
    "paddle.signal": paddle.signal,
    "paddle.vision.ops": paddle.vision.ops,
    "paddle.incubate.nn.functional": paddle.incubate.nn.functional,
}
# These give away nothing of a tensor's values or sizes, or do it by way of others that are watched.
HARMLESS = {
    "dim", "ndimension", "element_size", "is_tensor", "is_floating_point", "is_integer", "is_complex", "is_dense",
    "is_dist", "is_contiguous", "__hash__", "__repr__", "__str__", "__iter__", "__init__", "__new__",
    "__getattribute__", "__setattr__", "__delattr__", "in_dynamic_mode", "is_grad_enabled", "get_default_dtype",
}  # fmt: skip
_ONE_AT_A_TIME = threading.RLock()


def _rule_for(name: str, *owners: Any) -> Rule | None:
    """`x.add_(y)` goes by the rule of `paddle.add`."""
    names = (name, name[:-1]) if changes_in_place(name) else (name,)
    functions = [getattr(owner, name, None) for name in names for owner in owners]
    return next((RULES[function] for function in functions if callable(function) and function in RULES), None)


def changes_in_place(name: str) -> bool:
    return name.endswith("_") and not name.endswith("__") or name.endswith(("__setitem__", "set_value"))


def _watched(recorder: Any, function: Any, watch: Callable[..., Any]) -> Callable[..., Any]:
    """`function`, but the model's own calls go to `watch`. Those from inside Paddle, or from other threads, don't."""

    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return watch(function, args, kwargs) if recorder.listening else function(*args, **kwargs)

    wrapper.__wrapped__ = function  # type: ignore[attr-defined]
    return wrapper


def _square_root(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return args[0] ** 0.5 if isinstance(args[0], Number) else function(*args, **kwargs)


def _functions(recorder: Any) -> dict[int, Any]:
    """What stands in for each function, by the id of that function."""
    found: dict[Any, tuple[str, Rule | None]] = {}
    for prefix, module in MODULES.items():
        owners = (module, paddle) if module in (paddle.tensor, paddle.linalg) else (module,)
        for name, function in list(vars(module).items()):
            public = isinstance(function, FUNCTIONS) and not name.startswith("_") and name not in HARMLESS
            if public and not found.get(function, ("", None))[1]:
                found[function] = (found.get(function, (f"{prefix}.{name}",))[0], _rule_for(name, *owners))
    for function, rule in RULES.items():
        if isinstance(function, FunctionType):
            found.setdefault(function, (function.__name__, rule))
    watches = {function: partial(recorder.operation, *known) for function, known in found.items()}
    watches.update({math.sqrt: _square_root, np.sqrt: _square_root, paddle.shape: recorder.shape_tensor})
    return {id(function): _watched(recorder, function, watch) for function, watch in watches.items()}


@contextmanager
def patched(recorder: Any, model: Any) -> Iterator[None]:
    """Within the block, the recorder hears of every layer, function and tensor method that the model calls."""
    with _ONE_AT_A_TIME, ExitStack() as undo:

        def put(cls: Any, name: str, value: Any) -> None:
            undo.callback(*((setattr, cls, name, vars(cls)[name]) if name in vars(cls) else (delattr, cls, name)))
            setattr(cls, name, value)

        stand_ins = _functions(recorder)
        methods = {
            name: _watched(recorder, method, partial(recorder.operation, f"Tensor.{name}", rule))
            for name, method in vars(paddle.Tensor).items()
            if isinstance(method, FUNCTIONS) and name not in HARMLESS and (name[0] != "_" or name[1] == "_")
            for rule in [_rule_for(name, paddle.Tensor, paddle)]
        }
        for name in ("T", "mT", "data"):
            getter = vars(paddle.Tensor)[name]
            watch = partial(recorder.operation, f"Tensor.{name}", RULES[getter])
            methods[name] = property(_watched(recorder, getter.__get__, watch), getter.__set__)  # type: ignore[assignment]
        for name, watch in (("shape", recorder.shape), ("size", recorder.size)):
            put(paddle.Tensor, name, property(_watched(recorder, vars(paddle.Tensor)[name].__get__, watch)))
        flag = vars(paddle.Tensor)["stop_gradient"]
        put(paddle.Tensor, "stop_gradient", property(flag.__get__, _watched(recorder, flag.__set__, recorder.stop)))
        methods["__len__"] = _watched(recorder, paddle.Tensor.__len__, recorder.length)
        for name, method in methods.items():
            put(paddle.Tensor, name, method)

        put(paddle.nn.Layer, "__call__", _watched(recorder, paddle.nn.Layer.__call__, recorder.call))
        for cls, forward in [(cls, cls.forward) for cls in RULES if isinstance(cls, type)]:  # type: ignore[attr-defined]
            put(cls, "forward", _watched(recorder, forward, recorder.leaf))

        # A function may have been imported by name, or stored: `self.activation = F.gelu`.
        layers = model.sublayers(include_self=True)
        homes = [getattr(inspect.unwrap(type(layer).forward), "__globals__", {}) for layer in layers]
        spaces = [vars(module) for module in list(sys.modules.values()) if type(module) is ModuleType]
        stored = [item for layer in layers for item in vars(layer).values() if type(item) is dict]
        tables = [item for home in _once(homes) for item in home.values() if type(item) is dict]
        for space in _once([*spaces, *homes, *map(vars, layers), *stored, *tables]):
            if not stand_ins.keys().isdisjoint(map(id, space.values())):
                for name in [name for name, item in space.items() if id(item) in stand_ins]:
                    undo.callback(space.__setitem__, name, space[name])
                    space[name] = stand_ins[id(space[name])]
        for space in map(vars, layers):
            for name, item in space.items():
                if isinstance(item, partial) and id(item.func) in stand_ins:
                    undo.callback(space.__setitem__, name, item)
                    space[name] = partial(stand_ins[id(item.func)], *item.args, **item.keywords)
        for home in _once(homes):  # Python's own `len` would insist on a plain int
            if "len" not in home and not home.get("__name__", "").startswith("paddle."):
                undo.callback(home.pop, "len")
                home["len"] = lambda item: item.shape[0] if isinstance(item, paddle.Tensor) else len(item)
        yield


def _once(spaces: list[Any]) -> list[Any]:
    return list({id(space): space for space in spaces}.values())
