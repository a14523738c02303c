"""Finding each Paddle layer's counterpart in a MindSpore cell, and copying the weights by layer type."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import mindspore as ms
import numpy as np
import paddle

from course_utils.errors import CourseError
from course_utils.messages import N_, _
from course_utils.migrate.kinds import RENAMED, kind_of, to_mindspore_layout


@dataclass(frozen=True, eq=False)
class Weight:
    """A Paddle parameter and the MindSpore parameter that should hold its values."""

    name: str
    source: Any
    target: Any
    kind: str | None = None  # of its layer; None for a bare parameter
    padding_row: int | None = None

    def laid_out(self, array: np.ndarray) -> np.ndarray:
        """An array of the source's shape, in the target's layout."""
        return to_mindspore_layout(self.kind, array, self.target.shape)

    def value(self) -> np.ndarray:
        """What the target should hold."""
        array = np.array(self.source.astype("float32") if self.source.dtype == paddle.bfloat16 else self.source)
        if self.padding_row is not None:
            array[self.padding_row] = 0  # Paddle looks up zeros whatever the row holds; MindSpore looks up the row
        return self.laid_out(array)


@dataclass(eq=False)
class Pair:
    """A layer and its cell. `path` is Paddle's; it is empty for the whole model."""

    path: str
    layer: Any
    cell: Any
    weights: list[Weight] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # weights that can't be copied

    @property
    def is_leaf(self) -> bool:
        """Whether it is one operation on one input, as opposed to a block of the user's code."""
        built_in = type(self.layer).__module__.startswith("paddle.")
        bare = built_in and not (self.layer.sublayers() or self.layer.parameters() or self.cell.cells())
        return bool(kind_of(self.layer) or bare)


def _walk(module: Any, path: str, seen: set[int]) -> Iterator[tuple[str, Any]]:
    """Every layer once, in order of definition. The insides of a known type, such as an LSTM's, are its own affair."""
    if id(module) not in seen:
        seen.add(id(module))
        yield path, module
        children = module.name_cells().items() if isinstance(module, ms.nn.Cell) else module.named_children()
        for name, child in () if kind_of(module) else children:
            yield from _walk(child, _join(path, name), seen)


def _join(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def _under(path: str, prefix: str) -> bool:
    return not prefix or f"{path}.".startswith(f"{prefix}.")


def _renamed(path: str, rename: Mapping[str, str]) -> str:
    prefixes = {old.strip("."): new.strip(".") for old, new in rename.items()}
    old = max((prefix for prefix in prefixes if _under(path, prefix)), key=len, default=None)
    return path if old is None or not path else f"{prefixes[old]}.{path[len(old) :].lstrip('.')}".strip(".")


def _label(module: Any) -> str:
    return kind_of(module) or type(module).__name__.lower()


def _in_order(theirs: dict[str, Any], ours: dict[str, Any]) -> dict[str, str]:
    """Paddle's paths to MindSpore's, for each type of single layer that both models have equally often."""
    paths = {"": ""}
    for label in {_label(layer) for layer in theirs.values() if kind_of(layer) or not layer.sublayers()}:
        sides = [[path for path, module in side.items() if _label(module) == label] for side in (theirs, ours)]
        if len(sides[0]) == len(sides[1]):
            paths.update(zip(*sides))
    return paths


def _pair_weights(pairs: dict[str, Pair], sources: dict[str, Any], targets: dict[str, Any], rename: Any) -> None:
    """Give each pair its weights, and take these out of `sources` and `targets`."""
    cell_paths = {id(cell): path for path, cell in pairs[""].cell.cells_and_names()}
    for name, source in list(sources.items()):
        path, _sep, own = name.rpartition(".")
        pair = pairs.get(path, pairs[""])
        kind = kind_of(pair.layer) if pair.path == path else None
        wanted = _renamed(name, rename)
        if pair.path == path and name not in rename:
            wanted = _join(cell_paths[id(pair.cell)], RENAMED.get(kind or "", {}).get(own, own))
        if wanted not in targets:
            continue
        padding_row = pair.layer._padding_idx if kind == "Embedding" else None
        weight = Weight(name, sources.pop(name), targets.pop(wanted), kind, padding_row)
        shape = weight.laid_out(np.broadcast_to(0, source.shape)).shape
        if shape == tuple(weight.target.shape):
            pair.weights.append(weight)
        else:
            message = N_("{name} needs the shape {needed} in MindSpore, which has {actual}.")
            pair.problems.append(_(message, name=name, needed=shape, actual=weight.target.shape))


def pair_layers(
    model: Any,
    cell: Any,
    rename: Mapping[str, str] | None = None,
    in_order: bool = False,
    ignore: Sequence[str] = (),
) -> list[Pair]:
    """The layers that correspond, the whole model first. What is left over on either side is in `Pair.problems`.

    Layers pair up by path, after `rename` has replaced the beginnings of Paddle's paths; or, `in_order`, the n-th of
    each type with the n-th. `ignore` lists paths, on either side, that have no counterpart on purpose.
    """
    if not (isinstance(model, paddle.nn.Layer) and isinstance(cell, ms.nn.Cell)):
        raise CourseError("Pass the paddle.nn.Layer first, and the mindspore.nn.Cell second.")
    skipped = [ignore] if isinstance(ignore, str) else ignore

    def kept(items: Any) -> dict[str, Any]:
        return {path: item for path, item in items if not any(_under(path, prefix) for prefix in skipped)}

    rename = rename or {}
    theirs, ours = kept(_walk(model, "", set())), kept(_walk(cell, "", set()))
    paths = _in_order(theirs, ours) if in_order else {path: _renamed(path, rename) for path in theirs}
    pairs = {
        path: Pair(path, layer, ours[paths[path]])
        for path, layer in theirs.items()
        if paths.get(path) in ours and (not path or paths[path] and kind_of(layer) == kind_of(ours[paths[path]]))
    }
    if kind_of(model) != kind_of(cell):
        raise CourseError(
            "A {layer} can't be paired with a {cell}.", layer=type(model).__name__, cell=type(cell).__name__
        )
    first_names: dict[int, tuple[str, Any]] = {}  # a tied weight, or an LSTM's, goes by several names
    for name, tensor in model.state_dict().items():
        first_names.setdefault(id(tensor), (name, tensor))
    sources, targets = kept(first_names.values()), kept(cell.parameters_and_names())
    # Equal names in layers of different types must not pair up as if they were bare parameters.
    alone = [
        {name: side.pop(name) for name in list(side) if _in_unpaired_layer(name, modules, paired)}
        for side, modules, paired in (
            (sources, theirs, {id(pair.layer) for pair in pairs.values()}),
            (targets, ours, {id(pair.cell) for pair in pairs.values()}),
        )
    ]
    _pair_weights(pairs, sources, targets, rename)
    owners = {id(module): pair for pair in pairs.values() for module in (pair.layer, pair.cell)}
    for side, names, modules in (("Paddle", alone[0] | sources, theirs), ("MindSpore", alone[1] | targets, ours)):
        for name in names:
            module = modules.get(name.rpartition(".")[0])
            no_bias = side == "Paddle" and id(module) in owners and kind_of(module) and "bias" in name.split(".")[-1]
            advice = _(" The cell's bias is missing: set has_bias=True.") if no_bias else ""
            of_type = f" ({type(module).__name__})" if kind_of(module) else ""
            problem = _("Only {side} has {weight}.", side=side, weight=name + of_type)
            owners.get(id(module), pairs[""]).problems.append(problem + advice)
    return list(pairs.values())


def _in_unpaired_layer(name: str, modules: dict[str, Any], paired: set[int]) -> bool:
    module = modules.get(name.rpartition(".")[0])
    return bool(kind_of(module)) and id(module) not in paired


def copy_weights(model: Any, cell: Any, *, strict: bool = True, **pairing: Any) -> list[str]:
    """Copy every weight of a Paddle model into a cell, and return their Paddle names. See `pair_layers` for `pairing`.

    A weight without a counterpart, on either side, is an error, and then nothing is copied.
    With `strict=False` the others are copied, and `compare` reports the rest.
    """
    pairs = pair_layers(model, cell, **pairing)
    if strict and (problems := [problem for pair in pairs for problem in pair.problems]):
        advice = _("If the models only name their layers differently, pass rename={...} or in_order=True.")
        raise CourseError("\n  ".join([_("These weights can't be copied:"), *problems]) + f"\n{advice}")
    weights = [weight for pair in pairs for weight in pair.weights]
    for weight in weights:
        weight.target.set_data(ms.Tensor(np.ascontiguousarray(weight.value()), weight.target.dtype))
    return [weight.name for weight in weights]
