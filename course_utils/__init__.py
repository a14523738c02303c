"""What the lessons and the `course` command share. docs/package.md is the map. Importing it loads no framework."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from course_utils.files import PathLike
    from course_utils.qa import Reader

__version__ = "0.1.0"


def load_reader(folder: PathLike | None = None) -> Reader:
    """The shipped reader, or the one in a folder from `course train`, `course migrate` or `save_pretrained`.

    It runs in MindSpore if it is migrated, if `COURSE_DEVICE=Ascend`, or if there is no Paddle. Otherwise in Paddle.
    """
    # Imported only now, so that `course --help` does not wait for NumPy.
    from importlib import import_module
    from importlib.util import find_spec

    from course_utils import runtime, weights

    on_ascend = runtime.device() == "Ascend"
    if on_ascend:
        runtime.load_mindspore()  # without a card, this stops before any weights are read
    model = weights.open_model(weights.shipped_reader_folder() if folder is None else folder)
    reading = model.how_to_read()
    in_mindspore = on_ascend or model.is_migrated or find_spec("paddle") is None
    framework = import_module("course_utils.with_mindspore" if in_mindspore else "course_utils.with_paddle")
    return framework.make_reader(model.checkpoint, reading)
