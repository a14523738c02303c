"""Checks on the arguments that the samplers share."""

from __future__ import annotations

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from course_utils.errors import CourseError
from course_utils.messages import N_, _


def at_least(minimum: int, **values: object) -> None:
    """Refuse any of `values` that is not a whole number from `minimum` up."""
    for name, value in values.items():
        if not isinstance(value, Integral) or int(value) < minimum:
            message = N_("{name} must be a whole number of at least {minimum}, not {value!r}.")
            raise CourseError(message, name=name, minimum=minimum, value=value)


def as_numbers(values: ArrayLike, name: str) -> np.ndarray:
    """A copy of `values`, shaped (samples,) or (samples, fields)."""
    message = _("{name} must be a non-empty list of numbers, or of equally long tuples of numbers.", name=name)
    try:
        array = np.array(values)
    except ValueError as error:
        raise CourseError("{message} For sequences, pass [len(row) for row in rows].", message=message) from error
    if array.ndim not in (1, 2) or not array.size or array.dtype.kind not in "iuf" or not np.isfinite(array).all():
        raise CourseError(message)
    return array


def as_lengths(values: ArrayLike, name: str = "lengths", *, tuples: bool = True) -> np.ndarray:
    """Positive int64 lengths, shaped (samples,) or, if `tuples` allows it, (samples, fields)."""
    array = as_numbers(values, name)
    if array.ndim == 2 and not tuples:
        raise CourseError("{name} must be single numbers here. For tuples, pass the longest field of each.", name=name)
    is_wrong = (array < 1) | (array != array.astype(np.int64))
    wrong = np.nonzero(is_wrong)[0]
    if len(wrong):
        message = N_("{name} must be whole numbers from 1 up, but item {index} is {value}.")
        raise CourseError(message, name=name, index=wrong[0], value=array[wrong[0]].tolist())
    return array.astype(np.int64)
