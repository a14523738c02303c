"""Comparing layer by layer. Each cell gets Paddle's input and hands on Paddle's output, so errors don't pile up."""

from __future__ import annotations

from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import mindspore as ms
import numpy as np
import paddle

from course_utils.messages import _
from course_utils.migrate import causes
from course_utils.migrate.kinds import describe, kind_of, telling_settings
from course_utils.migrate.pairing import Pair
from course_utils.migrate.tracing import Call, map_tensors, record, tensors_in, to_numpy
from course_utils.weights.parity import PILED_UP, Check, measure, worst

WHOLE = "(model)"  # the name of the outermost layer, whose path is empty
TANH_GAP = 1.1e-4
CRASHES = (RuntimeError, ValueError, TypeError, IndexError)


def _fitted(reference: np.ndarray | None, shape: tuple[int, ...]) -> np.ndarray | None:
    """`reference` in a cell's shape, if the port only merges the leading axes, or leaves a repeated one out."""
    if reference is None or reference.shape == shape:
        return reference
    if reference.size == np.prod(shape) and reference.ndim != len(shape) and reference.shape[-1:] == shape[-1:]:
        return reference.reshape(shape)
    if reference.ndim and reference.shape[1:] in (shape, shape[1:]) and reference[0].size == np.prod(shape):
        return reference[0].reshape(shape) if (reference == reference[0]).all() else None
    return None


def _swapping(arrays: list[np.ndarray | None], value: Any) -> Any:
    """`value` with its first tensors replaced by `arrays`; None keeps a tensor."""
    queue = iter(arrays)
    return map_tensors(lambda old: old if (new := next(queue, None)) is None else ms.Tensor(new, old.dtype), value)


def _measure(stage: str, name: str, expected: np.ndarray, actual: np.ndarray, tolerance: float) -> Check:
    """`measure`, but no port is blamed for MindSpore's CPU tanh, which is up to 1e-4 off where it nears 1."""
    check = measure(stage, name, expected, actual, tolerance)
    if not check.ok and check.difference is not None and check.difference < TANH_GAP:
        rest = np.abs(np.abs(actual) - 1) > 1e-3
        if measure(stage, name, expected[rest], actual[rest], tolerance).ok:
            return replace(check, ok=True, limit=TANH_GAP)
    return check


class _Guide:
    """Hooks that check a cell's run against Paddle's recorded one, and put it back on track after every layer."""

    def __init__(
        self, pairs: list[Pair], calls: dict[int, list[Call]], faults: dict[Pair, list[str]], tolerance: float
    ) -> None:
        self.root, self.calls, self.faults, self.tolerance = pairs[0], calls, dict(faults), tolerance
        self.paths = {id(layer): path for path, layer in self.root.layer.named_sublayers()}
        self.pairs = {id(pair.cell): pair for pair in pairs}
        self.checks: list[Check] = []
        self.started: Counter[Pair] = Counter()
        self.running: list[tuple[Pair, Call | None]] = []
        self.agreed = np.empty(0)

    def same(self, expected: np.ndarray, actual: np.ndarray) -> bool:
        return measure("layer", "", expected, actual, self.tolerance).ok

    def cause(self, call: Call, at_input: bool, expected: np.ndarray, actual: np.ndarray) -> str:
        found = causes.from_values(call, at_input, self.agreed, expected, actual, self.same)
        modes = ["train" if model.training else "eval" for model in (self.root.layer, self.root.cell)]
        return found or " ".join(describe({"mode": tuple(modes)})) or _("Compare forward with construct here.")

    def before(self, cell: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        pair = self.pairs[id(cell)]
        recorded, index = self.calls[id(pair.layer)], self.started[pair]
        call = recorded[index] if index < len(recorded) else None
        self.started[pair] += 1
        given = tensors_in((args, kwargs))
        if call is None or not pair.is_leaf or not given:
            self.running.append((pair, call))
            return None
        actual = to_numpy(given[0])
        expected = _fitted(call.input, actual.shape)
        self.running.append((pair, None if expected is None else call))
        if expected is None:  # another layout, perhaps on purpose: the checks further on decide
            return None
        if not (check := _measure("layer", "", expected, actual, self.tolerance)).ok:
            name = self.paths.get(id(call.caller.layer), WHOLE) if call.caller else WHOLE
            cause = _("Just before {layer}: {cause}", layer=pair.path, cause=self.cause(call, True, expected, actual))
            self.checks.append(replace(check, name=name, cause=cause))
        self.agreed = expected
        return _swapping([expected], (args, kwargs))

    def after(self, cell: Any, args: Any, output: Any) -> Any:
        pair, call = self.running.pop()
        if call is None or getattr(pair.cell, "activation_flag", False):  # a Dense may include the next layer
            return None
        actuals = [to_numpy(tensor) for tensor in tensors_in(output)][: len(call.outputs)]
        fitted = [_fitted(reference, actual.shape) for reference, actual in zip(call.outputs, actuals)]
        if pair.is_leaf:  # given the same input, another shape is an error
            fitted = [reference if array is None else array for array, reference in zip(fitted, call.outputs)]
        compared = [(expected, actual) for expected, actual in zip(fitted, actuals) if expected is not None]
        if not compared:
            return None
        tolerance = self.tolerance * (PILED_UP if kind_of(pair.layer) in ("LSTM", "GRU") else 1)  # many steps in one
        checks = [_measure("layer", pair.path or WHOLE, *both, tolerance) for both in compared]
        check, found = worst(checks), self.faults.pop(pair, [])
        if not check.ok:
            found = found + describe(telling_settings(pair.layer, pair.cell) if pair.is_leaf else {})
            found = [*(found or [self.cause(call, False, *compared[checks.index(check)])]), check.cause]
        self.checks.append(replace(check, ok=not found, cause=" ".join(found).strip()))
        self.agreed = compared[0][0]
        return _swapping(fitted, output)

    def run(self, pairs: list[Pair], inputs: list[np.ndarray]) -> list[Check]:
        with ExitStack() as hooks:
            for pair in pairs:
                hooks.callback(pair.cell.register_forward_pre_hook(self.before, with_kwargs=True).remove)
                hooks.callback(pair.cell.register_forward_hook(self.after).remove)
            try:
                self.root.cell(*map(ms.Tensor, inputs))
            except CRASHES as error:
                pair = self.running[-1][0] if self.running else self.root
                cause = " ".join([*self.faults.pop(pair, []), _crash(error)])
                self.checks.append(Check("layer", pair.path or WHOLE, False, cause=cause))
        for pair, found in self.faults.items():  # layers that did not run, or could not be compared
            if found or kind_of(pair.layer) and pair.path:
                cause = " ".join(found) or _("Only its weights and settings were compared.")
                self.checks.append(Check("layer", pair.path or WHOLE, not found, cause=cause))
        return self.checks


def _crash(error: Exception) -> str:
    first_line = str(error).strip().partition("\n")[0]
    return _("MindSpore raised {kind}: {error}", kind=type(error).__name__, error=first_line)


def _free_run(pairs: list[Pair], inputs: list[np.ndarray], expected: list[np.ndarray], tolerance: float) -> Any:
    """The checks of the cell's own outputs, and how often each cell was called (None if the run broke off)."""
    counts: Counter[int] = Counter()
    with ExitStack() as hooks:
        for pair in pairs:
            hooks.callback(pair.cell.register_forward_pre_hook(lambda cell, args: counts.update([id(cell)])).remove)
        try:
            actual = [to_numpy(tensor) for tensor in tensors_in(pairs[0].cell(*map(ms.Tensor, inputs)))]
        except CRASHES as error:
            return [Check("output", WHOLE, False, cause=_crash(error))], None
    if len(actual) != len(expected) or not expected:
        cause = _("Paddle returns {theirs} tensors, and MindSpore {ours}.", theirs=len(expected), ours=len(actual))
        return [Check("output", WHOLE, False, cause=cause)], counts
    checks = [_measure("output", str(i), *both, PILED_UP * tolerance) for i, both in enumerate(zip(expected, actual))]
    return checks, counts


def compare_layers(
    pairs: list[Pair], faults: dict[Pair, list[str]], inputs: list[np.ndarray], tolerance: float
) -> list[Check]:
    """A check for each call of each layer, in the order in which they end; then for the whole model's outputs."""
    calls = record(pairs[0].layer, *map(paddle.to_tensor, inputs))
    outputs, counts = _free_run(pairs, inputs, calls[id(pairs[0].layer)][0].outputs, tolerance)
    # A layer that one side calls more often, such as a shared ReLU, can't be matched call by call.
    guided = [pair for pair in pairs if counts is None or counts[id(pair.cell)] == len(calls[id(pair.layer)])]
    layers = _Guide(pairs, calls, faults, tolerance).run(guided, inputs)
    if all(check.ok for check in layers):
        cause = _("No layer differs by itself: small differences add up, or it is in a part that could not be paired.")
        outputs = [check if check.ok or check.cause else replace(check, cause=cause) for check in outputs]
    return layers + outputs
