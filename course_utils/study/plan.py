"""A study camp's plan: which lessons belong to which day."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from course_utils.data.tables import cell_text, read_table
from course_utils.errors import CourseError
from course_utils.files import bundled, check_input
from course_utils.messages import _, language
from course_utils.study.lessons import lesson_files, padded

PLAN_NAME = "camp_plan.csv"
COLUMNS = {
    "day": ("day", "天", "天数", "第几天"),
    "lessons": ("lessons", "课程", "lesson", "课", "课号"),
    "title": ("title", "英文标题"),
    "title_zh": ("title_zh", "标题", "主题"),
    "task": ("task", "英文任务"),
    "task_zh": ("task_zh", "任务"),
}
DAY = r"(?:day|第)?\s*(\d{1,3})(?:[.,]0+)?\s*天?"


@dataclass(frozen=True)
class Day:
    """One day, in the current language. Without a title of its own, it takes those of its lessons."""

    number: int
    lessons: tuple[str, ...]
    title: str = ""
    task: str = ""


def plan_file(explicit: str | None, workspace: Path) -> Path:
    """The file asked for, or the workspace's own plan, or the shipped one."""
    own = workspace / PLAN_NAME
    return Path(explicit) if explicit else own if own.is_file() else bundled("data") / PLAN_NAME


def read_plan(file: Path) -> dict[int, Day]:
    """The days by number."""
    known, days = lesson_files(), {}
    suffixes = ("_zh", "") if language() == "zh" else ("", "_zh")
    for where, record in read_table(check_input(file, 2**20), COLUMNS, ("day", "lessons")):
        row = {name: " ".join(cell_text(record.get(name)).split()) for name in COLUMNS}
        day = re.fullmatch(DAY, unicodedata.normalize("NFKC", row["day"]), re.I)
        if not day or int(day[1]) in days:
            raise CourseError(
                _("{where}: each row needs a day number of its own, not {text}.", where=where, text=repr(row["day"]))
            )
        parts = re.findall(r"[^\s,;、+]+", unicodedata.normalize("NFKC", row["lessons"]))
        numbers = tuple(dict.fromkeys(padded(part) for part in parts))
        if not numbers or not set(numbers) <= set(known):
            raise CourseError(
                _(
                    "{where}: {text} is not a list of the course's lessons, such as 02 03.",
                    where=where,
                    text=repr(row["lessons"]),
                )
            )
        title, task = (row[name + suffixes[0]] or row[name + suffixes[1]] for name in ("title", "task"))
        days[int(day[1])] = Day(int(day[1]), numbers, title, task)
    if not days:
        raise CourseError(_("{file} lists no days.", file=file))
    return dict(sorted(days.items()))
