"""What grading leaves: the grades, a summary of what the class missed, and feedback for each student."""

from __future__ import annotations

import csv
import io
import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from course_utils.cli.grading.marking import Grade
from course_utils.cli.outputs import OutputFolder
from course_utils.errors import CourseError
from course_utils.exercises.judging import FAILED, NOT_ATTEMPTED, PASSED, Verdict
from course_utils.messages import N_, _

GRADE_COLUMNS = (N_("student"), N_("lesson"), N_("score"), N_("out of"), N_("file"), N_("problems"))
SUMMARY_COLUMNS = (N_("exercise"), N_("passed"), N_("failed"), N_("not attempted"), N_("most common hint"))


@dataclass(frozen=True)
class Outputs:
    """The three places that one `--out` names."""

    grades: Path
    summary: Path
    feedback: Path

    @classmethod
    def beside(cls, file: Path) -> Outputs:
        """The places for `file`."""
        if file.suffix.lower() != ".csv":
            raise CourseError("--out must name a .csv file, such as grades.csv.")
        return cls(file, file.with_name(f"{file.stem}-summary.csv"), file.with_name(f"{file.stem}-feedback"))

    def feedback_files(self, students: Iterable[str]) -> dict[str, Path]:
        """A file for each student, under a name that every system takes and tells from the others."""
        files = {}
        used: Counter[str] = Counter()
        for student in dict.fromkeys(students):
            stem = re.sub(r'[<>:"/\\|?*\n]', "_", _printable(student))[:60]
            used[stem.casefold()] += 1
            repeat = f"~{used[stem.casefold()]}" if used[stem.casefold()] > 1 else ""
            files[student] = self.feedback / f"{stem}{repeat}.txt"
        return files

    def check(self, students: Iterable[str]) -> None:
        """Refuse if a report can't be written, or would replace something that a teacher has changed."""
        OutputFolder(self.grades.parent).check(self.grades, self.summary, *self.feedback_files(students).values())


def _printable(text: str) -> str:
    return "".join(c if c == "\n" or unicodedata.category(c) not in ("Cc", "Cs") else " " for c in text)


def as_text(text: str) -> str:
    """A cell that a spreadsheet leaves alone: an apostrophe goes before what it would run, or turn into a number."""
    text = _printable(text).replace("\n", " ")
    seen = unicodedata.normalize("NFKC", text).strip()
    is_altered = re.fullmatch(r"[\d.][\d\s.,:/%eE+\-年月日]*", seen) and not re.fullmatch(r"[1-9]\d{0,10}", seen)
    return f"'{text}" if seen.startswith(("=", "+", "-", "@")) or is_altered else text


def _csv(rows: Iterable[Sequence[str | int]]) -> bytes:
    text = io.StringIO(newline="")
    csv.writer(text).writerows([as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")  # without the byte-order mark, Chinese Excel reads the file as GBK


def _advice(verdict: Verdict) -> str:
    """The hint, or else a reason of one line, such as why an option is wrong."""
    return verdict.hint or ("" if "\n" in verdict.details else verdict.details)


def summarise(grades: Sequence[Grade]) -> list[tuple[str, int, int, int, str]]:
    """A row for each exercise and question, with the most missed first."""
    verdicts: dict[str, list[Verdict]] = defaultdict(list)
    for grade in grades:
        for name, verdict in grade.verdicts.items():
            verdicts[f"{grade.lesson}.{name}"].append(verdict)
    rows = []
    for key, found in verdicts.items():
        counts = Counter(verdict.status for verdict in found)
        hints = Counter(_advice(v) for v in found if v.status == FAILED)
        hint = next((text for text, _count in hints.most_common() if text), "")
        rows.append((key, counts[PASSED], counts[FAILED], counts[NOT_ATTEMPTED], hint))
    return sorted(rows, key=lambda row: -(row[2] + row[3]))


def _feedback(student: str, grades: Iterable[Grade]) -> str:
    blocks = [student]
    for grade in grades:
        if grade.lesson:
            title = N_("Lesson {lesson}: {score} of {count} ({file})")
            blocks.append(_(title, lesson=grade.lesson, score=grade.score, count=len(grade.verdicts), file=grade.file))
        blocks += [*grade.problems, *(verdict.report(name) for name, verdict in grade.verdicts.items())]
    return _printable("\n\n".join(blocks)) + "\n"


def write_reports(grades: Sequence[Grade], outputs: Outputs) -> None:
    """Write all three. The grades have a column of ones and zeros for each exercise and question."""
    keys = list(dict.fromkeys((g.lesson, name) for g in sorted(grades, key=lambda g: g.lesson) for name in g.verdicts))
    rows: list[Sequence[str | int]] = [[*map(_, GRADE_COLUMNS), *map(".".join, keys)]]
    for g in grades:
        points = [int(g.verdicts[name].status == PASSED) if lesson == g.lesson else "" for lesson, name in keys]
        lesson, count = (g.lesson.lstrip("0") or 0, len(g.verdicts)) if g.lesson else ("", "")
        rows.append([g.student, lesson, g.score, count, g.file, " ".join(g.problems), *points])
    students = [grade.student for grade in grades]
    outputs.check(students)  # again, as grading takes a while: the reports change together or not at all
    folder = OutputFolder(outputs.grades.parent)
    folder.write(outputs.grades, _csv(rows))
    folder.write(outputs.summary, _csv([list(map(_, SUMMARY_COLUMNS)), *summarise(grades)]))
    for student, file in outputs.feedback_files(students).items():
        theirs = [grade for grade in grades if grade.student == student]
        folder.write(file, _feedback(student, theirs).replace("\n", os.linesep).encode("utf-8-sig"))
