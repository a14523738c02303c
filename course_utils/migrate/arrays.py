"""Whether one of Paddle's arrays and one of the cell's hold the same values, in whatever layout."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from course_utils.weights.parity import Check, measure

TANH_GAP = 1.1e-4


def check_values(stage: str, name: str, expected: np.ndarray, actual: np.ndarray, tolerance: float) -> Check:
    """`measure`, but no port is blamed for MindSpore's CPU tanh, which is up to 1e-4 off where it nears 1."""
    check = measure(stage, name, expected, actual, tolerance)
    if not check.ok and check.difference is not None and check.difference < TANH_GAP:
        rest = np.abs(np.abs(actual) - 1) > 1e-3
        if measure(stage, name, expected[rest], actual[rest], tolerance).ok:
            return replace(check, ok=True, limit=TANH_GAP)
    return check


def _reshaped(reference: np.ndarray, shape: tuple[int, ...]) -> np.ndarray | None:
    """`reference` in a cell's shape, if the port only merges the leading axes, or leaves a repeated one out."""
    if reference.shape == shape:
        return reference
    if reference.size == np.prod(shape) and reference.ndim != len(shape) and reference.shape[-1:] == shape[-1:]:
        return reference.reshape(shape)
    if reference.ndim and reference.shape[1:] in (shape, shape[1:]) and reference[0].size == np.prod(shape):
        return reference[0].reshape(shape) if (reference == reference[0]).all() else None
    return None


def _transposed(reference: np.ndarray, shape: tuple[int, ...]) -> Iterator[np.ndarray]:
    """`reference` with its axes in each other order that gives this shape."""
    _unchanged, *orders = permutations(range(reference.ndim))
    return (reference.transpose(order) for order in orders if tuple(reference.shape[i] for i in order) == shape)


@dataclass(frozen=True)
class Match:
    """Paddle's array in the layout of the cell's, and how well the two agree."""

    expected: np.ndarray
    actual: np.ndarray
    check: Check
    transposed: bool = False


def match(reference: np.ndarray, actual: np.ndarray, tolerance: float) -> Match | None:
    """None if the shapes have nothing to do with each other.

    The values decide on the order of the axes, since the shape can't: a batch may be as large as a sequence is long.
    """
    plain = None
    if (expected := _reshaped(reference, actual.shape)) is not None:
        plain = Match(expected, actual, check_values("layer", "", expected, actual, tolerance))
        if plain.check.ok:
            return plain
    for expected in _transposed(reference, actual.shape):
        if (check := check_values("layer", "", expected, actual, tolerance)).ok:
            return Match(expected, actual, check, transposed=True)
    return plain
