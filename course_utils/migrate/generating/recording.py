"""Listening to a running model, and writing down each call of a layer as a program."""

from __future__ import annotations

import inspect
import math
import random
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import reduce
from operator import mul
from types import FunctionType
from typing import Any

import numpy as np
import paddle

from course_utils.messages import _
from course_utils.migrate.generating import own_gradients, tree
from course_utils.migrate.generating.patching import changes_in_place
from course_utils.migrate.generating.programs import UPDATE, Place, Program, Step, here
from course_utils.migrate.generating.rules import RULES, Rule, Unsupported, layer_rule
from course_utils.migrate.generating.sizes import Number, Shape, Symbol, fixed, leaves, mapped, plain

# What these return may share memory with what they were given.
VIEWS = {
    "__getitem__", "T", "chunk", "data", "detach", "flatten", "permute", "reshape", "slice", "split", "squeeze",
    "transpose", "unbind", "unsqueeze", "unstack", "view", "view_as", "narrow", "unfold", "expand", "diagonal", "t",
}  # fmt: skip


def home_of(layer: Any) -> Place:
    """Where a layer's `forward` begins."""
    code = getattr(inspect.unwrap(type(layer).forward), "__code__", None)
    return Place(code.co_filename, code.co_firstlineno) if code else here()


def packed(value: Any, collapse: bool = True) -> Any:
    """What of an argument or a result depends on the input: one thing, nested tuples of them, or None."""
    if isinstance(value, (tuple, list, Mapping)):
        parts = [packed(item, collapse) for item in (value.values() if isinstance(value, Mapping) else value)]
        parts = [part for part in parts if part is not None]
        return parts[0] if collapse and len(parts) == 1 else tuple(parts) or None
    return value if isinstance(value, paddle.Tensor) or isinstance(value, Number) and value.varies else None


def named_arguments(layer: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    """Every argument of `forward` in order, with None for those that were left out."""
    bound = inspect.signature(layer.forward).bind(*args, **kwargs)
    named: dict[str, Any] = {}
    for name, parameter in bound.signature.parameters.items():
        if parameter.kind is parameter.VAR_POSITIONAL:
            named.update({f"{name}_{index}": item for index, item in enumerate(bound.arguments.get(name, ()))})
        elif parameter.kind is parameter.VAR_KEYWORD:
            named.update(bound.arguments.get(name, {}))
        else:
            named[name] = bound.arguments.get(name)
    return named


def _dice() -> Any:
    state: Any = np.random.get_state()
    return random.getstate(), state[1].tobytes(), state[2:]


class Recorder:
    """`patching` sends it the model's calls, as (the real function, arguments, keywords)."""

    def __init__(self, model: Any, marked: set[Place]) -> None:
        self.model = model
        self.marked = marked  # the lines at which a rule's `_ever` has been true
        self.reach = {id(layer): tree.reach(layer) for layer in model.sublayers(include_self=True)}
        self.reach[id(None)] = tree.reach(model, "model")
        self.programs: dict[int, list[Program]] = defaultdict(list)  # by the id of the layer
        self.cells: dict[int, str] = {}  # the code that makes the cell, for layers that a rule has ported
        self.used: set[int] = set()  # the ids of the layers and the weights that some program refers to
        self.rules: list[Rule] = []
        self.problems: list[tuple[Place, str]] = []
        self.stack: list[Program] = []
        self.stopped: dict[int, Any] = {}  # tensors whose `stop_gradient` was set
        self.overwritten: list[tuple[Any, np.ndarray]] = []  # weights that the model changed, as they were
        self.error: Exception | None = None
        self.thread, self.paused, self.dice = threading.get_ident(), False, _dice()

    @property
    def listening(self) -> bool:
        return bool(self.stack) and not self.paused and threading.get_ident() == self.thread

    @property
    def program(self) -> Program:
        return self.stack[-1]

    @contextmanager
    def pausing(self) -> Iterator[None]:
        paused, self.paused = self.paused, True
        try:
            with paddle.no_grad():
                yield
        finally:
            self.paused = paused

    def refuse(self, reason: str, place: Place | None = None) -> None:
        self.problems.append((place or here(outside_paddle=True), reason))

    def _symbol(self, tensor: Any, code: str = "", constant: bool = False) -> Symbol:
        with self.pausing():
            symbol = Symbol(tensor, list(tensor.shape), code or self.program.placeholder(), self.program, constant)
        known = [program.objects[id(tensor)] for program in self.stack if id(tensor) in program.objects]
        symbol.storage = known[0].storage if known else symbol.storage
        if not code:
            self.program.values[symbol.code] = self.program.objects[id(tensor)] = symbol
        return symbol

    def read(self, item: Any) -> Any:
        """An argument as a rule sees it."""
        if isinstance(item, Number):
            return item if item.program is self.program else item.fix()
        if not isinstance(item, paddle.Tensor):
            return item.item() if isinstance(item, np.generic) else item
        symbol = self.program.objects.get(id(item))
        if symbol is None and (code := self.reach[id(self.program.layer)].get(id(item))):
            self.used.add(id(item))
            return self._symbol(item, code)
        if symbol is None:
            problem = _("This tensor is no argument or weight of the layer, and no known operation made it here.")
        elif symbol.version != item.inplace_version:
            problem = _("This tensor was changed in place, through a view of it or inside another layer.")
        elif id(item) in self.stopped and not symbol.stopped and "float" in symbol.dtype:
            self.program.look()
            old, symbol = symbol, self._symbol(item)
            self.program.add(f"ops.stop_gradient({old})", symbol.code)
            symbol.stopped = True
            return symbol
        else:
            return symbol
        symbol = self._symbol(item)
        self.program.add("None", symbol.code, problem=problem, keep=True)
        return symbol

    def adopt(self, result: Any, constant: bool = False, in_place: Any = None) -> tuple[Any, Any]:
        """Give each tensor and size a new placeholder. Returns them as the model should get them, and as symbols."""

        def fresh(item: Any) -> Any:
            if isinstance(item, Number):
                return Number.new(item.value, self.program) if item.varies else item.value
            if isinstance(item, paddle.Tensor):
                taken = id(item) in self.program.objects or id(item) in self.reach[id(None)]
                with self.pausing():  # one object can't stand for two values, as an idle dropout would have it
                    item = item.detach() if taken and item is not in_place else item
                if item is in_place:
                    self.stopped.pop(id(item), None)
                self._symbol(item, constant=constant).stopped = id(item) in self.stopped  # as it was handed over
            return item

        result = mapped(fresh, result)
        return result, mapped(lambda item: self.program.objects.get(id(item), item), result)

    def _write(self, name: str, write: Callable[[], Any]) -> tuple[Any, str]:
        """What a rule writes, or else why it can't."""
        self.program.writing = True
        try:
            with self.pausing():
                return write(), ""
        except (Unsupported, TypeError) as error:
            detail = str(error).rpartition("() ")[2]
            return "", _("The rule for {name} does not cover this call: {detail}", name=name, detail=detail)
        finally:
            self.program.writing = False

    def operation(self, name: str, rule: Rule | None, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        """A function or a tensor's method."""
        program, changed = self.program, args[0] if args and changes_in_place(name) else None
        outputs = [kwargs.get("out"), kwargs.get("output"), *(args[1:2] if name == "paddle.assign" else ())]
        if (updated := self._updated(name, rule, function, args, kwargs, [changed, *outputs])) is not None:
            return updated
        given = mapped(self.read, (args, kwargs))
        inputs = [item for item in leaves(given) if isinstance(item, (Symbol, Number))]
        constant = all(item.constant if isinstance(item, Symbol) else not item.varies for item in inputs)
        reads, learning = program.look(), paddle.is_grad_enabled()
        if any(output is not None for output in outputs):
            self.refuse(_("The rule for {name} does not cover this call: {detail}", name=name, detail="out="))
        for target in (changed, *outputs):
            if id(target) in self.reach[id(None)]:
                self.refuse(_("{name} changes a weight or a buffer while the model runs.", name=name))
                with self.pausing():
                    self.overwritten.append((target, np.array(target)))
        with self.pausing():
            result = function(*plain(args), **plain(kwargs))
        if changed is None and packed(result) is None:
            if not any(isinstance(item, Symbol) for item in inputs):
                fixed(inputs)
            elif not constant and not here().only_checks:
                self.refuse(_("{name} hands a tensor's values to Python, where a trace can't follow them.", name=name))
            return result
        if rule is None and changed is None and (followed := self._looked_into(function, args, kwargs)) is not None:
            return followed
        if changed is not None:
            for other in (value for caller in self.stack for value in caller.values.values()):
                if isinstance(other, Symbol) and other.storage is inputs[0].storage:
                    other.version = -1
            made = self.adopt(changed, constant, in_place=changed)[1]
        else:
            result, made = self.adopt(result, constant)
        code, problem = "", _("There is no rule for {name}.", name=name)
        if rule:
            self.rules.append(rule)
            known = {"_result": made, "_mode": program.training, "_ever": self._ever}
            code, problem = self._write(name, lambda: str(rule.apply(function, given[0], given[1], known)))
        code = code or f"[{', '.join(item.code for item in inputs)}]"  # what it needs may have problems too
        for symbol in leaves(made):
            symbol.storage = inputs[0].storage if name.split(".")[-1] in VIEWS and inputs else symbol.storage
            symbol.constant = constant and not problem and not any(word in code for word in ("rand", "dropout"))
        program.steps.append(Step(code, codes_of(made), here(outside_paddle=True), reads, problem))
        self._stop_unless(learning or constant, result)
        return result

    def _updated(self, name: str, rule: Rule | None, function: Any, args: Any, kwargs: Any, targets: list[Any]) -> Any:
        """The layer's own buffer, if this call changes it in train mode. It is noted, but keeps its values."""
        own = self.program.layer._buffers.values() if self.program.layer and self.program.training else ()
        buffer = next((target for target in targets if target is not None and id(target) in map(id, own)), None)
        if buffer is None or not args:
            return None
        if name == "paddle.assign":
            value = args[0]
        elif name in ("Tensor.set_value", "Tensor.copy_") and args[1:]:
            value = args[1]
        elif buffer is args[0]:
            value = buffer.clone()
            self.operation(name, rule, function, (value, *args[1:]), kwargs)
        else:
            return None
        return buffer if self._assign(buffer, value) else None

    def _assign(self, buffer: Any, value: Any) -> bool:
        """Write the update of a buffer, if the value fits it."""
        old, new = self.read(buffer), self.read(value)
        if not isinstance(new, Symbol) or (new.sizes, new.dtype) != (old.sizes, old.dtype):
            return False
        is_stopped = new.stopped or new.constant or "float" not in new.dtype
        self.program.add(f"{UPDATE}{old}, {new if is_stopped else f'ops.stop_gradient({new})'})", None, keep=True)
        return True

    @contextmanager
    def _buffers(self, program: Program) -> Iterator[None]:
        """`self.mean = ...` puts another tensor in a buffer's place. The port assigns that when the call ends."""
        before = dict(program.layer._buffers)
        yield
        for name, buffer in before.items() if program.training else ():
            value = program.layer._buffers.get(name)
            # Paddle files any tensor that is set as an attribute among the buffers, so some are mere scratch space.
            is_state = id(buffer) in self.used or name not in program.layer._non_persistable_buffer_names_set
            if is_state and id(value) in program.objects and buffer is not None and self._assign(buffer, value):
                program.layer._buffers[name] = buffer

    def _ever(self, holds: bool) -> bool:
        place = here(outside_paddle=True)
        if holds:
            self.marked.add(place)
        return place in self.marked

    def _looked_into(self, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        """Paddle writes many functions by way of others. The result, if all of those can be ported; or else None."""
        if not isinstance(function, FunctionType):
            return None
        program, steps, problems = self.program, len(self.program.steps), len(self.problems)
        with suppress(Exception):  # a kernel takes no stand-in for a size
            result = function(*args, **kwargs)
            is_known = all(id(item) in program.objects for item in leaves(packed(result)))
            if is_known and not self.problems[problems:] and not any(step.problem for step in program.steps[steps:]):
                return result
        del self.problems[problems:]  # the user should hear of the function that they called, and not of its parts
        for step in program.steps[steps:]:
            step.problem, step.keep = "", False
        return None

    def _stop_unless(self, learning: bool, result: Any) -> None:
        if not learning:  # under `paddle.no_grad()`
            self.stopped.update({id(item): item for item in leaves(result)})

    def own_gradient(self, apply: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        """`PyLayer.apply`, whose first argument is the class."""
        cls, *given = args
        with self.pausing():
            is_usual = own_gradients.has_usual_gradient(cls, plain(given), plain(kwargs))
            is_scaled = not is_usual and own_gradients.only_scales_gradient(cls, plain(given), plain(kwargs))
        if is_usual:
            return cls.forward(own_gradients.Context(), *given, **kwargs)
        if is_scaled:
            parts = own_gradients.input_output_and_slope(cls, given, kwargs)
            return self.operation(cls.__name__, own_gradients.WITH_SLOPE, lambda x, output, slope: output, parts, {})
        return self.operation(f"{cls.__name__}.backward", None, apply, args, kwargs)

    def stop(self, function: Any, args: Any, kwargs: Any) -> None:
        """`tensor.stop_gradient = flag`"""
        tensor, flag = args
        if id(tensor) in self.reach[id(None)]:
            if flag != tensor.stop_gradient:
                self.refuse(_("{name} changes a weight or a buffer while the model runs.", name="stop_gradient"))
        elif flag:
            self.stopped[id(tensor)] = tensor

    def shape(self, function: Any, args: Any, kwargs: Any) -> list[Any]:
        return self.read(args[0]).shape

    def shape_tensor(self, function: Any, args: Any, kwargs: Any) -> Shape:
        return Shape(self.read(next(iter((*args, *kwargs.values())))).shape)

    def square_root(self, function: Any, args: Any, kwargs: Any) -> Any:
        number: Any = args[0]
        is_symbolic = isinstance(number, Number)
        return number**0.5 if is_symbolic else function(*args, **kwargs)

    def size(self, function: Any, args: Any, kwargs: Any) -> Any:
        return reduce(mul, self.read(args[0]).shape, 1)

    def length(self, function: Any, args: Any, kwargs: Any) -> int:
        return fixed(self.read(args[0]).shape[0])

    def leaf(self, forward: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        """The `forward` of a class that has a rule."""
        layer, program = args[0], self.program
        name, rule = type(layer).__name__, layer_rule(layer)[1]
        code = "super().construct" if layer is program.layer else self.reach[id(program.layer)].get(id(layer))
        if rule is None or code is None:  # made on the spot, as in `nn.ReLU()(x)`
            return forward(*args, **kwargs)
        bound = inspect.signature(forward).bind(*args, **kwargs)
        bound.apply_defaults()
        given = list(mapped(self.read, bound.args[1:]))
        while given and given[-1] is None:
            given.pop()
        cell, problem = self._write(name, lambda: rule.write(layer, *given))
        if tree.has_hooks(layer):
            problem = _("{name} has a hook, which its rule can't port.", name=name)
        learns_statistics = hasattr(layer, "_variance")
        if layer.training != program.training and (learns_statistics or "Dropout" in name):
            problem = _("{name} is kept in another mode than the model.", name=name)
        self.cells.setdefault(id(layer), cell)
        self.used.add(id(layer))
        self.rules.append(rule)
        if layer is not program.layer and not tree.is_leaf(layer):  # a subclass's `forward` was called by that name
            code, given = f"{cell.partition('(')[0]}.construct", [code, *given]
        call = self._write(name, lambda: f"{code}({', '.join(map(str, given))})")[0]
        if activation := isinstance(layer, paddle.nn.BatchNorm) and layer._act:  # Paddle's older layer includes it
            known = RULES.get(inspect.unwrap(getattr(paddle.nn.functional, activation, len)))
            call = known.write(call) if known else call
            problem = problem if known else _("There is no rule for {name}.", name=activation)
        reads, learning = program.look(), paddle.is_grad_enabled()
        training, layer.training = layer.training, False  # the shapes are the same, and its statistics stay
        try:
            with self.pausing():
                result = forward(*plain(args), **plain(kwargs))
        finally:
            layer.training = training
        result, made = self.adopt(result)
        program.steps.append(Step(call, codes_of(made), here(outside_paddle=True), reads, problem, learns_statistics))
        self._stop_unless(learning, result)
        return result

    def call(self, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        """A call of any other layer, which becomes a program of its own."""
        layer, caller = args[0], self.program
        code = self.reach[id(caller.layer)].get(id(layer))
        if tree.is_leaf(layer) or code is None or layer is caller.layer:
            return function(*args, **kwargs)
        self._check_dice()
        passed, by_position = [], True
        for name, item in named_arguments(layer, args[1:], kwargs).items():
            if (parts := packed(item)) is None:
                by_position = False
            else:
                written = self._write(name, lambda parts=parts: repr(mapped(self.read, parts)))[0]  # type: ignore[misc]
                passed.append(written if by_position else f"{name}={written}")
        reads, program = caller.look(), Program(layer, caller.training, sys._getframe(), positions=len(args) - 1)
        if layer.training != caller.training:
            self.refuse(_("{name} is kept in another mode than the model.", name=type(layer).__name__))
        self.used.add(id(layer))
        self.programs[id(layer)].append(program)
        self.stack.append(program)
        try:
            inner_args, inner_kwargs = self.adopt((args[1:], kwargs))[0]
            for name, item in named_arguments(layer, inner_args, inner_kwargs).items():
                if (parts := packed(item)) is not None:
                    program.receive(name, codes_of(mapped(lambda part: program.objects[id(part)], parts)))
            with self._settings(program), self._buffers(program):
                result = function(layer, *inner_args, **inner_kwargs)
            self._check_dice()
            parts = packed(result, collapse=caller.layer is not None)
            returned = self._write("return", lambda: repr(mapped(self.read, parts)))[0]
            program.result = Step(returned, None, home_of(layer), program.look(), keep=True)
        finally:
            self.stack.pop()
            program.anchor = program.forward = None
        result, made = self.adopt(result)
        targets = codes_of(mapped(lambda part: caller.objects[id(part)], packed(result)))
        keep = any(step.keep for step in program.steps)
        caller.steps.append(Step(f"{code}({', '.join(passed)})", targets, here(outside_paddle=True), reads, "", keep))
        return result

    def _check_dice(self) -> None:
        before, self.dice = self.dice, _dice()
        if before != self.dice and self.program.layer is not None:
            self.refuse(_("It draws random numbers with Python or NumPy."), home_of(self.program.layer))

    @contextmanager
    def _settings(self, program: Program) -> Iterator[None]:
        """Let the layer's numbers stand for themselves, so that `self.num_heads` is written as such."""
        held = vars(program.layer)
        settings = {
            name: Number(item, f"self.{name}", program, False)
            for name, item in held.items()
            if type(item) in (int, float) and math.isfinite(item) and tree.is_free(name)
            if layer_rule(program.layer)[0] is None
        }
        held.update(settings)
        try:
            yield
        finally:
            for name, number in settings.items():
                held[name] = plain(held[name])
                if number.used and held[name] != number.value:
                    self.refuse(_("It changes self.{name} from call to call.", name=name), home_of(program.layer))


def codes_of(made: Any) -> Any:
    """The placeholders of symbols, as nested tuples."""
    if isinstance(made, (tuple, list)):
        return tuple(map(codes_of, made))
    return getattr(made, "code", None)
