"""One piece of code for all the layers of a class: what differs between them, and their sizes, become arguments."""

from __future__ import annotations

import ast
import copy
import inspect
import re
import textwrap
from dataclasses import dataclass, replace
from functools import cache
from itertools import count
from typing import Any

from course_utils.migrate.generating.branches import skeleton
from course_utils.migrate.generating.printing import is_number, parse, text
from course_utils.migrate.generating.statements import variable

# What Paddle's layers call an argument of MindSpore's cells. Those that are sizes become arguments even if they are
# the same in every layer of a class.
SIZES = {
    "in_channels": ("in_features",),
    "out_channels": ("out_features",),
    "vocab_size": ("num_embeddings",),
    "embedding_size": ("embedding_dim",),
    "num_features": ("num_channels",),
    **dict.fromkeys(("normalized_shape", "num_channels", "input_size", "hidden_size", "p", "padding_idx"), ()),
    **dict.fromkeys(("shape", "num_layers"), ()),
}
ALSO_CALLED = {**SIZES, "group": ("groups",), "eps": ("epsilon",)}
NOTHING = ast.Constant(None)


@dataclass(frozen=True)
class Spot:
    """Where in `__init__` a piece of code stands."""

    attribute: str
    word: str  # the keyword that it is given for, or else the attribute
    is_size: bool = False
    written: Any = None  # what Paddle's `__init__` has there, if that is known
    listed: bool = False  # in one of several different layers of a list


@cache
def _assignments(cls: type) -> dict[str, ast.Call]:
    """The call that makes each attribute in the source of a class."""
    found: dict[str, ast.Call] = {}
    for base in cls.__mro__:
        try:
            source = textwrap.dedent(inspect.getsource(inspect.unwrap(vars(base)["__init__"])))
            nodes = list(ast.walk(ast.parse(source)))
        except (KeyError, OSError, TypeError, SyntaxError):  # it has none, or none that can be read
            continue
        for node in nodes:
            if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Attribute):
                for call in filter(lambda part: isinstance(part, ast.Call), ast.walk(node.value)):
                    found.setdefault(f"{node.targets[0].attr} {ast.unparse(call.func).rpartition('.')[2]}", call)  # type: ignore[attr-defined,arg-type]
    return found


def _written(layer: Any, attribute: str, child: Any, word: str) -> Any:
    call = _assignments(type(layer)).get(f"{attribute} {type(child).__name__}")
    if call is None:
        return None
    names = list(inspect.signature(type(child).__init__).parameters)[1:]
    given = {**dict(zip(names, call.args)), **{keyword.arg: keyword.value for keyword in call.keywords}}
    return next((given[name] for name in (word, *ALSO_CALLED.get(word, ())) if name in given), None)


def _settings(layer: Any) -> dict[str, Any]:
    """The numbers that a layer or its configuration holds."""
    held = vars(layer)
    configs = [held.get("_config"), getattr(held.get("config"), "__dict__", None), held]
    items = [item for config in configs if isinstance(config, dict) for item in config.items()]
    return {name.strip("_"): value for name, value in items if type(value) in (int, float) and name.isidentifier()}


def _stems(name: str) -> set[str]:
    return {word[:4] for word in re.findall("[a-z]+", name.lower())}


class Arguments:
    """The arguments of one class, as they are found. `values` has for each the code that each layer is given."""

    def __init__(self, layers: list[Any], is_root: bool) -> None:
        self.layers, self.is_root = layers, is_root
        self.values: dict[str, list[Any]] = {}
        self.settings = [_settings(layer) for layer in layers]

    def _texts(self, name: str) -> list[str]:
        return [text(node) for node in self.values[name]]

    def add(self, nodes: list[Any], *names: str) -> ast.Name:
        """An argument with these values, under the first of the names that is free or has them already."""
        texts, shareable = [text(node) for node in nodes], not any(map(_makes_cell, nodes))
        for name in map(variable, (*names, *(f"{names[0]}_{number}" for number in range(2, 1000)))):
            if name not in self.values or shareable and self._texts(name) == texts:
                self.values[name] = nodes
                return ast.Name(name)
        raise AssertionError(names)

    def _name(self, nodes: list[Any], spot: Spot) -> str | None:
        """What Paddle's code calls these numbers."""
        if isinstance(spot.written, (ast.Name, ast.Attribute)):
            return (getattr(spot.written, "id", "") or spot.written.attr).strip("_")  # type: ignore[union-attr]
        values = [repr(getattr(node, "value", None)) for node in nodes]
        names = [name for name in self.settings[0] if [repr(held.get(name)) for held in self.settings] == values]

        def likeness(name: str) -> tuple[Any, ...]:
            alike = len(_stems(name) & _stems(f"{spot.word} {spot.attribute}")) - len(_stems(name) & {"laye"}) / 2
            is_count = "layers" in name
            return (
                name == spot.word,
                is_count == ("layers" in spot.word),
                alike - ("size" in name) / 2 > 0,
                name in self.values,
            )

        best = max(names, key=likeness, default=None)
        small = all(is_number(node) and node.value in (0, 1, 2) for node in nodes)  # equal by chance, most likely
        return None if best and small and best != spot.word and not likeness(best)[2] else best

    def _number(self, nodes: list[Any], spot: Spot) -> Any:
        """Code for constants, or tuples of them."""
        texts = [text(node) for node in nodes]
        varies = len(set(texts)) > 1
        if not varies and not (spot.is_size and is_number(nodes[0]) and not isinstance(spot.written, ast.Constant)):
            return nodes[0]
        name = self._name(nodes, spot) if all(isinstance(node, ast.Constant) for node in nodes) else None
        same = [known for known in self.values if self._texts(known) == texts]
        if name and (varies or not spot.listed or name in same):
            return self.add(nodes, name, *same, f"{spot.attribute}_{name}")
        if same and (varies or spot.is_size and nodes[0].value not in (0, 1)):
            return ast.Name(spot.word if spot.word in same else same[0])
        if multiple := self._multiple(nodes, spot):
            return multiple
        if not varies and (self.is_root or spot.listed or nodes[0].value == 1):
            return nodes[0]
        word = {"p": "dropout", "group": "groups", "shape": "size", "normalized_shape": "size"}.get(
            spot.word, spot.word
        )
        return self.add(nodes, word, f"{spot.attribute}_{word}")

    def _multiple(self, nodes: list[Any], spot: Spot) -> Any:
        """`planes * 4`, where Paddle's code multiplies an argument too."""
        if isinstance(spot.written, ast.BinOp) and isinstance(spot.written.op, ast.Mult):
            for name in self.values.keys() & set(re.findall(r"\w+", ast.unparse(spot.written))):
                pairs = list(zip(nodes, self.values[name]))
                if all(is_number(big) and is_number(small) and small.value for big, small in pairs):
                    ratio, *others = {big.value / small.value for big, small in pairs}
                    if not others and ratio.is_integer():
                        return parse(f"{name} * {int(ratio)}".removesuffix(" * 1"))
        return None

    def _list(self, nodes: list[Any], spot: Spot) -> Any:
        """Lists of layers. If they differ in length, those that they share at the start or at the end stay."""
        lists, spot = [node.elts for node in nodes], replace(spot, listed=True, word="layer")
        shortest = min(map(len, lists))
        if shortest == max(map(len, lists)):
            return ast.List([self.unify(list(items), spot) for items in zip(*lists)])

        def shared(ordered: list[list[Any]]) -> int:
            return next(n for n in count() if n == shortest or len({_head(items[n]) for items in ordered}) > 1)

        first, last = shared(lists), shared([items[::-1] for items in lists])
        first, last = (first, 0) if first >= last else (0, last)
        starts, ends = zip(*(items[:first] for items in lists)), zip(*(items[len(items) - last :] for items in lists))
        before, after = ([self.unify(list(items), spot) for items in part] for part in (starts, ends))
        rest = [ast.List(items[first : len(items) - last]) for items in lists]
        more = self.add(rest, "first_layers" if after else "more_layers" if before else "layers")
        return ast.List([*before, ast.Starred(more), *after]) if before or after else more

    def unify(self, nodes: list[Any], spot: Spot) -> Any:
        """Code that gives each layer its own of these expressions."""
        first = copy.copy(nodes[0])
        alike = len({_head(node) for node in nodes}) == 1
        if isinstance(first, ast.Tuple) and alike and spot.is_size:
            first.elts = [self.unify(list(items), spot) for items in zip(*(node.elts for node in nodes))]
        elif not any(map(_makes_cell, nodes)) and not (alike and isinstance(first, ast.List)):
            return self._number(nodes, spot)
        elif not alike:
            return self.add(nodes, spot.word, f"{spot.attribute}_{spot.word}")
        elif isinstance(first, ast.List):
            return self._list(nodes, spot)
        elif isinstance(first, ast.ListComp):  # [cell for _ in range(count)]
            counts = [node.generators[0].iter.args[0] for node in nodes]
            number = self._number(counts, Spot(spot.attribute, "num_layers", first.is_looped))
            first.elt = self.unify([node.elt for node in nodes], replace(spot, listed=False))
            first.generators = parse(f"[0 for _ in range({text(number)})]").generators
        elif isinstance(first, ast.Tuple):  # a name, and a cell
            first.elts = [self.unify(list(items), spot) for items in zip(*(node.elts for node in nodes))]
        else:
            first.args = [self.unify(list(items), spot) for items in zip(*(node.args for node in nodes))]
            first.keywords = []
            for keywords in zip(*(node.keywords for node in nodes)):
                word, child = keywords[0].arg, getattr(first, "layer", None)
                written = _written(self.layers[0], spot.attribute, child, word) if child is not None else None
                is_size = word in SIZES or getattr(first, "is_generated", False)
                inner = replace(spot, word=word, is_size=is_size, written=written)
                first.keywords.append(ast.keyword(word, self.unify([keyword.value for keyword in keywords], inner)))
        return first


def _makes_cell(node: Any) -> bool:
    return any(isinstance(part, ast.Call) for part in ast.walk(node))


def _head(node: Any) -> Any:
    """What two expressions must have in common to be written as one."""
    if isinstance(node, ast.Call):
        return text(node.func), len(node.args), *(keyword.arg for keyword in node.keywords)
    if isinstance(node, ast.ListComp):  # a cell that was passed into it would be one cell many times
        return skeleton(node)
    return type(node), len(node.elts) if isinstance(node, ast.Tuple) else 0
