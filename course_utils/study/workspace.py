"""The learner's own folder: copies of the lessons, and the course's records in `.course/`."""

from __future__ import annotations

import os
from pathlib import Path

RECORDS = ".course"
DEFAULT = "~/mindspore-paddle-course-workspace"


def enclosing_workspace(folder: Path) -> Path | None:
    """The nearest workspace at or above a folder."""
    return next((parent for parent in (folder, *folder.parents) if (parent / RECORDS).is_dir()), None)


def find_workspace(explicit: str | None = None) -> Path:
    """The folder asked for, or `COURSE_WORKSPACE`, or the workspace we are in, or the default. It may not exist yet."""
    chosen = explicit or os.environ.get("COURSE_WORKSPACE") or enclosing_workspace(Path.cwd()) or DEFAULT
    return Path(chosen).expanduser().resolve()
