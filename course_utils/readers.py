"""Opening a reader by its folder."""

from __future__ import annotations

from course_utils.files import PathLike
from course_utils.qa import Reader
from course_utils.weights import open_reader


def load_reader(folder: PathLike | None = None) -> Reader:
    """The shipped reader, or the one that `course train` wrote to `folder`."""
    saved = open_reader(folder)
    checkpoint = saved.checkpoint()

    from course_utils.with_paddle import make_reader

    return make_reader(checkpoint, saved.reading)
