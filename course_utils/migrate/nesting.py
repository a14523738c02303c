"""Models whose `forward` takes a list or a dictionary of tensors, as PaddleRec's and PaddleDetection's do."""

from __future__ import annotations

import inspect
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import paddle

from course_utils.migrate.cases import argument_names, listed_examples


def _parts(name: str, value: Any) -> dict[str, Any] | None:
    """The arrays in an argument, each under a name of its own. None if it is one array, or a list of numbers."""
    if isinstance(value, Mapping):
        return {re.sub(r"\W", "_", f"{name}_{key}"): item for key, item in value.items()}
    if isinstance(value, (list, tuple)) and any(isinstance(item, (np.ndarray, paddle.Tensor)) for item in value):
        return {f"{name}_{index}": item for index, item in enumerate(value)}
    return None


def _flat(arguments: Mapping[str, Any]) -> dict[str, Any]:
    groups = [_parts(name, value) or {name: value} for name, value in arguments.items()]
    return {name: array for group in groups for name, array in group.items()}


def _around(layer: Any, example: Mapping[str, Any]) -> Any:
    """A layer that takes each array of the example by itself, and hands them to `layer` as the example has them."""
    names = list(_flat(example))
    signature = inspect.Signature(
        [inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in ("self", *names)]
    )

    def regrouped(name: str, tensors: dict[str, Any]) -> Any:
        if not (parts := _parts(name, example[name])):
            return tensors.get(name)
        items = [tensors.get(part) for part in parts]
        return dict(zip(example[name], items)) if isinstance(example[name], Mapping) else items

    def forward(self: Any, *tensors: Any) -> Any:
        return self.model(*[regrouped(name, dict(zip(names, tensors))) for name in example])

    forward.__signature__ = signature  # type: ignore[attr-defined]
    wrapper = type(f"Flat{type(layer).__name__}", (paddle.nn.Layer,), {"forward": forward})()
    wrapper.model = layer
    return wrapper


def flattened(layer: Any, examples: Any) -> tuple[Any, Any]:
    """A layer and examples in which each argument is one array, since a MindIR takes nothing else."""
    named = []
    for example in listed_examples(examples):
        if isinstance(example, (tuple, list)):
            example = dict(zip(argument_names(layer, len(example)), example))
        if not isinstance(example, Mapping):
            return layer, examples
        named.append(example)
    names = argument_names(layer, len(named[0]))
    if not set(named[0]) <= set(names) or not any(_parts(name, value) for name, value in named[0].items()):
        return layer, examples
    names = names[: max(map(names.index, named[0])) + 1]
    return _around(layer, {name: named[0].get(name) for name in names}), [_flat(example) for example in named]
