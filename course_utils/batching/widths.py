"""Choosing the widths that batches are padded to."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from course_utils.batching.checks import as_lengths, at_least
from course_utils.errors import CourseError


def equal_widths(lengths: ArrayLike, count: int) -> list[Any]:
    """GluonNLP's bucket keys: at most `count`, evenly spaced down from the longest length. Tuples give tuples."""
    array = as_lengths(lengths)
    at_least(1, count=count)
    longest, shortest = array.max(axis=0), array.min(axis=0)
    step = np.maximum((1 + longest - shortest) // count, 1)
    return as_keys(np.array([np.maximum(longest - i * step, shortest) for i in range(count)]))


def as_keys(array: np.ndarray) -> list[Any]:
    """The distinct items of (keys,) as ints, or of (keys, fields) as tuples, in rising order."""
    return sorted(set(array.tolist() if array.ndim == 1 else map(tuple, array.tolist())))


def fitting_width(length: int, widths: ArrayLike) -> int:
    """The smallest of `widths` that holds `length` items."""
    array = np.asarray(widths)
    if length > array.max():
        raise CourseError(
            "A sequence of {length} items is longer than the largest width, {width}.", length=length, width=array.max()
        )
    return int(array[array >= length].min())


def optimal_widths(lengths: ArrayLike, count: int, *, multiple_of: int = 1) -> list[int]:
    """At most `count` rising widths that leave the least padding when each sample takes the first that fits.

    A best width is always some sample's length (rounded up to `multiple_of`), since any other could shrink. So with
    the distinct lengths in order, `cells[j]`, the fewest cells that hold the first `j`, obeys
    `cells[j] = min(cells with one width fewer[i] + values[j] * (samples[j] - samples[i]) for i < j)`.
    """
    at_least(1, count=count, multiple_of=multiple_of)
    array = as_lengths(lengths, tuples=False)
    rounded = (array + multiple_of - 1) // multiple_of * multiple_of  # rounded up
    distinct, counts = np.unique(rounded, return_counts=True)
    if count >= len(distinct):
        return distinct.tolist()
    values, samples = np.append(0, distinct), np.append(0, counts.cumsum(dtype=np.int64))
    cells, cuts = values * samples, []
    for _round in range(count - 1):
        cells, cut = _add_width(cells, values, samples)
        cuts.append(cut)
    chosen = [len(distinct)]
    for cut in reversed(cuts):
        chosen.append(cut[chosen[-1]])
    return [int(values[j]) for j in reversed(chosen) if j]


def _add_width(before: np.ndarray, values: np.ndarray, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One round of the recurrence: the new `cells`, and the best `i` for each `j`."""
    cells, cut = np.zeros_like(before), np.zeros_like(before)
    for j in range(1, len(values)):
        low = cut[j - 1]  # the best `i` never falls as `j` rises
        costs = before[low:j] + values[j] * (samples[j] - samples[low:j])
        cells[j], cut[j] = costs.min(), low + costs.argmin()
    return cells, cut
