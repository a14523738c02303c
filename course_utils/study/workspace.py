"""The learner's own folder: copies of the lessons, and the course's records in `.course/`."""

from __future__ import annotations

import os
from pathlib import Path

RECORDS = ".course"
DEFAULT = "~/mindspore-paddle-course-workspace"


def find_workspace(explicit: str | None = None) -> Path:
    """The folder asked for, or `COURSE_WORKSPACE`, or the workspace we are in, or the default. It may not exist yet."""
    if chosen := explicit or os.environ.get("COURSE_WORKSPACE"):
        return Path(chosen).expanduser().resolve()
    enclosing = (folder for folder in (Path.cwd(), *Path.cwd().parents) if (folder / RECORDS).is_dir())
    return next(enclosing, Path(DEFAULT)).expanduser().resolve()
