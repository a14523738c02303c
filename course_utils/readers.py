"""Opening a reader by its folder, in the framework that the folder is for."""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path

from course_utils.files import PathLike
from course_utils.qa import Reader
from course_utils.weights import open_reader
from course_utils.weights.saved_models import MIGRATED, open_model


def load_reader(folder: PathLike | None = None) -> Reader:
    """The shipped reader, or the one in a folder from `course train`, `course migrate` or `save_pretrained`.

    A migrated reader runs in MindSpore and loads no Paddle. The others run in Paddle, where it is installed.
    """
    path = None if folder is None else Path(folder).expanduser()
    if path and (path / MIGRATED).is_file():
        from course_utils import with_mindspore
        from course_utils.with_mindspore.exported import open_exported

        model = open_exported(path)
        return with_mindspore.make_reader(model.checkpoint, model.how_to_read())
    if path and (path / "config.json").is_file():
        model = open_model(path)
        checkpoint, reading = model.checkpoint, model.how_to_read()
    else:
        saved = open_reader(path)
        checkpoint, reading = saved.checkpoint(), saved.reading

    if find_spec("paddle") is None:  # as on most Ascend hosts
        from course_utils import with_mindspore

        return with_mindspore.make_reader(checkpoint, reading)

    from course_utils.with_paddle import make_reader

    return make_reader(checkpoint, reading)
