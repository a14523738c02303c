"""A Cell class for each class of layers, and for each layer the expression that makes its cell."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import paddle

from course_utils.messages import _
from course_utils.migrate.generating import branches, tree
from course_utils.migrate.generating.arguments import NOTHING, Arguments, Spot, is_assigned
from course_utils.migrate.generating.branches import Line, Variant, skeleton
from course_utils.migrate.generating.loops import rolled
from course_utils.migrate.generating.printing import assign, is_number, parse, rewritten, text
from course_utils.migrate.generating.recording import Recorder, home_of
from course_utils.migrate.generating.rules import Unsupported, layer_rule, ms_dtype
from course_utils.migrate.generating.sizes import Symbol
from course_utils.migrate.generating.statements import RESERVED, live_steps, statements_of, variable

BASE = ""  # among a class's attributes, the cell that it inherits from


@dataclass(frozen=True)
class Class:
    name: str
    layers: list[Any]
    base: str
    arguments: dict[str, list[Any]]  # for each, what each layer is given
    init: list[Any]
    construct: list[Any]


def _is_chain(layer: Any) -> bool:
    """Whether `nn.SequentialCell` does all that the layer does."""
    hooked = any(map(tree.has_hooks, [layer, *tree.children(layer).values()]))
    activates = any(isinstance(child, paddle.nn.BatchNorm) and child._act for child in tree.children(layer).values())
    return tree.keeps_forward(layer, paddle.nn.Sequential) and not hooked and not activates


def _parameter(tensor: Any) -> Any:
    shape = tuple(tensor.shape)
    if isinstance(tensor, paddle.base.framework.EagerParamBase):
        start = "normal" if len(shape) > 1 else "ones" if tensor.mean() > 0.5 else "zeros"
        return parse(f"parameter(shape={shape}, start={start!r})")
    return parse(f"buffer(shape={shape}, dtype={ms_dtype(tensor.dtype)})")


def _init(attributes: dict[str, dict[int, Any]], arguments: Arguments) -> tuple[str, list[Any]]:
    """The base class, and the body of `__init__`. `attributes` has for each name what each layer has there."""
    layers, base = arguments.layers, "nn.Cell"
    body: list[Any] = [ast.Expr(parse("super().__init__()"))]
    for name, by_layer in attributes.items():
        nodes = [by_layer.get(id(layer), NOTHING) for layer in layers]
        if all(isinstance(node, ast.Constant) for node in nodes):
            value = arguments.setting(nodes, name)
        else:
            is_one_of_many = name in tree.children(layers[0]) and not is_assigned(layers[0], name)
            value = arguments.unify(nodes, Spot(name, name, listed=is_one_of_many))
        if name == BASE:
            base = value.cell = text(value.func)
            value.func, body[0].value = body[0].value.func, value
        elif tree.attribute("self", name).startswith("self"):
            body.append(assign(f"self.{name}", value))
        else:
            body.append(ast.Expr(ast.Call(ast.Name("setattr"), [ast.Name("self"), ast.Constant(name), value], [])))
    return base, body


class Classes:
    """Writes classes from the innermost outwards, as `cell` comes to need them."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder, self.model = recorder, recorder.model
        self.classes: list[Class] = []
        self.made: dict[int, Any] = {}  # by the id of a layer
        self.open: list[type] = []
        self.layers = [layer for layer in self.model.sublayers(include_self=True) if self._is_needed(layer)]
        self.chains = {id(layer) for layer in self.layers if _is_chain(layer) or self._runs_as_chain(layer)}
        self.variants = {id(layer): self._variants(layer) for layer in self.layers}

    def _runs_as_chain(self, layer: Any) -> bool:
        """Whether a loop added its children under names of their own, and it only calls them one after the other."""
        named, programs = tree.children(layer), self.recorder.programs[id(layer)]
        if (
            len(named) < 3
            or tree.is_list(layer)
            or tree.tensors(layer)
            or any(is_assigned(layer, one) for one in named)
        ):
            return False
        for program in programs:
            value, *others = program.arguments.values() or [""]
            for name, step in zip_longest(named, live_steps(program)):
                if others or step is None or step.code != (f"self.{name}({value})" if name else value):
                    return False
                value = step.targets
        return bool(programs)

    def _is_needed(self, layer: Any) -> bool:
        parts = layer.sublayers(include_self=True)
        held = [item for part in parts for item in (part, *tree.tensors(part).values())]
        reached = id(layer) in self.recorder.reach[id(None)]
        return reached and (bool(layer.state_dict()) or not self.recorder.used.isdisjoint(map(id, held)))

    def _variants(self, layer: Any) -> list[Variant]:
        """What the layer does in each mode and with each set of arguments, which must not depend on the example."""
        lengths = {code: len(part) for part in layer.sublayers(include_self=True) if tree.is_list(part)
                   if (code := self.recorder.reach[id(layer)].get(id(part)))}  # fmt: skip
        switches = {f"self.{name}": item for name, item in vars(layer).items() if type(item) is bool}
        switches |= {f"self.{name} == 0": not item for name, item in vars(layer).items() if type(item) is float}
        switches = {
            code: item for code, item in switches.items() if tree.is_free(code[5:].split()[0]) and code[5] != "_"
        }
        found: dict[Any, tuple[list[Any], Variant]] = {}
        for program in [] if id(layer) in self.chains else self.recorder.programs[id(layer)]:
            facts = {"self.training": program.training}
            parts = [f"self.{name}" for name in self._children(layer) if name.isidentifier()]
            present = [*map(variable, program.arguments), *parts]
            facts.update({f"{code} is not None": True for code in present})  # not a message
            facts.update(switches)
            for name, value in program.arguments.items():
                if isinstance(program.values[value], Symbol) and len(self._ranks(layer, name)) > 1:
                    facts[f"{variable(name)}.ndim == {program.values[value].ndim}"] = True
            statements, key = statements_of(program), frozenset(facts.items())
            if key not in found:
                taken = {node.id for one in statements for node in ast.walk(one) if isinstance(node, ast.Name)}
                taken |= RESERVED | set(map(variable, program.arguments))
                found[key] = statements, Variant(layer, rolled(statements, lengths, taken), facts)
            for one, other in zip_longest(found[key][0], statements):
                if one is None or other is None or text(one) != text(other):
                    places = [statement.place for statement in (one, other) if statement is not None]
                    reason = _("What happens here differs from call to call: it depends on sizes, or on a state.")
                    self.recorder.refuse(reason, min(places, key=lambda place: place.line))
                    break
        return [variant for _statements, variant in found.values()]

    def _ranks(self, layer: Any, name: str) -> set[int]:
        given = [program.values.get(program.arguments.get(name, "")) for program in self.recorder.programs[id(layer)]]
        return {value.ndim if isinstance(value, Symbol) else -1 for value in given if value is not None}

    def _children(self, layer: Any) -> dict[str, Any]:
        """Those that are attributes of its cell, each once."""
        named = {} if tree.is_list(layer) or id(layer) in self.chains else tree.children(layer)
        first = {id(child): name for name, child in reversed(named.items())}
        return {name: child for name, child in named.items() if first[id(child)] == name and self._is_needed(child)}

    def own_tensors(self, layer: Any) -> dict[str, Any]:
        """The parameters and buffers that its class declares."""
        inherited = getattr(layer_rule(layer)[1], "weights", None)
        saved = set(map(id, layer.state_dict(include_sublayers=False).values()))
        held = {} if tree.is_leaf(layer) or isinstance(layer, paddle.nn.layer.rnn.RNNBase) else tree.tensors(layer)
        wanted = saved | self.recorder.used
        return {name: item for name, item in held.items() if id(item) in wanted and name not in (inherited or ())}

    def _stock(self, layer: Any) -> Any:
        """The MindSpore cell that the layer is, or inherits from; or None."""
        if rule := layer_rule(layer)[1]:
            try:
                return parse(self.recorder.cells.get(id(layer)) or rule.write(layer))
            except Unsupported as error:
                reason = _(
                    "The rule for {name} does not cover this call: {detail}", name=type(layer).__name__, detail=error
                )
                self.recorder.refuse(reason, home_of(layer))
                return parse("nn.Identity()")
        if not tree.is_list(layer) and id(layer) not in self.chains:
            return None
        named = tree.children(layer)
        items = [self.cell(child) if self._is_needed(child) else parse("nn.Identity()") for child in named.values()]
        cells: Any = ast.List(items)
        if list(named) != [str(index) for index in range(len(named))]:
            pairs = ast.List([ast.Tuple([ast.Constant(name), item]) for name, item in zip(named, items)])
            cells = ast.Call(ast.Name("OrderedDict"), [pairs], [])
        elif len(items) > 1 and len(set(map(text, items))) == 1:
            cells = parse(f"[0 for _ in range({len(items)})]")
            cells.elt, cells.is_looped = items[0], id(layer) in self.chains or self._is_looped(layer)
        name = "nn.CellList" if isinstance(layer, paddle.nn.LayerList) and tree.is_list(layer) else "nn.SequentialCell"
        return ast.Call(parse(name), [cells], [])

    def _is_looped(self, layers: Any) -> bool:
        """Whether nothing picks single layers from this list, so that its length may be an argument."""
        return not any(
            f"{code}[" in ast.unparse(statement)
            for variants in self.variants.values()
            for variant in variants
            if (code := self.recorder.reach[id(variant.layer)].get(id(layers)))
            for statement in variant.statements
        )

    def cell(self, layer: Any) -> Any:
        """The expression that makes a layer's cell."""
        if id(layer) not in self.made:
            is_container = type(layer) in (paddle.nn.Sequential, paddle.nn.LayerList) and tree.is_list(layer)
            if tree.is_leaf(layer) or is_container and not self.variants[id(layer)] and not self.own_tensors(layer):
                self.made[id(layer)] = self._stock(layer)
            else:
                self.open.append(type(layer))
                for group in self._groups(layer):
                    self._write(group)
                self.open.pop()
            self.made[id(layer)].layer = layer
        return self.made[id(layer)]

    def _groups(self, layer: Any) -> list[list[Any]]:
        """The layers of this one's class: all together, unless no `if` could tell them apart."""

        def is_ready(other: Any) -> bool:
            return not any(type(part) in self.open for part in other.sublayers())

        peers = [one for one in self.layers if type(one) is type(layer) and id(one) not in self.made and is_ready(one)]
        groups: list[list[Any]] = []
        for peer in peers if is_ready(layer) else [layer]:
            fitting = next((group for group in groups if self._fits([*group, peer])), None)
            groups.append([peer]) if fitting is None else fitting.append(peer)
        return groups

    def _fits(self, layers: list[Any]) -> bool:
        names = [set(self._children(layer)) for layer in layers]
        bases = {text(getattr(self._stock(layer), "func", NOTHING)) for layer in (layers[0], layers[-1])}
        weights = {tuple(self.own_tensors(layer)) for layer in (layers[0], layers[-1])}
        optional = set.union(*names) - set.intersection(*names)
        return len(bases) == len(weights) == 1 and len(optional) <= 4 and self._lines(layers) is not None

    def _lines(self, layers: list[Any]) -> list[Line] | None:
        """Their statements side by side, if there is a condition for each that not all of them have."""
        variants = [variant for layer in layers for variant in self.variants[id(layer)]]
        for key in (skeleton, text):  # numbers may differ between layers, but not between the calls of one
            lines = branches.aligned(variants, key)
            spellings = [{(id(variant.layer), text(one)) for variant, one in line.items()} for line in lines]
            steady = all(len(found) == len(dict(found)) for found in spellings)
            partial = {frozenset(line) for line in lines if len(line) < len(variants)}
            if steady and all(branches.condition(set(chosen), variants) for chosen in partial):
                return lines
        return None

    def _construct(self, layers: list[Any], attributes: dict[str, dict[int, Any]]) -> list[Any]:
        """The body. The numbers and cells that it needs of `__init__` are added to `attributes`."""
        lines = self._lines(layers)
        if lines is None:
            reason = _("What happens here differs from call to call: it depends on sizes, or on a state.")
            self.recorder.refuse(reason, home_of(layers[0]))
            return []
        read = set(re.findall(r"\bself\.(\w+)", " ".join(ast.unparse(one) for line in lines for one in line.values())))
        held = read | {name for layer in layers for name in layer._sub_layers}
        sites: dict[Any, str] = {}

        def attribute(word: str, by_layer: dict[int, Any]) -> Any:
            key = (word, *((layer, text(node)) for layer, node in by_layer.items()))
            names = (word, f"{word}_cell", *(f"{word}_{number}" for number in range(2, 1000)))
            free = (name for name in names if name not in held and name not in attributes and tree.is_free(name))
            name = sites.get(key) or sites.setdefault(key, next(free))
            attributes[name] = by_layer
            return parse(f"self.{name}")

        def unify(by_layer: dict[int, Any], word: str = "constant") -> Any:
            first = next(iter(by_layer.values()))
            if isinstance(first, list):
                return [unify({key: items[index] for key, items in by_layer.items()}) for index in range(len(first))]
            if is_number(first) and len(set(map(text, by_layer.values()))) > 1:
                return attribute(word, by_layer)
            if isinstance(first, ast.Call) and getattr(first.func, "id", "") == "OWNED":
                return attribute(first.args[0].value, {key: node.args[1] for key, node in by_layer.items()})  # type: ignore[attr-defined]
            if not isinstance(first, ast.AST) or isinstance(first, ast.Constant):
                return first
            merged = rewritten(first, lambda node: node)
            word = isinstance(first, ast.keyword) and first.arg or "constant"
            for field, _value in ast.iter_fields(first):
                setattr(merged, field, unify({key: getattr(node, field) for key, node in by_layer.items()}, word))
            return merged

        variants = [variant for layer in layers for variant in self.variants[id(layer)]]
        body = branches.body(lines, variants, lambda line: unify({id(v.layer): one for v, one in line.items()}))
        for name in dict.fromkeys(re.findall(r"\bself\.(\w+)", "\n".join(map(ast.unparse, body)))):
            values = {id(layer): vars(layer).get(name) for layer in layers}
            if (
                name not in attributes
                and tree.is_free(name)
                and any(isinstance(value, (int, float)) for value in values.values())
            ):
                attributes[name] = {
                    key: ast.Constant(value) for key, value in values.items() if isinstance(value, (int, float))
                }
        return body

    def _write(self, layers: list[Any]) -> None:
        attributes: dict[str, dict[int, Any]] = defaultdict(dict)
        for layer in layers:
            stock = {BASE: base} if (base := self._stock(layer)) else {}
            weights = {name: _parameter(tensor) for name, tensor in self.own_tensors(layer).items()}
            cells = {name: self.cell(child) for name, child in self._children(layer).items()}
            for name, node in {**stock, **weights, **cells}.items():
                attributes[name][id(layer)] = node
                if not tree.is_free(name):
                    self.recorder.refuse(_("A cell can't have a part called {name}.", name=name), home_of(layer))
        construct = self._construct(layers, attributes)
        arguments = Arguments(layers, layers[0] is self.model)
        _init(attributes, arguments)
        arguments.restart()
        base, init = _init(attributes, arguments)
        values = arguments.used_in("\n".join(map(text, init)))
        taken = RESERVED | {other.name for other in self.classes}
        word = type(layers[0]).__name__
        name = next(name for name in (word, *(f"{word}{number}" for number in range(2, 1000))) if name not in taken)
        self.classes.append(Class(name, layers, base, values, init, construct))
        for index, layer in enumerate(layers):
            keywords = [ast.keyword(word, nodes[index]) for word, nodes in values.items()]
            self.made[id(layer)] = ast.Call(ast.Name(name), [], keywords, is_generated=True, layer=layer)  # type: ignore[call-arg]
