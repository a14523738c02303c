"""Calling a model of either framework on NumPy inputs, and recording what each of Paddle's layers gets and gives."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, is_dataclass
from typing import Any

import mindspore as ms
import numpy as np
import paddle

TENSORS = (paddle.Tensor, ms.Tensor)


def named_tensors(value: Any, place: tuple[Any, ...] = ()) -> dict[tuple[Any, ...], Any]:
    """The tensors in nested tuples, lists, dictionaries and dataclasses, by the indices and keys that lead to them."""
    if isinstance(value, TENSORS):
        return {place: value}
    items: Any = ()
    if isinstance(value, Mapping):  # PaddleNLP's ModelOutput is one too
        items = value.items()
    elif isinstance(value, (tuple, list)):
        items = enumerate(value)
    elif is_dataclass(value):
        items = vars(value).items()
    return {name: tensor for key, item in items for name, tensor in named_tensors(item, (*place, key)).items()}


def tensors_in(value: Any) -> list[Any]:
    """Those tensors in order. Anything else, such as None, is left out."""
    return list(named_tensors(value).values())


def map_leaves(change: Callable[[Any], Any], value: Any) -> Any:
    """The same tuples, lists and dictionaries, with `change` applied to everything else in them."""
    if isinstance(value, Mapping):
        items = {key: map_leaves(change, item) for key, item in value.items()}
        return type(value)(**items) if is_dataclass(value) else items
    if isinstance(value, (tuple, list)):
        parts = [map_leaves(change, item) for item in value]
        return type(value)(*parts) if hasattr(value, "_fields") else type(value)(parts)
    return change(value)


def to_numpy(value: Any) -> np.ndarray:
    """A copy of a tensor of either framework, or of anything that NumPy takes."""
    if isinstance(value, paddle.Tensor):
        return value.numpy()
    return np.array(value.asnumpy() if isinstance(value, ms.Tensor) else value)


def _is_numbers(value: Any) -> bool:
    """Whether it is a list of numbers, or of such lists, as a tokenizer gives."""
    if not isinstance(value, list) or not value:
        return False
    return all(isinstance(item, (int, float, np.number)) or _is_numbers(item) for item in value)


def _as_array(value: Any) -> Any:
    if isinstance(value, (np.ndarray, *TENSORS)) or _is_numbers(value):
        array = to_numpy(value)
        return array.astype(np.float32) if array.dtype == np.float64 else array  # NumPy's default, not the models'
    if isinstance(value, Mapping):
        return {key: _as_array(item) for key, item in value.items()}
    if isinstance(value, (tuple, list)):
        return type(value)(_as_array(item) for item in value)
    return value


@dataclass(frozen=True)
class Inputs:
    """The arguments of a call. Arrays in them become tensors; None, numbers and text are passed as they are."""

    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    @classmethod
    def of(cls, values: Any) -> Inputs:
        """From one array, a tuple of arguments, or a dictionary of keyword arguments."""
        values = _as_array(values)
        if isinstance(values, dict):
            return cls((), values)
        return cls(tuple(values) if isinstance(values, (tuple, list)) else (values,), {})

    def converted(self, convert: Callable[[np.ndarray], Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """`args` and `kwargs`, with `convert` applied to each array."""
        return map_leaves(lambda x: convert(x) if isinstance(x, np.ndarray) else x, (self.args, self.kwargs))

    def run(self, model: Any) -> Any:
        """Call a Paddle layer or a MindSpore cell. The tensors are new each time, as a model may write into them."""
        convert = ms.Tensor if isinstance(model, ms.nn.Cell) else paddle.to_tensor
        args, kwargs = self.converted(lambda array: convert(array.copy()))
        return model(*args, **kwargs)


@contextmanager
def hooked(modules: Sequence[Any], before: Any = None, after: Any = None) -> Iterator[None]:
    """While the block runs, call `before(module, args, kwargs)` and `after(module, args, output)` around each module.

    Where they return something, it replaces `(args, kwargs)` or `output`.
    """
    with ExitStack() as hooks:
        for module in modules:
            if before:
                hooks.callback(module.register_forward_pre_hook(before, with_kwargs=True).remove)
            if after and isinstance(module, ms.nn.Cell):
                hooks.callback(module.register_forward_hook(after).remove)
            elif after:
                hooks.callback(module.register_forward_post_hook(after).remove)
        yield


@dataclass(eq=False)
class Call:
    """One call of a Paddle layer. `caller` is the call inside which it happened."""

    layer: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    caller: Call | None
    input: np.ndarray | None  # its first tensor
    outputs: list[np.ndarray] = field(default_factory=list)
    places: list[tuple[Any, ...]] = field(default_factory=list)  # of the outputs, as `named_tensors` gives them

    def counterparts(self, output: Any) -> list[Any]:
        """The tensors in a cell's `output`, in the order of `outputs`. Dictionaries with the same keys go by key."""
        tensors = named_tensors(output)
        places = self.places if set(self.places) == set(tensors) else tensors
        return [tensors[place] for place in places]


Calls = dict[int, list[Call]]  # by `id(layer)`


@contextmanager
def recording(model: Any) -> Iterator[Calls]:
    """Collect the calls of a Paddle layer, and of every layer in it, while the block runs."""
    layers = model.sublayers(include_self=True)
    calls: Calls = {id(layer): [] for layer in layers}
    stack: list[Call] = []

    def before(layer: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        first = next(map(to_numpy, tensors_in((args, kwargs))), None)
        stack.append(Call(layer, args, kwargs, stack[-1] if stack else None, first))
        calls[id(layer)].append(stack[-1])

    def after(layer: Any, args: Any, output: Any) -> None:
        call, tensors = stack.pop(), named_tensors(output)
        call.outputs, call.places = [to_numpy(tensor) for tensor in tensors.values()], list(tensors)

    with hooked(layers, before, after):
        yield calls


def record(model: Any, *args: Any, **kwargs: Any) -> Calls:
    """Run a Paddle layer on these tensors, and return what `recording` collects."""
    with recording(model) as calls, paddle.no_grad():
        model(*args, **kwargs)
    return calls
