"""A study camp's plan: which lessons belong to which day."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from course_utils.data.columns import Columns, read_table
from course_utils.data.tables import cell_text
from course_utils.errors import CourseError
from course_utils.files import bundled
from course_utils.messages import N_, language
from course_utils.study.lessons import lesson_files, padded

PLAN_NAME = "camp_plan.csv"
HEADERS = {
    "day": ("day", "天", "天数", "第几天"),
    "lessons": ("lessons", "课程", "lesson", "课", "课号"),
    "title": ("title", "英文标题"),
    "title_zh": ("title_zh", "标题", "主题"),
    "task": ("task", "英文任务"),
    "task_zh": ("task_zh", "任务"),
}
COLUMNS = Columns(HEADERS, required=("day", "lessons"))
REST = r"|[-—–/]+|无|休息日?|休|放假|rest( day)?|(day )?off|none"  # what stands for the lessons of a rest day
DAY = r"(?:day|第)?\s*(\d{1,3})(?:[.,]0+)?\s*天?"


@dataclass(frozen=True)
class Day:
    """One day, in the current language. Without a title of its own, it takes those of its lessons.

    A rest day has no lessons.
    """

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
    for record in read_table(file, COLUMNS, limit=2**20).rows:
        where = record.where
        row = {name: " ".join(cell_text(record.cells.get(name)).split()) for name in HEADERS}
        day = re.fullmatch(DAY, unicodedata.normalize("NFKC", row["day"]), re.I)
        if not day or int(day[1]) in days:
            raise CourseError(
                "{where}: each row needs a day number of its own, not {text}.", where=where, text=repr(row["day"])
            )
        lessons = unicodedata.normalize("NFKC", row["lessons"])
        rests = re.fullmatch(REST, lessons, re.I)
        parts = [] if rests else re.findall(r"[^\s,;、+]+", lessons)
        numbers = tuple(dict.fromkeys(padded(part) for part in parts))
        if not (rests or numbers) or not set(numbers) <= set(known):
            message = N_("{where}: {text} is not a list of the course's lessons, such as 02 03.")
            raise CourseError(message, where=where, text=repr(row["lessons"]))
        title, task = (row[name + suffixes[0]] or row[name + suffixes[1]] for name in ("title", "task"))
        days[int(day[1])] = Day(int(day[1]), numbers, title, task)
    if not days:
        raise CourseError("{file} lists no days.", file=file)
    return dict(sorted(days.items()))
