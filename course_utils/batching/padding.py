"""From rows of different lengths to a rectangle, and what the filling costs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from course_utils.batching.checks import as_lengths
from course_utils.batching.widths import fitting_width
from course_utils.errors import CourseError
from course_utils.messages import N_


def pad(
    sequences: Sequence[Any],
    value: float = 0,
    *,
    width: int | None = None,
    rows: int | None = None,
    dtype: DTypeLike = np.int64,
) -> np.ndarray:
    """A (rows, width) array, filled with `value` on the right and below. By default it is as small as it can be."""
    longest = max(map(len, sequences), default=0)
    shape = (len(sequences) if rows is None else rows, longest if width is None else width)
    if len(sequences) > shape[0] or longest > shape[1]:
        message = N_("{count} sequences of up to {longest} items don't fit in the shape {shape}.")
        raise CourseError(message, count=len(sequences), longest=longest, shape=shape)
    batch = np.full(shape, value, dtype=dtype)
    for row, sequence in zip(batch, sequences):
        items = np.asarray(sequence)
        if items.size and items.dtype.kind == "f" and batch.dtype.kind != "f":
            raise CourseError(
                "Padding as {dtype} would cut off these fractions. Pass dtype='float32'.", dtype=batch.dtype
            )
        row[: len(items)] = items
    return batch


def length_mask(lengths: ArrayLike, width: int | None = None) -> np.ndarray:
    """(rows, width) booleans: true at real items, false at padding."""
    column = np.asarray(lengths)[:, None]
    return np.arange(column.max(initial=0) if width is None else width) < column


def padding_share(lengths: ArrayLike, batches: Iterable[Sequence[int]], widths: ArrayLike | None = None) -> float:
    """The share of padding when each batch is as wide as its longest row, or as the first of `widths` that fits.

    With tuples as lengths, each field is padded on its own. Filler rows are not counted.
    """
    array = as_lengths(lengths, tuples=widths is None)
    real = cells = 0
    for batch in batches:
        chosen = array[list(batch)]
        longest = int(chosen.max(axis=0).sum())
        real += int(chosen.sum())
        cells += len(chosen) * (longest if widths is None else fitting_width(longest, widths))
    return 1 - real / cells if cells else 0.0
