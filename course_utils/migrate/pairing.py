"""Finding each Paddle layer's counterpart in a MindSpore cell, and copying the weights.

A path is a chain of attribute names, such as `encoder.layers.0.norm1.weight`. The whole model has the empty path.
"""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import mindspore as ms
import numpy as np
import paddle

from course_utils.errors import CourseError
from course_utils.messages import N_, _
from course_utils.migrate.kinds import OTHER_NAMES, is_built_in, kind_of
from course_utils.migrate.trees import Tree, join, split

PROJECTIONS = ("q_proj", "k_proj", "v_proj")  # in the order in which MindSpore's attention stacks them


@dataclass(frozen=True, eq=False)
class Weight:
    """A Paddle parameter or buffer, and the MindSpore one that should hold its values."""

    name: str
    source: Any
    target: Any
    transposed: bool = False
    reshaped: bool = False
    rows: Any = ...  # which part of the target: all of it, except in attention's stacked projections
    padding_row: int | None = None  # where the cell would look it up
    unread_row: int | None = None  # the same row, whatever the cell

    def laid_out(self, array: np.ndarray) -> np.ndarray:
        """An array of the source's shape, such as its gradient, in the target's layout."""
        if self.transposed:
            return array.T
        return array.reshape(self.target.shape) if self.reshaped else array

    def value(self) -> np.ndarray:
        """What the target should hold."""
        array = (self.source.astype("float32") if self.source.dtype == paddle.bfloat16 else self.source).numpy()
        if self.padding_row is not None:
            array[self.padding_row] = 0  # Paddle looks up zeros whatever the row holds; MindSpore looks up the row
        return self.laid_out(array)

    def held(self) -> np.ndarray:
        """What the target does hold. It is a view, not a copy."""
        return self.target.asnumpy()[self.rows]


@dataclass(eq=False)
class Pair:
    """A layer and its cell, under Paddle's path."""

    path: str
    layer: Any
    cell: Any
    weights: list[Weight] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # weights that can't be copied

    @property
    def is_leaf(self) -> bool:
        """Whether it is one of Paddle's operations, as opposed to a block that calls other layers."""
        has_parts = self.layer.sublayers() or self.cell.cells()
        return is_built_in(self.layer) and bool(kind_of(self.layer) or not has_parts)


def _translate(path: str, rename: Mapping[str, str], existing: Container[str]) -> str:
    """Where to look in the cell for a Paddle path: inside the counterpart of its parent, unless `rename` says."""
    if path in rename or not path:
        return rename.get(path, "")
    parent, name = split(path)
    parent = _translate(parent, rename, existing)
    spellings = [join(parent, spelling) for spelling in (name, *OTHER_NAMES.get(name, ()))]
    return next((spelling for spelling in spellings if spelling in existing), spellings[0])


def _in_order(theirs: Tree, ours: Tree) -> dict[str, str]:
    """Paddle's paths to MindSpore's, for each type of single layer that both models have equally often."""
    layers, cells = theirs.paths_by_type(), ours.paths_by_type()
    paths: dict[str, str] = {}
    for label, layer_paths in layers.items():
        if len(layer_paths) == len(cells.get(label, ())):
            paths.update(zip(layer_paths, cells[label]))
    return paths


def _can_pair(layer: Any, cell: Any) -> bool:
    """A Linear is no Embedding, whatever their names. A class that the user wrote may stand for anything."""
    return kind_of(layer) == kind_of(cell) or None in (kind_of(layer), kind_of(cell))


def _pair_modules(theirs: Tree, ours: Tree, paths: Mapping[str, str]) -> list[Pair]:
    """The whole models, and then each layer with the cell that `paths` gives it. A shared one is paired once."""
    pairs = [Pair("", theirs.modules[""], ours.modules[""])]
    taken = {id(pairs[0].layer), id(pairs[0].cell)}
    for path, cell_path in paths.items():
        layer, cell = theirs.modules[path], ours.modules.get(cell_path)
        if cell is not None and _can_pair(layer, cell) and taken.isdisjoint({id(layer), id(cell)}):
            pairs.append(Pair(path, layer, cell))
            taken.update({id(layer), id(cell)})
    return pairs


def _projection(name: str, source: Any, wanted: str, ours: Tree) -> Weight | None:
    """Paddle's attention has a Linear for each of query, key and value. MindSpore's own has bare parameters."""
    linear, part = split(wanted)
    path, projection = split(linear)
    attention = ours.modules.get(path)
    if not isinstance(attention, ms.nn.MultiheadAttention) or projection not in PROJECTIONS:
        return None
    stacked = getattr(attention, f"in_proj_{part}", None)
    if stacked is not None:
        start = PROJECTIONS.index(projection) * attention.embed_dim
        return Weight(name, source, stacked, transposed=True, rows=slice(start, start + attention.embed_dim))
    separate = getattr(attention, f"{projection}_{part}", None)  # where keys and values have sizes of their own
    return None if separate is None else Weight(name, source, separate, transposed=True)


def _find_weight(name: str, wanted: str, theirs: Tree, ours: Tree) -> Weight | None:
    """Paddle's tensor `name` with the cell's tensor `wanted`, if there is one. Their layers decide the layout."""
    source = theirs.tensors[name]
    if wanted not in ours.tensors:
        return _projection(name, source, wanted, ours)
    target, layer, cell = ours.tensors[wanted], theirs.owner(name), ours.owner(wanted)
    if not _can_pair(layer, cell):
        return None
    kind, is_weight = kind_of(layer), split(name)[1] == "weight"
    if kind != kind_of(cell):  # one of them is the user's own class, which keeps a weight as the other side does
        return Weight(name, source, target)
    if kind == "Linear" and is_weight:
        return Weight(name, source, target, transposed=True)  # (in, out) to (out, in)
    if kind == "Embedding" and is_weight:
        row = layer._padding_idx
        return Weight(name, source, target, padding_row=row if is_built_in(cell) else None, unread_row=row)
    # Paddle flattens LayerNorm's axes, and MindSpore runs a 1D convolution as a 2D one of height 1.
    reshaped = kind is not None and source.ndim != target.ndim and int(source.size) == target.size
    return Weight(name, source, target, reshaped=reshaped)


def _problem(weight: Weight, earlier: Sequence[Weight]) -> str | None:
    """Why a weight can't be copied, given the `earlier` ones with the same source or target."""
    for other in earlier:
        if other.source is weight.source or other.rows == weight.rows:
            side = "Paddle" if other.source is weight.source else "MindSpore"
            return _("{name} and {other} are one weight in {side} only.", name=weight.name, other=other.name, side=side)
    needed = weight.laid_out(np.broadcast_to(0, weight.source.shape)).shape
    actual = np.broadcast_to(0, weight.target.shape)[weight.rows].shape
    if needed == actual:
        return None
    message = N_("{name} needs the shape {needed} in MindSpore, which has {actual}.")
    return _(message, name=weight.name, needed=needed, actual=actual)


def _only_in(side: str, name: str, owner: Any, is_paired: bool) -> str:
    of_type = f" ({type(owner).__name__})" if kind_of(owner) else ""
    problem = _("Only {side} has {weight}.", side=side, weight=name + of_type)
    if side == "Paddle" and is_paired and kind_of(owner) and "bias" in split(name)[1]:
        problem += _(" The cell's bias is missing: set has_bias=True.")
    return problem


def _pair_weights(pairs: list[Pair], theirs: Tree, ours: Tree, rename: Mapping[str, str]) -> None:
    """Give each pair its weights and its problems. Those of a layer that has no pair go to the whole model."""
    pair_of = {id(module): pair for pair in pairs for module in (pair.layer, pair.cell)}
    existing = {*ours.modules, *ours.tensors}
    found: dict[int, list[Weight]] = {}  # by the id of their source, and of their target

    for name, source in theirs.tensors.items():
        weight = _find_weight(name, _translate(name, rename, existing), theirs, ours)
        if weight is None:
            continue
        earlier = found.get(id(source), []) + found.get(id(weight.target), [])
        if any(other.source is source and other.target is weight.target for other in earlier):
            continue  # tied on both sides, and already paired under another name
        pair = pair_of.get(id(theirs.owner(name)), pairs[0])
        if problem := _problem(weight, earlier):
            pair.problems.append(problem)
        else:
            pair.weights.append(weight)
        for tensor in (source, weight.target):
            found.setdefault(id(tensor), []).append(weight)

    for side, tree in (("Paddle", theirs), ("MindSpore", ours)):
        for name in tree.needing_a_counterpart():
            owner = tree.owner(name)
            if id(tree.tensors[name]) not in found:
                pair_of.get(id(owner), pairs[0]).problems.append(_only_in(side, name, owner, id(owner) in pair_of))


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
    if not _can_pair(model, cell):
        message = N_("A {layer} can't be paired with a {cell}.")
        raise CourseError(message, layer=type(model).__name__, cell=type(cell).__name__)
    theirs, ours = Tree.of(model, ignore), Tree.of(cell, ignore)
    rename = {old.strip("."): new.strip(".") for old, new in (rename or {}).items()}

    if in_order:
        paths = _in_order(theirs, ours)
    else:
        paths = {path: _translate(path, rename, ours.modules) for path in theirs.modules}
    pairs = _pair_modules(theirs, ours, paths)
    _pair_weights(pairs, theirs, ours, {**rename, **paths})
    return pairs


def assign(target: Any, array: np.ndarray) -> None:
    """Overwrite a MindSpore parameter or tensor."""
    tensor = ms.Tensor(np.asarray(array, order="C"), target.dtype)
    if isinstance(target, ms.Parameter):
        target.set_data(tensor)
    else:
        target.assign_value(tensor)


def copy_weight(weight: Weight) -> None:
    """Give the target the source's values."""
    if weight.rows is ...:
        assign(weight.target, weight.value())
    else:
        whole = weight.target.asnumpy().copy()
        whole[weight.rows] = weight.value()
        assign(weight.target, whole)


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
        copy_weight(weight)
    return [weight.name for weight in weights]
