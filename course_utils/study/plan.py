"""A study camp's plan: which lessons belong to which day."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from course_utils.data.columns import Columns, read_table
from course_utils.data.tables import cell_text
from course_utils.errors import CourseError
from course_utils.files import bundled
from course_utils.messages import N_, language
from course_utils.study.lessons import lesson_files, lesson_number, padded

PLAN_NAME, CHECKINS = "camp_plan.csv", "checkins"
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
REST_ADVICE = N_("Day {day} is a rest day. To check in all the same, add the numbers of your lessons.")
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


def choose(days: dict[int, Day], lessons: Sequence[str], day: int | None) -> tuple[tuple[str, ...], Day | None]:
    """The lessons and the day of a check-in, from either or both."""
    numbers = tuple(dict.fromkeys(map(lesson_number, lessons)))
    if numbers and day is not None:
        return numbers, Day(day, numbers)
    if numbers:
        matching = [one for one in days.values() if set(one.lessons) == set(numbers)]
        return numbers, matching[0] if len(matching) == 1 else None
    if day not in days:
        message = N_("Give lesson numbers, or --day with a day of the plan ({first} to {last}; see `course plan`).")
        raise CourseError(message, first=min(days), last=max(days))
    if not days[day].lessons:
        raise CourseError(REST_ADVICE, day=day)
    return days[day].lessons, days[day]


def checked_in(workspace: Path) -> dict[int, date]:
    """The days that have a check-in, and when each first had one. The post may be edited later, so the card tells."""
    cards = sorted(workspace.glob(f"{CHECKINS}/day-*/card.html"), key=lambda card: -card.stat().st_mtime)
    named = ((re.match(r"day-(\d+)", card.parent.name), card) for card in cards)
    return {int(number[1]): date.fromtimestamp(card.stat().st_mtime) for number, card in named if number}


def todays(days: dict[int, Day], done: dict[int, date], today: date) -> Day | None:
    """The day that follows the last check-in, or that day itself until midnight. None once the camp is over.

    A plan has no dates, so whoever falls behind goes on where they were. Only a rest day passes by itself.
    """
    last = max(done.keys() & days.keys(), default=None)
    if last is None:
        return next((day for day in days.values() if day.lessons), None)
    waited = (today - done[last]).days
    if waited < 1:
        return days[last]
    later = (day for number, day in days.items() if number > last)
    return next((day for count, day in enumerate(later, 1) if day.lessons or count >= waited), None)
