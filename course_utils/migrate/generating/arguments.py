"""One piece of code for all the layers of a class: what differs between them, and their sizes, become arguments."""

from __future__ import annotations

import ast
import copy
import inspect
import re
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, count, islice, product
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
PLAIN_WORDS = {"p": "dropout", "group": "groups", "shape": "size", "normalized_shape": "size"}
BUILDERS = ("__init__", "_init", "_set", "_build", "_make")  # methods in which a layer makes its parts
NOTHING = ast.Constant(None)


@dataclass(frozen=True)
class Spot:
    """Where in `__init__` a piece of code stands."""

    attribute: str
    word: str  # the keyword that it is given for, or else the attribute
    is_size: bool = False
    written: Any = None  # what Paddle's `__init__` has there, if that is known
    listed: bool = False  # in one of several different layers of a list


def _assignments(layer: Any) -> list[tuple[str, Any]]:
    return _assignments_of(layer.__class__)


@cache
def _assignments_of(cls: type) -> list[tuple[str, Any]]:
    """What the source of a class assigns in `__init__`, as (`self.name` or `name`, expression)."""
    found = []
    methods = [item for base in cls.__mro__ for name, item in vars(base).items() if name.startswith(BUILDERS)]
    for method in methods:
        with suppress(OSError, TypeError, SyntaxError):  # its source can't be read
            tree = ast.parse(textwrap.dedent(inspect.getsource(method)))
            for node in (node for node in ast.walk(tree) if isinstance(node, ast.Assign)):
                sides: list[Any] = [node.targets[0], node.value]
                are_tuples = all(isinstance(side, ast.Tuple) for side in sides)
                pairs = zip(sides[0].elts, sides[1].elts) if are_tuples else [sides]
                found += [(ast.unparse(target), parse(ast.unparse(value))) for target, value in pairs]
    return found


def is_assigned(layer: Any, attribute: str) -> bool:
    """Whether the source names this attribute, as it does not one that a loop adds with `add_sublayer`."""
    assigned = [target for target, _value in _assignments(layer)]
    return f"self.{attribute}" in assigned or not assigned


def _written(layer: Any, attribute: str, child: Any, word: str) -> Any:
    """What Paddle's `__init__` passes to this child for this argument."""
    values = [value for target, value in _assignments(layer) if target == f"self.{attribute}"]
    calls = [node for value in values for node in ast.walk(value) if isinstance(node, ast.Call)]
    calls = [call for call in calls if ast.unparse(call.func).split(".")[-1] == type(child).__name__]
    if not calls:
        return None
    # A container may hold several of one class.
    parts = layer._sub_layers[attribute].sublayers(include_self=True) if attribute in layer._sub_layers else []
    alike = [id(part) for part in parts if type(part) is type(child)]
    call = calls[alike.index(id(child)) if len(alike) == len(calls) and id(child) in alike else 0]
    names = list(inspect.signature(type(child).__init__).parameters)[1:]
    given: dict[Any, Any] = {**dict(zip(names, call.args)), **{keyword.arg: keyword.value for keyword in call.keywords}}
    return next((given[name] for name in (word, *ALSO_CALLED.get(word, ())) if name in given), None)


def _written_shape(layer: Any, attribute: str) -> Any:
    """The list of sizes with which Paddle's `__init__` makes this weight, in so many words or by way of a variable."""
    assigned = dict(_assignments(layer))
    value = assigned.get(f"self.{attribute}", NOTHING)
    for call in (node for node in ast.walk(value) if isinstance(node, ast.Call)):
        for shape in [*(keyword.value for keyword in call.keywords if keyword.arg == "shape"), *call.args[:1]]:
            if isinstance(shape := assigned.get(ast.unparse(shape), shape), (ast.List, ast.Tuple)):
                return shape
    return None


def _numbers(*spaces: Any) -> dict[str, Any]:
    items = [item for space in spaces if isinstance(space, Mapping) for item in space.items()]
    return {name.strip("_"): value for name, value in items if type(value) in (int, float) and name.isidentifier()}


def _config(layer: Any) -> dict[str, Any]:
    """The numbers in a layer's configuration, if it keeps one."""
    return _numbers(vars(layer).get("_config"), getattr(vars(layer).get("config"), "__dict__", None))


def _stems(name: str) -> set[str]:
    return {word[:3] for word in re.findall("[a-z]+", name.lower().replace("nhead", "head"))} - {"siz", "num"}


class Arguments:
    """The arguments of one class, as they are found. `values` has for each the code that each layer is given."""

    def __init__(self, layers: list[Any], is_root: bool) -> None:
        self.layers, self.is_root = layers, is_root
        self.values: dict[str, list[Any]] = {}
        self.settings = [_config(layer) | _numbers(vars(layer)) for layer in layers]
        self.declared = set(_config(layers[0])) | set(inspect.signature(type(layers[0]).__init__).parameters)

    def restart(self) -> None:
        """Begin again, knowing the numbers that became arguments, so that earlier lines can use them too."""
        self.values = {name: nodes for name, nodes in self.values.items() if all(map(is_number, nodes))}

    def used_in(self, code: str) -> dict[str, list[Any]]:
        names = {node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)}
        return {name: nodes for name, nodes in self.values.items() if name in names}

    def _texts(self, name: str) -> list[str]:
        return [text(node) for node in self.values[name]]

    def add(self, nodes: list[Any], *names: str) -> ast.Name:
        """An argument with these values, under the first of the names that is free or has them already."""
        texts, shareable = [text(node) for node in nodes], not any(map(_makes_cell, nodes))
        names = tuple(re.sub(r"^\d", r"layer\g<0>", re.sub(r"\W", "_", name).strip("_")) for name in names)
        for name in map(variable, (*names, *(f"{names[0]}_{number}" for number in range(2, 1000)))):
            if name not in self.values or shareable and self._texts(name) == texts:
                self.values[name] = nodes
                return ast.Name(name)
        raise AssertionError(names)

    def _formulas(self, node: Any, depth: int = 0) -> Iterator[Any]:
        """Ways to write an expression of Paddle's `__init__` with only arguments and the layer's settings in it."""
        if is_number(node):
            yield node
        elif isinstance(node, ast.IfExp):
            yield from chain(self._formulas(node.orelse, depth), self._formulas(node.body, depth))
        elif isinstance(node, ast.Call) and ast.unparse(node.func) == "int":
            yield from self._formulas(node.args[0], depth)
        elif isinstance(node, ast.BinOp):
            sides = product(self._formulas(node.left, depth), self._formulas(node.right, depth))
            yield from (ast.BinOp(left, node.op, right) for left, right in sides)
        elif isinstance(node, (ast.Name, ast.Attribute)) and depth < 4:
            code, cls = ast.unparse(node), type(self.layers[0])
            name = code.split(".")[-1].strip("_")
            for target, value in _assignments(self.layers[0]):
                yield from self._formulas(value, depth + 1) if target == code else ()
            if name in self.values or name in self.settings[0] and (name in self.declared or not self.is_root):
                yield ast.Name(name)
            elif type(getattr(cls, name, None)) is int:
                yield ast.Constant(getattr(cls, name))

    def formula(self, nodes: list[Any], written: Any) -> Any:
        """What Paddle's code computes these numbers from, such as `embed_dim // num_heads`; or None."""
        known = [
            held | {name: getattr(given[index], "value", None) for name, given in self.values.items()}
            for index, held in enumerate(self.settings)
        ]
        for formula in islice(self._formulas(written), 20):
            names = [node.id for node in ast.walk(formula) if isinstance(node, ast.Name)]
            with suppress(ArithmeticError, NameError, TypeError):
                if names and [repr(eval(text(formula), {}, held)) for held in known] == [repr(n.value) for n in nodes]:
                    for name in names:
                        self.add([ast.Constant(held[name]) for held in known], name)
                    return formula
        return None

    def _name(self, nodes: list[Any], spot: Spot) -> str | None:
        """What Paddle's code calls these numbers: in so many words, or in a setting of the same value."""
        code = ast.unparse(spot.written) if isinstance(spot.written, (ast.Name, ast.Attribute)) else "self."
        name = code.split(".")[-1].strip("_")
        if not code.startswith("self.") and (name in self.declared or not self.is_root or "config" in code):
            return name
        values = [repr(node.value) for node in nodes]
        names = [name for name in self.settings[0] if [repr(held.get(name)) for held in self.settings] == values]
        wanted = _stems(spot.word) | (_stems(spot.attribute) - {"lay"})

        def likeness(name: str) -> tuple[Any, ...]:
            of_class = spot.word == "p" and "att" in _stems(name) and "Attention" in type(self.layers[0]).__name__
            return name == spot.word, len(_stems(name) & wanted), of_class, name in self.values, name in self.declared

        # A count, a rate or a small number is too likely to equal another by chance.
        is_width = all(type(node.value) is int and node.value > 8 for node in nodes) and "num" not in spot.word
        names = [name for name in names if any(likeness(name)[:2]) or is_width and "num" not in name]
        return max((name for name in names if name in self.declared or not self.is_root), key=likeness, default=None)

    def _known_number(self, nodes: list[Any], spot: Spot) -> Any:
        """Code for constants, or tuples of them; or None if that takes an argument for which Paddle has no name."""
        texts = [text(node) for node in nodes]
        varies, are_numbers = len(set(texts)) > 1, all(map(is_number, nodes))
        if not varies and not (spot.is_size and are_numbers and not isinstance(spot.written, ast.Constant)):
            return nodes[0]
        if are_numbers and (formula := self.formula(nodes, spot.written)):
            return formula
        name = self._name(nodes, spot) if are_numbers else None
        same = [known for known in self.values if self._texts(known) == texts]
        if name and (varies or not spot.listed or name in same or name in self.declared):
            return self.add(nodes, name, f"{spot.attribute}_{name}")
        word = PLAIN_WORDS.get(spot.word, spot.word)
        if same and (varies or word in same or spot.word in SIZES and nodes[0].value > 8):
            return ast.Name(word if word in same else same[0])
        if not varies and (self.is_root or spot.listed or nodes[0].value in (0, 1)):
            return nodes[0]
        return None

    def _number(self, nodes: list[Any], spot: Spot) -> Any:
        word = PLAIN_WORDS.get(spot.word, spot.word)
        names = [f"{spot.attribute}_{word}"] if spot.word == "shape" else [word, f"{spot.attribute}_{word}"]
        return self._known_number(nodes, spot) or self.add(nodes, *names)

    def _shape(self, nodes: list[Any], spot: Spot) -> Any:
        """Code for a weight's shape. Where Paddle has no name for several of its sizes, it is one argument."""
        axes = [list(sizes) for sizes in zip(*(node.elts for node in nodes))]
        written = getattr(_written_shape(self.layers[0], spot.attribute), "elts", [])
        spots = [replace(spot, written=one) for one in (written if len(written) == len(axes) else [None] * len(axes))]
        if sum(self._known_number(*pair) is None for pair in zip(axes, spots)) > 1:
            return self.add(nodes, f"{spot.attribute}_shape")
        return ast.Tuple([self._number(*pair) for pair in zip(axes, spots)])

    def setting(self, nodes: list[Any], name: str) -> Any:
        """Code for the numbers that `construct` reads as `self.name`."""
        written = [value for target, value in _assignments(self.layers[0]) if target == f"self.{name}"]
        formulas = (self.formula(nodes, value) for value in written if all(map(is_number, nodes)))
        return next(filter(None, formulas), None) or self.add(nodes, name)

    def _list(self, nodes: list[Any], spot: Spot) -> Any:
        """Lists of layers. If they differ in length, those that they share at the start or at the end stay."""
        lists, spot = (
            [node.elts for node in nodes],
            replace(spot, listed=spot.listed or len(nodes[0].elts) > 1, word="layer"),
        )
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
        first: Any = copy.copy(nodes[0])
        alike = len({_head(node) for node in nodes}) == 1
        if isinstance(first, ast.Tuple) and alike and spot.word == "shape":
            return self._shape(nodes, spot)
        if isinstance(first, ast.Tuple) and spot.word.endswith("_shape") and spot.word not in SIZES:  # handed on whole
            return first if self.is_root else self.add(nodes, spot.word, f"{spot.attribute}_{spot.word}")
        if isinstance(first, ast.Tuple) and alike and spot.is_size:
            first.elts = [self.unify(list(items), spot) for items in zip(*(node.elts for node in nodes))]
        elif not any(map(_makes_cell, nodes)) and not (alike and isinstance(first, ast.List)):
            return self._number(nodes, spot)
        elif not alike or _head(first)[0] == "OrderedDict" and len({skeleton(node) for node in nodes}) > 1:
            spot = replace(spot, word=spot.word or "layers")
            return self.add(nodes, spot.word, f"{spot.attribute}_{spot.word}")
        elif isinstance(first, ast.List):
            return self._list(nodes, spot)
        elif isinstance(first, ast.ListComp):  # [cell for _ in range(count)]
            counts = [node.generators[0].iter.args[0] for node in nodes]
            number = self._number(counts, Spot(spot.attribute, "num_layers", nodes[0].is_looped))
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
        return (skeleton(node),)
    return type(node), len(node.elts) if isinstance(node, ast.Tuple) else 0
