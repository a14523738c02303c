"""A class list, as a registrar's sheet has it, and which of its students a file's name stands for."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from course_utils.data.columns import Columns, read_table
from course_utils.data.tables import Row, cell_text, is_missing
from course_utils.data.workbooks import Formatted
from course_utils.errors import CourseError
from course_utils.messages import N_

COLUMNS = Columns(  # not a message
    {
        "number": (
            "number",
            "学号",
            "student number",
            "student id",
            "id",
            "student no",
            "学生学号",
            "学号/工号",
            "学籍号",
        ),
        "name": ("name", "姓名", "student name", "full name", "student", "学生姓名", "名字", "学生"),
    },
    required=("number", "name"),
)
MAX_ROSTER_BYTES = 20 * 2**20
LONG_NUMBER = 5  # fewer digits may be a year, a lesson or a version
# Chinese has no spaces, so a name may touch only these words. Otherwise 李明华's file would go to 李明.
NEIGHBOURS = (
    "作业|练习|实验|习题|报告|同学|学号|姓名|提交|补交|修改|最终|副本|深度学习|的|第|班|级|课|周|次|号"  # not a message
)


@dataclass(frozen=True)
class Student:
    """Without a roster, a student has no number and is named after their file. So is a file that fits nobody on it."""

    name: str
    number: str = ""
    is_stray: bool = False

    def __str__(self) -> str:
        return f"{self.number} {self.name}".strip()


def folded(text: str) -> str:
    """Text without differences of letter case or of width."""
    return unicodedata.normalize("NFKC", text).casefold()


def _number(row: Row) -> str:
    cell: Any = row.cells["number"]
    # Excel shows 7 as 007 if it is told to, and a long number as 2.02E+11 if it is not.
    text = (cell.shown if cell.shown.isdigit() else cell.stored) if isinstance(cell, Formatted) else cell_text(cell)
    text = unicodedata.normalize("NFKC", text).strip().strip("=\"'").strip().removesuffix(".0")
    if re.fullmatch(r"[\d.]+E\+\d+", text, re.IGNORECASE) or (isinstance(cell, (int, float)) and cell >= 10**15):
        message = N_("{where}: Excel has rounded the number to {number}. Export the list again, with numbers as text.")
        raise CourseError(message, where=row.where, number=text)
    return text


def read_roster(source: str) -> list[Student]:
    """The students in a table, in its order."""
    students: dict[str, Student] = {}
    for row in read_table(source, COLUMNS, MAX_ROSTER_BYTES).rows:
        number, name = _number(row), " ".join(cell_text(row.cells["name"]).split())
        name = re.sub("(?<=[一-鿿]) (?=[一-鿿])", "", name)  # two characters are often spaced to the width of three
        is_number = bool(re.fullmatch(r"[\w.-]*[0-9][\w.-]*", number, re.ASCII))
        has_name = any(character.isalpha() for character in name)
        if not is_number and not (has_name and is_missing(number)):
            continue  # a total or a signature under the list
        if not is_number or not has_name:
            raise CourseError("{where}: a student needs both a number and a name.", where=row.where)
        student = Student(name, number)
        if students.setdefault(folded(number).lstrip("0"), student).name != name:
            raise CourseError("{where}: another student has the number {number} too.", where=row.where, number=number)
    if not students:
        raise CourseError("{file} lists no students.", file=source)
    return list(students.values())


@cache
def _number_pattern(student: Student) -> re.Pattern[str]:
    return re.compile(rf"(?<!\d)0*{re.escape(folded(student.number).lstrip('0'))}(?!\d)")


@cache
def _name_pattern(student: Student) -> re.Pattern[str]:
    """The name, with any separators in it, where it is no part of a longer word."""
    letters = [character for character in folded(student.name) if character.isalnum()]
    name = r"[\W_]*".join(letters)
    if letters[-1].isascii():
        return re.compile(rf"(?<![a-z]){name}(?![a-z])")
    after_word = "|".join(f"(?<={word})" for word in NEIGHBOURS.split("|"))
    return re.compile(rf"(?:(?<![一-鿿])|{after_word}){name}(?:(?![一-鿿])|(?={NEIGHBOURS}))")


def _longest(found: list[tuple[Student, re.Match[str]]]) -> set[Student]:
    """The students whose match does not lie inside a longer one, as Li Ming does in Li Ming Hua."""
    spans = {match.span() for _student, match in found}

    def is_inside(start: int, end: int) -> bool:
        return any(first <= start and end <= last for first, last in spans - {(start, end)})

    return {student for student, match in found if not is_inside(*match.span())}


def by_name(text: str, roster: Sequence[Student]) -> set[Student]:
    """The students whose name is in a file's name."""
    text = folded(text)
    return _longest([(student, match) for student in roster for match in _name_pattern(student).finditer(text)])


def by_number(text: str, roster: Sequence[Student]) -> set[Student]:
    """The students whose number is in a file's name, with or without its leading zeros, and too long to be chance."""
    text = folded(text)
    found = [(student, match) for student in roster for match in _number_pattern(student).finditer(text)]
    return _longest([(one, match) for one, match in found if len(match[0]) >= LONG_NUMBER])


def by_short_number(stem: str, roster: Sequence[Student]) -> set[Student]:
    """The students whose number begins a file's name. One or two digits count only alone or with the student's name."""
    found = set()
    for student in roster:
        match = _number_pattern(student).match(folded(stem))
        if match and (len(match[0]) > 2 or match[0] == folded(stem) or by_name(stem, [student])):
            found.add(student)
    return found
