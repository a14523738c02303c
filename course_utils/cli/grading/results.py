"""A class's grades, added up by student and by exercise."""

from __future__ import annotations

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from course_utils.cli.grading.grades import Grade
from course_utils.cli.grading.roster import Student
from course_utils.exercises.definitions import Sheet
from course_utils.exercises.judging import FAILED, NOT_ATTEMPTED, PASSED, Verdict


@dataclass(frozen=True)
class Record:
    """One student's row."""

    student: Student
    grades: list[Grade]
    scores: dict[str, int]  # for the lessons that were handed in
    missing: list[str]

    @property
    def total(self) -> int:
        """The points of all lessons."""
        return sum(self.scores.values())

    @property
    def problems(self) -> list[str]:
        """What the teacher should look at."""
        return list(dict.fromkeys(problem for grade in self.grades for problem in grade.problems))


@dataclass(frozen=True)
class Tally:
    """How the class fared on one exercise or question."""

    key: str
    passed: int
    failed: int
    not_attempted: int
    hint: str

    @property
    def missed(self) -> int:
        """How many got no point."""
        return self.failed + self.not_attempted


@dataclass(frozen=True)
class Results:
    """All that the reports say. `tallies` begins with what most students missed."""

    sheets: dict[str, Sheet]
    grades: Sequence[Grade]
    records: list[Record]
    tallies: list[Tally]

    @property
    def out_of(self) -> int:
        """The most points that a student can have."""
        return sum(len(sheet.items) for sheet in self.sheets.values())


def printable(text: str) -> str:
    """Text without the control characters and broken ones that a terminal would obey or a workbook refuse."""
    unfit = ("Cc", "Cs", "Cn")
    return "".join(c if c == "\n" or unicodedata.category(c) not in unfit else " " for c in text)


def _advice(verdict: Verdict) -> str:
    """The hint, or else a reason of one line, such as why an option is wrong."""
    return verdict.hint or ("" if "\n" in verdict.details else verdict.details)


def _tallies(grades: Sequence[Grade]) -> list[Tally]:
    verdicts: dict[str, list[Verdict]] = defaultdict(list)
    for grade in grades:
        for name, verdict in grade.verdicts.items():
            verdicts[f"{grade.lesson}.{name}"].append(verdict)
    tallies = []
    for key, found in verdicts.items():
        counts = Counter(verdict.status for verdict in found)
        hints = Counter(_advice(verdict) for verdict in found if verdict.status == FAILED)
        hint = next((text for text, _count in hints.most_common() if text), "")
        tallies.append(Tally(key, counts[PASSED], counts[FAILED], counts[NOT_ATTEMPTED], hint))
    return sorted(tallies, key=lambda tally: -tally.missed)


def add_up(grades: Sequence[Grade], sheets: Sequence[Sheet]) -> Results:
    """The results over the lessons that have a grade."""
    graded = {sheet.lesson: sheet for sheet in sheets if any(grade.lesson == sheet.lesson for grade in grades)}
    by_student: dict[Student, list[Grade]] = defaultdict(list)
    for grade in grades:
        by_student[grade.student].append(grade)
    records = []
    for student, theirs in by_student.items():
        scores = {grade.lesson: grade.score for grade in theirs if grade.file}
        missing = [] if student.is_stray else [lesson for lesson in graded if lesson not in scores]
        records.append(Record(student, theirs, scores, missing))
    return Results(graded, grades, records, _tallies([grade for grade in grades if not grade.student.is_stray]))
