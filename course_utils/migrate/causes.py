"""Naming the likely cause of a difference: from weights and settings, or by trying the usual mistakes."""

from __future__ import annotations

import inspect
from collections.abc import Callable

import numpy as np
import paddle

from course_utils.messages import _
from course_utils.migrate.pairing import Pair, Weight
from course_utils.migrate.settings import describe, quiet_settings
from course_utils.migrate.tracing import Call, record
from course_utils.weights.parity import measure

Same = Callable[[np.ndarray, np.ndarray], bool]


def _wrong_weight(weight: Weight) -> str | None:
    expected, actual = weight.value(), weight.held()
    if weight.padding_row is not None:  # the layer's output shows whether that row matters
        expected[weight.padding_row] = actual[weight.padding_row]
    if np.array_equal(expected.astype(actual.dtype, copy=False), actual):
        return None
    if np.array_equal(expected.T, actual):
        return _("{name} is not transposed: Paddle keeps (in, out), and MindSpore (out, in).", name=weight.name)
    return _("{name} was not copied, or has changed since.", name=weight.name)


def faults(pair: Pair) -> list[str]:
    """What is wrong with a pair whatever its outputs: its weights, and settings that may bite only later."""
    weights = filter(None, map(_wrong_weight, pair.weights))
    return [*pair.problems, *weights, *describe(quiet_settings(pair.layer, pair.cell))]


def _other_gelu(previous: np.ndarray, expected: np.ndarray, actual: np.ndarray, same: Same) -> str | None:
    if previous.shape != expected.shape or previous.dtype != np.float32:
        return None
    x = paddle.to_tensor(previous)
    forms = {"exact": paddle.nn.functional.gelu(x).numpy(), "tanh": paddle.nn.functional.gelu(x, True).numpy()}
    for theirs, ours in (("exact", "tanh"), ("tanh", "exact")):
        if same(forms[theirs], expected) and same(forms[ours], actual):
            return describe({"gelu": (theirs, ours)})[0]
    return None


def _scaled(call: Call, expected: np.ndarray, actual: np.ndarray, same: Same) -> str | None:
    if expected.dtype.kind != "f" or not actual.any():
        return None
    factor = float(np.abs(expected).sum() / np.abs(actual).sum())
    if abs(factor - 1) < 1e-3 or not same(expected, actual * factor):
        return None
    cause = _("Paddle's values are {factor:.4g} times MindSpore's.", factor=factor)
    while call.caller:
        call = call.caller
    if any(getattr(layer, "mode", None) == "downscale_in_infer" for layer in call.layer.sublayers(include_self=True)):
        cause += _(' For a dropout with mode="downscale_in_infer", multiply by 1 - p afterwards, in both modes.')
    return cause


def _missing_mask(call: Call, at_input: bool, actual: np.ndarray, same: Same) -> str | None:
    """Whether Paddle computes what the cell did once the nearest mask hides nothing."""
    outer = call.caller if at_input else call
    while outer:
        bound = inspect.signature(outer.layer.forward).bind(*outer.args, **outer.kwargs)
        for name, mask in list(bound.arguments.items()):
            if "mask" in name and isinstance(mask, paddle.Tensor):
                for blank in (paddle.zeros_like(mask), paddle.ones_like(mask)):
                    bound.arguments[name] = blank
                    for again in record(outer.layer, *bound.args, **bound.kwargs)[id(call.layer)]:
                        results = [again.input] if at_input else again.outputs
                        if any(result is not None and same(result, actual) for result in results):
                            return _(
                                "The attention mask is missing: without its {name}, Paddle gives the same.", name=name
                            )
                return None
        outer = outer.caller
    return None


def _some_samples(expected: np.ndarray, actual: np.ndarray, same: Same) -> str | None:
    samples = len(expected) if expected.ndim else 0
    differing = [index for index in range(samples) if not same(expected[index], actual[index])]
    if 0 < len(differing) < samples:
        return _(
            "Only samples {differing} differ. If these are the padded ones, a mask or the lengths are missing.",
            differing=differing[:5],
        )
    return None


def from_values(
    call: Call, at_input: bool, previous: np.ndarray, expected: np.ndarray, actual: np.ndarray, tolerance: float
) -> str | None:
    """The mistake that turns `expected` into `actual`, at a call's input or output, where no setting tells.

    `previous` is the last array on which the two models agreed.
    """
    if expected.shape != actual.shape:
        return None

    def same(first: np.ndarray, second: np.ndarray) -> bool:
        return measure("layer", "", first, second, tolerance).ok

    return (
        _other_gelu(previous, expected, actual, same)
        or _scaled(call, expected, actual, same)
        or _missing_mask(call, at_input, actual, same)
        or _some_samples(expected, actual, same)
    )
