"""Inputs and results as plain values, which can be compared, and sent between processes as JSON."""

from __future__ import annotations

import base64
import dataclasses
import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from course_utils.messages import _

NUMERIC = "biufc"


def plain(value: Any) -> Any:
    """A copy made of None, numbers, text, bytes, lists, tuples, sets, dicts and NumPy arrays alone."""
    if isinstance(value, (np.ndarray, np.generic)):
        return np.array(value)[()] if value.dtype.kind in NUMERIC else plain(value.tolist())
    if value is None:
        return None
    for kind in (bool, int, float, bytes):
        if isinstance(value, kind):
            return kind(value)  # type: ignore[arg-type]
    if isinstance(value, str):
        return "".join(value)  # an ordinary string, even of a subclass
    for method in ("asnumpy", "numpy"):  # a MindSpore or Paddle tensor
        if callable(getattr(value, method, None)):
            return plain(getattr(value, method)())
    if dataclasses.is_dataclass(value):
        return plain(vars(value))
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, Iterable):
        container = tuple if isinstance(value, tuple) else set if isinstance(value, (set, frozenset)) else list
        return container(map(plain, value))
    return f"<{type(value).__name__}>"


def encode(value: Any) -> Any:
    """A plain value as JSON content."""
    if isinstance(value, (np.ndarray, np.generic)):
        return ["array", value.dtype.str, value.shape, base64.b64encode(value.tobytes()).decode()]
    if isinstance(value, bytes):
        return ["bytes", base64.b64encode(value).decode()]
    if isinstance(value, dict):
        return ["dict", *(encode(pair) for pair in value.items())]
    if isinstance(value, (list, tuple, set)):
        return [type(value).__name__, *map(encode, value)]
    return value


def decode(content: Any) -> Any:
    """The reverse of `encode`. It builds nothing but plain values, whoever wrote `content`."""
    if not isinstance(content, (list, dict)):
        return content
    kind, *rest = content
    if kind == "array":
        dtype, shape, data = rest
        # An empty array costs nothing to send, yet may claim a billion rows.
        if np.dtype(dtype).kind not in NUMERIC or (not data and math.prod(filter(None, shape)) > 10**6):
            raise ValueError(_("not a plain array: {dtype}, {shape}", dtype=dtype, shape=shape))
        return np.frombuffer(base64.b64decode(data), dtype).reshape(shape).copy()[()]
    if kind == "bytes":
        return base64.b64decode(rest[0])
    return {"list": list, "tuple": tuple, "set": set, "dict": dict}[kind](map(decode, rest))


def same(expected: Any, actual: Any, tolerance: float = 1e-5, exact_dtype: bool = False) -> bool:
    """Whether two plain values agree. Lists, tuples and arrays may stand for each other, but shapes must match."""
    numbers = (np.ndarray, np.generic, int, float)
    is_typed = isinstance(expected, (np.ndarray, np.generic))
    if exact_dtype and is_typed and expected.dtype != getattr(actual, "dtype", "object"):
        return False
    if isinstance(expected, numbers) and isinstance(actual, numbers):
        first, second = np.asarray(expected), np.asarray(actual)
        if first.shape != second.shape:
            return False
        if first.dtype.kind not in "fc" or second.dtype.kind not in NUMERIC:
            return bool(np.array_equal(first, second))
        return bool(np.allclose(second, first, rtol=tolerance, atol=tolerance, equal_nan=True))
    if isinstance(expected, dict) and isinstance(actual, dict):
        return expected.keys() == actual.keys() and all(
            same(item, actual[key], tolerance, exact_dtype) for key, item in expected.items()
        )
    rows = (list, tuple, np.ndarray)
    if isinstance(expected, rows) and isinstance(actual, rows):
        return len(expected) == len(actual) and all(
            same(one, other, tolerance, exact_dtype) for one, other in zip(expected, actual)
        )
    if isinstance(expected, (*numbers, *rows)) or isinstance(actual, (*numbers, *rows)):
        return False
    return bool(expected == actual)


def show(value: Any, limit: int = 600) -> str:
    """A plain value as a learner would type it, with an array's shape and dtype."""
    with np.printoptions(precision=6, threshold=60, edgeitems=2, linewidth=90):
        if isinstance(value, np.ndarray):
            text = np.array2string(value, separator=", ")
            note = _("  (shape {shape}, {dtype})", shape=value.shape, dtype=value.dtype)
        else:
            text, note = repr(value), f"  ({value.dtype})" if isinstance(value, np.generic) else ""
    return (text if len(text) <= limit else text[:limit] + " …") + note
