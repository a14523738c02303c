"""A model of either framework as two flat dictionaries: its layers by path, and its tensors by path."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import mindspore as ms

from course_utils.migrate.kinds import is_built_in, kind_of


def join(path: str, name: str) -> str:
    """The path of an attribute."""
    return f"{path}.{name}" if path else name


def split(path: str) -> tuple[str, str]:
    """The reverse of `join`."""
    parent, _dot, name = path.rpartition(".")
    return parent, name


def children_of(module: Any) -> dict[str, Any]:
    """By name. `add_sublayer` takes a name with dots, and MindSpore does not: they become underscores."""
    # The public methods give a shared layer only under its first name, which may differ between the two models.
    children = module._cells if isinstance(module, ms.nn.Cell) else module._sub_layers
    return {name.replace(".", "_"): child for name, child in children.items() if child is not None}


def _own_tensors(module: Any) -> dict[str, Any]:
    if isinstance(module, ms.nn.Cell):
        constants = {name: value for name, value in vars(module).items() if isinstance(value, ms.Tensor)}
        tensors = {**constants, **module._buffers, **module._params}
    else:
        tensors = {**module._parameters, **module._buffers}
    return {name: tensor for name, tensor in tensors.items() if tensor is not None}


def _walk(module: Any, path: str, ancestors: tuple[int, ...]) -> Iterator[tuple[str, Any]]:
    yield path, module
    ancestors = (*ancestors, id(module))
    for name, child in children_of(module).items():
        if id(child) not in ancestors:  # a layer may keep a reference to the model around it
            yield from _walk(child, join(path, name), ancestors)


@dataclass(frozen=True)
class Tree:
    """In order of definition. A shared layer or a tied weight is there under each of its paths."""

    modules: dict[str, Any]
    tensors: dict[str, Any]

    @classmethod
    def of(cls, model: Any, ignore: Sequence[str] = ()) -> Tree:
        """All of a Paddle layer or a MindSpore cell, but for the paths that begin with one of `ignore`."""
        prefixes = tuple(f"{prefix}." for prefix in ([ignore] if isinstance(ignore, str) else ignore))
        modules, tensors, sealed = {}, {}, set()
        for path, module in _walk(model, "", ()):
            if f"{path}.".startswith(prefixes):
                continue
            # The parts of a built-in layer, such as an LSTM's cells, differ between the frameworks and never pair up.
            is_part = bool(path) and split(path)[0] in sealed
            if is_part or (kind_of(module) and is_built_in(module)):
                sealed.add(path)
            if not is_part:
                modules[path] = module
            for name, tensor in _own_tensors(module).items():
                if not f"{join(path, name)}.".startswith(prefixes):
                    tensors[join(path, name)] = tensor
        return cls(modules, tensors)

    def owner(self, name: str) -> Any:
        """The layer that holds a tensor."""
        path = split(name)[0]
        return self.modules[path] if path in self.modules else self.owner(path)

    def paths_by_type(self) -> dict[str, list[str]]:
        """The single layers, each once, under a name for their type that is the same in both frameworks."""
        paths: dict[str, list[str]] = {}
        seen = set()
        for path, module in self.modules.items():
            if id(module) not in seen and (kind_of(module) or not children_of(module)):
                paths.setdefault(kind_of(module) or type(module).__name__.lower(), []).append(path)
            seen.add(id(module))
        return paths

    def needing_a_counterpart(self) -> list[str]:
        """The first name of each tensor that the other model must have too."""
        names: dict[int, str] = {}
        for name, tensor in self.tensors.items():
            owner = self.owner(name)
            if not isinstance(owner, ms.nn.Cell):
                needed = split(name)[1] not in owner._non_persistable_buffer_names_set
            elif isinstance(tensor, ms.Parameter):
                # A built-in layer has spare ones, such as the fixed gamma of `affine=False`, or a count of batches.
                needed = tensor.requires_grad or not kind_of(owner)
            else:
                needed = False
            if needed:
                names.setdefault(id(tensor), name)
        return list(names.values())
