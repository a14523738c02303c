"""What the lessons and the `course` command share. docs/package.md is the map. Importing it loads no framework."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from course_utils.files import PathLike
    from course_utils.qa import Reader

__version__ = "0.1.0"


def load_reader(folder: PathLike | None = None) -> Reader:
    """The shipped reader, or the one in a folder from `course train`, `course migrate` or `save_pretrained`.

    A migrated reader runs in MindSpore and loads no Paddle. The others run in Paddle, where it is installed.
    """
    # Imported only now, so that `course --help` does not wait for NumPy.
    from importlib import import_module
    from importlib.util import find_spec
    from pathlib import Path

    from course_utils import weights

    if folder and (Path(folder).expanduser() / "migration.json").is_file():
        exported = import_module("course_utils.with_mindspore.exported")
        model = exported.open_exported(folder)
    else:
        model = weights.open_model(weights.shipped_reader_folder() if folder is None else folder)
    reading = model.how_to_read()
    in_mindspore = model.is_migrated or find_spec("paddle") is None  # most Ascend hosts have no Paddle
    framework = import_module("course_utils.with_mindspore" if in_mindspore else "course_utils.with_paddle")
    return framework.make_reader(model.checkpoint, reading)
