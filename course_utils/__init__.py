"""What the lessons and the `course` command share. docs/package.md is the map. Importing it loads no framework."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from course_utils.files import PathLike
    from course_utils.qa import Reader

__version__ = "0.1.0"
ENGINES = ("onnx", "paddle", "mindspore")


def load_reader(folder: PathLike | None = None, engine: str | None = None) -> Reader:
    """The shipped reader, or the one in a folder from `course train`, `course migrate` or `save_pretrained`.

    `engine` is what computes: one of `ENGINES`. By default that is ONNX Runtime, which is the fastest. It is MindSpore
    if `COURSE_DEVICE=Ascend`, or if there is no Paddle to export the model from.
    """
    # Imported only now, so that `course --help` does not wait for NumPy.
    import sys
    from importlib import import_module
    from importlib.util import find_spec
    from pathlib import Path

    from course_utils import runtime, weights
    from course_utils.errors import CourseError, DiskError
    from course_utils.messages import _

    if engine not in (None, *ENGINES):
        raise CourseError("Unknown engine {engine!r}: choose from {names}.", engine=engine, names=", ".join(ENGINES))
    if runtime.device() == "Ascend":
        if engine not in (None, "mindspore"):
            raise CourseError("COURSE_DEVICE=Ascend, but only MindSpore runs on Ascend. Unset it, or drop the engine.")
        runtime.load_mindspore()  # without a card, this stops before any weights are read
        engine = "mindspore"
    path = weights.shipped_reader_folder() if folder is None else Path(folder).expanduser()
    if engine == "onnx":
        return import_module("course_utils.engine").make_reader(path)
    if engine is None and all(map(find_spec, ("paddlenlp", "onnxruntime"))):
        onnx = import_module("course_utils.engine")
        try:
            return onnx.make_reader(path)
        except (DiskError, onnx.NotExportable) as error:
            print(_("{reason} The reader runs in Paddle instead, more slowly.", reason=error), file=sys.stderr)
    model = weights.open_model(path)
    reading = model.how_to_read()
    framework = import_module(f"course_utils.with_{engine or ('paddle' if find_spec('paddlenlp') else 'mindspore')}")
    return framework.make_reader(model.checkpoint, reading)
