"""The learner's own folder: copies of the lessons, and the course's records in `.course/`."""

from __future__ import annotations

import os
import re
from pathlib import Path

from course_utils.messages import set_language
from course_utils.study.lessons import language_of, lesson_files

RECORDS = ".course"
LAB_SETTINGS = Path(RECORDS, "jupyterlab", "settings")
LOCALE_SETTING = LAB_SETTINGS / "@jupyterlab" / "translation-extension" / "plugin.jupyterlab-settings"
DEFAULT = "~/mindspore-paddle-course-workspace"


def find_workspace(explicit: str | None = None) -> Path:
    """The folder asked for, or `COURSE_WORKSPACE`, or the workspace we are in, or the default. It may not exist yet."""
    if chosen := explicit or os.environ.get("COURSE_WORKSPACE"):
        return Path(chosen).expanduser().resolve()
    enclosing = (folder for folder in (Path.cwd(), *Path.cwd().parents) if (folder / RECORDS).is_dir())
    return next(enclosing, Path(DEFAULT)).expanduser().resolve()


def adopt_language(workspace: Path) -> None:
    """Unless told a language, take the one that JupyterLab last had here, or else Chinese if the lessons are."""
    if os.environ.get("COURSE_LANG"):
        return
    setting = workspace / LOCALE_SETTING
    text = setting.read_text(encoding="utf-8", errors="replace") if setting.is_file() else ""
    if locale := re.search(r'"locale"\s*:\s*"(zh|en)', text):  # JupyterLab's own saving adds comments to the JSON
        set_language(locale[1])
    elif {language_of(file) for file in lesson_files(root=workspace).values()} == {"zh"}:
        set_language("zh")
