"""Putting the recorder between a model and Paddle, and taking it out again."""

from __future__ import annotations

import inspect
import math
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from types import BuiltinFunctionType, FunctionType, MethodDescriptorType, ModuleType, WrapperDescriptorType
from typing import Any

import numpy as np
import paddle

from course_utils.migrate.generating.rules import RULES, Rule

FUNCTIONS = (FunctionType, BuiltinFunctionType, MethodDescriptorType, WrapperDescriptorType)
MODULES = {
    "paddle.nn.functional": paddle.nn.functional,
    "paddle": paddle,
    "paddle.tensor": sys.modules["paddle.tensor"],  # the attribute of that name only stands for it
    "paddle.linalg": paddle.linalg,
    "paddle.fft": paddle.fft,
    "paddle.geometric": paddle.geometric,
    "paddle.metric": paddle.metric,
    "paddle.signal": paddle.signal,
    "paddle.sparse": paddle.sparse,
    "paddle.text": paddle.text,
    "paddle.vision.ops": paddle.vision.ops,
    "paddle.incubate.nn.functional": paddle.incubate.nn.functional,
}
PREFIXES = {paddle.Tensor: "Tensor", paddle: "paddle", paddle.nn.functional: "F"}
# These give away nothing of a tensor's values or sizes, or do it by way of others that are watched.
HARMLESS = {
    "dim", "ndimension", "element_size", "is_tensor", "is_floating_point", "is_integer", "is_complex", "is_dense",
    "is_dist", "is_contiguous", "__hash__", "__repr__", "__str__", "__iter__", "__init__", "__new__",
    "__getattribute__", "__setattr__", "__delattr__", "in_dynamic_mode", "is_grad_enabled", "get_default_dtype",
}  # fmt: skip
LIBRARIES = str(Path(paddle.__file__).parents[1])
_ONE_AT_A_TIME = threading.RLock()
_recorders: list[Any] = []  # the one that is at work
_unconcerned: set[str] = set()  # installed modules that hold none of Paddle's functions


def _rule_for(name: str, *owners: Any) -> Rule | None:
    """`x.add_(y)` goes by the rule of `paddle.add`."""
    names = (name, name[:-1]) if changes_in_place(name) else (name,)
    slots = [(PREFIXES.get(owner), name, getattr(owner, name, None)) for name in names for owner in owners]
    keys = [key for prefix, name, function in slots if callable(function) for key in (function, f"{prefix}.{name}")]
    return next((RULES[key] for key in keys if key in RULES), None)


def changes_in_place(name: str) -> bool:
    return name.endswith("_") and not name.endswith("__") or name.endswith(("__setitem__", "set_value"))


def _watched(function: Any, event: str, *known: Any) -> Callable[..., Any]:
    """`function`, but the model's calls go to that method of the recorder. Paddle's own, or another thread's, don't."""

    def wrapper(*args: Any, **kwargs: Any) -> Any:
        if _recorders and _recorders[-1].listening:
            return getattr(_recorders[-1], event)(*known, function, args, kwargs)
        return function(*args, **kwargs)

    wrapper.__wrapped__ = function  # type: ignore[attr-defined]
    return wrapper


def _functions() -> dict[int, Any]:
    """What stands in for each function, by the id of that function."""
    found: dict[Any, tuple[str, Rule | None]] = {}
    for prefix, module in MODULES.items():
        owners = (module, paddle) if prefix in ("paddle.tensor", "paddle.linalg") else (module,)
        for name, function in list(vars(module).items()):
            public = isinstance(function, FUNCTIONS) and not name.startswith("_") and name not in HARMLESS
            if public and not found.get(function, ("", None))[1]:
                found[function] = (found.get(function, (f"{prefix}.{name}",))[0], _rule_for(name, *owners))
    for function, rule in RULES.items():
        if isinstance(function, FunctionType):
            found.setdefault(function, (function.__name__, rule))
    events: dict[Any, Any] = {function: ("operation", *known) for function, known in found.items()}
    events.update({math.sqrt: ("square_root",), np.sqrt: ("square_root",), paddle.shape: ("shape_tensor",)})
    return {id(function): _watched(function, *event) for function, event in events.items()}


def _methods() -> dict[tuple[type, str], Any]:
    """What stands in for each attribute of `Tensor` and of the classes of layers."""
    own = vars(paddle.Tensor)
    found: dict[str, Any] = {
        name: _watched(method, "operation", f"Tensor.{name}", _rule_for(name, paddle.Tensor, paddle))
        for name, method in own.items()
        if isinstance(method, FUNCTIONS) and name not in HARMLESS and (name[0] != "_" or name[1] == "_")
    }
    for name in ("T", "mT", "data"):
        getter = _watched(own[name].__get__, "operation", f"Tensor.{name}", RULES[f"Tensor.{name}"])
        found[name] = property(getter, own[name].__set__)
    found.update({name: property(_watched(own[name].__get__, name)) for name in ("shape", "size")})
    found["stop_gradient"] = property(own["stop_gradient"].__get__, _watched(own["stop_gradient"].__set__, "stop"))
    found["__len__"] = _watched(own["__len__"], "length")
    leaves = [cls for cls in RULES if isinstance(cls, type) and issubclass(cls, paddle.nn.Layer)]
    apply = vars(paddle.base.core.eager.PyLayer)["apply"]
    return {
        (paddle.autograd.PyLayer, "apply"): classmethod(_watched(apply, "own_gradient")),
        **{(paddle.Tensor, name): method for name, method in found.items()},
        **{(cls, "forward"): _watched(cls.forward, "leaf") for cls in leaves},  # type: ignore[attr-defined]
        (paddle.nn.Layer, "__call__"): _watched(paddle.nn.Layer.__call__, "call"),
    }


@lru_cache(maxsize=1)
def _stand_ins(rules: tuple[int, ...]) -> tuple[dict[int, Any], dict[tuple[type, str], Any]]:
    """Made again only when the rules have changed, or PaddleNLP has changed Paddle."""
    _unconcerned.clear()
    return _functions(), _methods()


def _length(item: Any) -> Any:
    return item.shape[0] if isinstance(item, paddle.Tensor) else len(item)


def _replacements(model: Any, functions: dict[int, Any]) -> Iterator[tuple[dict[Any, Any], Any, Any]]:
    """Each (dictionary, key, stand-in). A function may be imported by name, or stored: `self.activation = F.gelu`."""
    layers = model.sublayers(include_self=True)
    forwards = {inspect.unwrap(type(layer).forward) for layer in layers}
    homes = [forward.__globals__ for forward in forwards if isinstance(forward, FunctionType)]
    spaces: list[Any] = [*homes, *map(vars, layers)]
    spaces += [item for space in spaces for item in space.values() if type(item) is dict]
    for name, module in list(sys.modules.items()):
        if type(module) is ModuleType and name not in _unconcerned:
            if not functions.keys().isdisjoint(map(id, vars(module).values())):
                spaces.append(vars(module))
            elif (vars(module).get("__file__") or "").startswith(LIBRARIES):
                _unconcerned.add(name)
    for space in {id(space): space for space in spaces}.values():
        for key, item in space.items():
            if id(item) in functions:
                yield space, key, functions[id(item)]
            elif type(item) is partial and id(item.func) in functions:
                yield space, key, partial(functions[id(item.func)], *item.args, **item.keywords)
    for home in homes:  # Python's own `len` would insist on a plain int
        if "len" not in home and not home.get("__name__", "").startswith("paddle."):
            yield home, "len", _length


@contextmanager
def patched(recorder: Any, model: Any) -> Iterator[None]:
    """Within the block, the recorder hears of every layer, function and tensor method that the model calls."""
    with _ONE_AT_A_TIME:
        functions, methods = _stand_ins((*map(id, RULES.values()), "paddlenlp" in sys.modules))
        entries = [(space, key, new, space.get(key)) for space, key, new in _replacements(model, functions)]
        attributes = [(cls, name, new, vars(cls).get(name)) for (cls, name), new in methods.items()]
        _recorders.append(recorder)
        try:
            for space, key, new, _old in entries:
                space[key] = new
            for cls, name, new, _old in attributes:
                setattr(cls, name, new)
            yield
        finally:
            _recorders.pop()
            for space, key, _new, old in entries:
                space.pop(key, None) if old is None else space.update({key: old})
            for cls, name, _new, old in attributes:
                delattr(cls, name) if old is None else setattr(cls, name, old)
