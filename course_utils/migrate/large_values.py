"""Comparing once more with large activations. On small ones, a ReLU would pass for a ReLU6."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from course_utils.errors import CourseError
from course_utils.messages import _, paragraph
from course_utils.migrate.guide import ends_elsewhere
from course_utils.migrate.kinds import RECURRENT, kind_of
from course_utils.migrate.layers import Setup, check_layers, run_paddle
from course_utils.migrate.pairing import Pair
from course_utils.migrate.tracing import TENSORS, hooked, to_numpy
from course_utils.weights.parity import LARGE_VALUES, Check, largest, worst

PEAK = 12.0  # well past the corners of ReLU6, hardswish and their like
LOOSER = 1000  # this looks for another function, not for rounding, which a sharp softmax magnifies


def _is_float_tensor(value: Any) -> bool:
    return isinstance(value, TENSORS) and "float" in str(value.dtype).lower()


def compare_large_values(setup: Setup, pairs: list[Pair]) -> list[Check]:
    """Scale up what comes out of each layer with weights, and what goes into each without, alike in both models."""
    leaves = [pair for pair in pairs if pair.is_leaf and not ends_elsewhere(pair)]
    pair_of = {id(module): pair for pair in leaves for module in (pair.layer, pair.cell)}
    factors: dict[Pair, float] = {}  # Paddle runs first, so its values set them

    def scaled(module: Any, tensor: Any) -> Any:
        pair = pair_of[id(module)]
        if pair not in factors:
            peak = largest(to_numpy(tensor))
            factors[pair] = PEAK / peak if 1e-30 < peak < PEAK else 1.0
        return tensor * factors[pair]

    def before(module: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if args and _is_float_tensor(args[0]) and not kind_of(pair_of[id(module)].layer):
            return (scaled(module, args[0]), *args[1:]), kwargs
        return None

    def after(module: Any, args: Any, output: Any) -> Any:
        kind = kind_of(pair_of[id(module)].layer)
        if kind and kind.removesuffix("Cell") not in RECURRENT and _is_float_tensor(output):  # a state stays as it is
            return scaled(module, output)
        return None

    with hooked([module for pair in leaves for module in (pair.layer, pair.cell)], before, after):
        try:
            calls = run_paddle(setup)
        except CourseError:  # the model is not made for such values: one serves as an index, perhaps
            return []
        checks = check_layers(replace(setup, tolerance=LOOSER * setup.tolerance), pairs, calls, {})

    measured = [check for check in checks if check.difference not in (None, np.inf)]  # an overflow proves nothing
    note = _("It shows only on larger values than these inputs give.")
    failures = [replace(check, cause=paragraph([check.cause, note])) for check in measured if not check.ok]
    closest = [worst(measured)] if measured else []
    return [replace(check, stage=LARGE_VALUES) for check in failures or closest]
