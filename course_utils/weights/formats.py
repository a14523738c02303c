"""Weight files as arrays. A pickle may only rebuild arrays, so opening a model never runs its code."""

from __future__ import annotations

import pickle
from collections import OrderedDict
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from course_utils.errors import CourseError
from course_utils.weights.checkpoint import Arrays

_HARMLESS = {
    ("numpy", "ndarray"),
    ("numpy", "dtype"),
    ("builtins", "tuple"),
    ("__builtin__", "tuple"),
    ("_codecs", "encode"),
}


class _ArrayUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        if module in ("numpy.core.multiarray", "numpy._core.multiarray") and name == "_reconstruct":
            return np.empty(0).__reduce__()[0]
        if (module, name) in _HARMLESS:
            return super().find_class(module, name)
        raise pickle.UnpicklingError(f"it asks to run {module}.{name}, and a weight file may only hold arrays")


def _read_paddle(file: Path) -> Arrays:
    with file.open("rb") as stream:
        state = _ArrayUnpickler(stream, encoding="latin1").load()
    values = {name: value[1] if isinstance(value, tuple) else value for name, value in state.items()}
    return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}


def _as_float32(array: np.ndarray) -> np.ndarray:
    if array.dtype == np.uint16:  # how Paddle stores bfloat16
        return (array.astype(np.uint32) << 16).view(np.float32)
    return array.astype(np.float32, copy=False)


def read_arrays(file: Path) -> Arrays:
    """The float32 arrays in a .safetensors or .pdparams file."""
    try:
        arrays = load_file(file) if file.suffix == ".safetensors" else _read_paddle(file)
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise CourseError(f"{file} can't be read: {error}.") from None
    return {name: _as_float32(array) for name, array in arrays.items()}
