"""Weight files as arrays. A pickle may only rebuild arrays, so opening a model never runs its code."""

from __future__ import annotations

import pickle
import zipfile
from collections import OrderedDict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from course_utils.errors import CourseError
from course_utils.messages import _
from course_utils.weights.checkpoint import Arrays

_HARMLESS = {
    ("numpy", "ndarray"),
    ("numpy", "dtype"),
    ("builtins", "tuple"),
    ("__builtin__", "tuple"),
    ("_codecs", "encode"),
}
_STORAGES = {"FloatStorage": "<f4", "HalfStorage": "<f2", "BFloat16Storage": "<u2", "LongStorage": "<i8"}


class _ArrayUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        if module in ("numpy.core.multiarray", "numpy._core.multiarray") and name == "_reconstruct":
            return np.empty(0).__reduce__()[0]
        if (module, name) in _HARMLESS:
            return super().find_class(module, name)
        raise pickle.UnpicklingError(
            _("it asks to run {module}.{name}, and a weight file may only hold arrays", module=module, name=name)
        )


def _read_paddle(file: Path) -> Arrays:
    with file.open("rb") as stream:
        state = _ArrayUnpickler(stream, encoding="latin1").load()
    values = {name: value[1] if isinstance(value, tuple) else value for name, value in state.items()}
    return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}


class _TorchUnpickler(_ArrayUnpickler):
    """Gives each tensor as (storage key, dtype, offset, shape, strides); the bytes are elsewhere in the file."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("torch._utils", "_rebuild_tensor_v2"):
            return lambda storage, offset, shape, strides, *_: (*storage, offset, shape, strides)
        return _STORAGES[name] if module == "torch" and name in _STORAGES else super().find_class(module, name)

    def persistent_load(self, saved: Any) -> tuple[str, np.dtype]:
        return saved[2], np.dtype(saved[1])


def _read_torch(file: Path) -> Arrays:
    """Many Chinese models are published only in this form, and the course does not install PyTorch."""
    with file.open("rb") as stream:
        is_zip = stream.read(2) == b"PK"
        stream.seek(0)
        if is_zip:
            archive = zipfile.ZipFile(stream)
            members = {name.partition("/")[2]: name for name in archive.namelist()}
            state = _TorchUnpickler(archive.open(members["data.pkl"])).load()
            storages = {key: archive.read(members[f"data/{key}"]) for key in {tensor[0] for tensor in state.values()}}
        else:  # before PyTorch 1.6: three header pickles, the tensors, the storages' order, then each with its length
            *_unused, state, order = (_TorchUnpickler(stream).load() for _unused in range(5))
            sizes = {key: dtype.itemsize for key, dtype, *_unused in state.values()}
            storages = {key: stream.read(int.from_bytes(stream.read(8), "little") * sizes[key]) for key in order}
    return {
        name: np.ndarray(shape, dtype, storages[key], offset * dtype.itemsize, [s * dtype.itemsize for s in strides])
        for name, (key, dtype, offset, shape, strides) in state.items()
    }


def _varint(message: memoryview, at: int) -> tuple[int, int]:
    """The protobuf number that begins at `at`, and where it ends. Each byte has seven of its bits, the lowest first."""
    number, shift = 0, 0
    while True:
        byte = message[at]
        number |= (byte & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if byte < 0x80:
            return number, at


def _fields(message: memoryview) -> Iterator[tuple[int, Any]]:
    """Each field of a protobuf message with its number. A checkpoint's fields are whole numbers or bytes."""
    at = 0
    while at < len(message):
        key, at = _varint(message, at)
        value, at = _varint(message, at)
        number, wire_type = divmod(key, 8)
        if wire_type == 0:
            yield number, value
        else:  # `value` is the length of the bytes that follow
            yield number, message[at : at + value]
            at += value


def _read_mindspore(file: Path) -> Arrays:
    """A list of entries {1: name, 2: {1: each dimension, 2: type, 3: bytes}}. A large tensor takes several."""
    slices: dict[str, list[np.ndarray]] = {}
    shapes = {}
    for _number, entry in _fields(memoryview(file.read_bytes())):
        parts = dict(_fields(entry))
        name, tensor = str(parts[1], "utf-8"), dict(_fields(parts[2]))
        shapes[name] = [size for number, size in _fields(parts[2]) if number == 1]
        slices.setdefault(name, []).append(np.frombuffer(tensor[3], str(tensor[2], "ascii").lower()))
    return {name: np.concatenate(slices[name]).reshape(shape) for name, shape in shapes.items()}


def _as_float32(array: np.ndarray) -> np.ndarray:
    if array.dtype == np.uint16:  # bfloat16, which NumPy lacks
        return (array.astype(np.uint32) << 16).view(np.float32)
    return array.astype(np.float32, copy=False)


def read_arrays(file: Path) -> Arrays:
    """The float32 arrays in a .safetensors, Paddle .pdparams, PyTorch .bin or MindSpore .ckpt file."""
    read: Any = {".pdparams": _read_paddle, ".bin": _read_torch, ".ckpt": _read_mindspore}.get(file.suffix, load_file)
    try:
        arrays = read(file)
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise CourseError("{file} can't be read: {error}.", file=file, error=error) from None
    return {name: _as_float32(array) for name, array in arrays.items()}
