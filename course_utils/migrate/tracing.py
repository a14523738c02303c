"""Running the models for a comparison: recording Paddle's calls, and leaving both models as they were."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

import mindspore as ms
import numpy as np
import paddle

from course_utils.migrate.kinds import kind_of

TENSORS = (paddle.Tensor, ms.Tensor)


def tensors_in(value: Any) -> list[Any]:
    """The tensors in nested tuples, lists and dictionaries, in order."""
    if isinstance(value, (tuple, list, Mapping)):
        items = value.values() if isinstance(value, Mapping) else value
        return [tensor for item in items for tensor in tensors_in(item)]
    return [value] if isinstance(value, TENSORS) else []


def map_tensors(change: Callable[[Any], Any], value: Any) -> Any:
    """The same nesting, with `change` applied to each tensor in the order of `tensors_in`."""
    if isinstance(value, Mapping):
        return type(value)(**{key: map_tensors(change, item) for key, item in value.items()})
    if isinstance(value, (tuple, list)):
        items = [map_tensors(change, item) for item in value]
        return type(value)(*items) if hasattr(value, "_fields") else type(value)(items)
    return change(value) if isinstance(value, TENSORS) else value


def to_numpy(value: Any) -> np.ndarray:
    """A copy of a tensor of either framework, or of anything that NumPy takes."""
    return np.array(value.asnumpy() if isinstance(value, ms.Tensor) else value)


def as_arrays(values: Any) -> list[np.ndarray]:
    """One array, or a tuple of them, as a list. NumPy's default float64 becomes the models' float32."""
    arrays = map(to_numpy, values if isinstance(values, (tuple, list)) else [values])
    return [array.astype(np.float32) if array.dtype == np.float64 else array for array in arrays]


@dataclass(eq=False)
class Call:
    """One call of a Paddle layer. `caller` is the call inside which it happened."""

    layer: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    caller: Call | None
    input: np.ndarray | None  # its first tensor
    outputs: list[np.ndarray] = field(default_factory=list)


def record(model: Any, *args: Any, **kwargs: Any) -> dict[int, list[Call]]:
    """Run a Paddle layer, and return the calls of it and of every layer in it, by `id(layer)`."""
    calls: dict[int, list[Call]] = {id(layer): [] for layer in model.sublayers(include_self=True)}
    stack: list[Call] = []

    def before(layer: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        first = next(map(to_numpy, tensors_in((args, kwargs))), None)
        stack.append(Call(layer, args, kwargs, stack[-1] if stack else None, first))
        calls[id(layer)].append(stack[-1])

    def after(layer: Any, args: Any, output: Any) -> None:
        stack.pop().outputs = [to_numpy(tensor) for tensor in tensors_in(output)]

    with ExitStack() as hooks, paddle.no_grad():
        for layer in model.sublayers(include_self=True):
            hooks.callback(layer.register_forward_pre_hook(before, with_kwargs=True).remove)
            hooks.callback(layer.register_forward_post_hook(after).remove)
        model(*args, **kwargs)
    return calls


@contextmanager
def restoring(sources: Sequence[Any], targets: Sequence[Any]) -> Iterator[None]:
    """Put these Paddle and MindSpore parameters back when the block ends."""
    saved = [[(parameter, to_numpy(parameter)) for parameter in side] for side in (sources, targets)]
    try:
        yield
    finally:
        for parameter, array in saved[0]:
            parameter.set_value(array)
        for parameter, array in saved[1]:
            parameter.set_data(ms.Tensor(array))


@contextmanager
def training_without_dropout(model: Any, cell: Any) -> Iterator[None]:
    """BatchNorm as in training, but no dropout: two frameworks never draw the same random mask."""
    with ExitStack() as undo:

        def change(module: Any, name: str, value: Any) -> None:
            undo.callback(setattr, module, name, getattr(module, name))
            setattr(module, name, value)

        for module in (*model.sublayers(include_self=True), *(part for _, part in cell.cells_and_names())):
            # Paddle's recurrent layers keep what their gradients need only in train mode.
            change(module, "training", kind_of(module) in ("BatchNorm", "LSTM", "GRU"))
            if isinstance(module, (paddle.nn.LSTM, paddle.nn.GRU)):
                change(module, "dropout", 0.0)
        yield
