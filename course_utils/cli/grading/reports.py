"""What grading leaves: the grades, a gradebook, a summary, the report, and feedback for each student."""

from __future__ import annotations

import csv
import io
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from course_utils.cli.grading.grades import Grade
from course_utils.cli.grading.page import report_page
from course_utils.cli.grading.results import Results, printable
from course_utils.cli.grading.roster import Student
from course_utils.cli.outputs import OutputFolder
from course_utils.errors import CourseError
from course_utils.exercises.judging import PASSED
from course_utils.files import writing
from course_utils.messages import N_, _

GRADE_COLUMNS = (N_("student"), N_("lesson"), N_("score"), N_("out of"), N_("file"), N_("problems"))
SUMMARY_COLUMNS = (N_("exercise"), N_("passed"), N_("failed"), N_("not attempted"), N_("most common hint"))
MAX_CELL_CHARACTERS = 30_000  # Excel's limit is 32,767


@dataclass(frozen=True)
class Outputs:
    """The places that one `--out` names."""

    grades: Path
    gradebook: Path
    summary: Path
    report: Path
    feedback: Path

    @classmethod
    def beside(cls, file: Path) -> Outputs:
        """The places for `file`."""
        if file.suffix.lower() != ".csv":
            raise CourseError("--out must name a .csv file, such as grades.csv.")
        endings = ("gradebook.xlsx", "summary.csv", "report.html", "feedback")
        return cls(file, *(file.with_name(f"{file.stem}-{ending}") for ending in endings))

    def feedback_files(self, students: Iterable[Student]) -> dict[Student, Path]:
        """A file for each student, under a name that every system takes and tells from the others."""
        files = {}
        used: Counter[str] = Counter()
        for student in students:
            stem = re.sub(r'[<>:"/\\|?*~\n]', "_", printable(str(student)))[:60]
            used[stem.casefold()] += 1
            repeat = f"~{used[stem.casefold()]}" if used[stem.casefold()] > 1 else ""
            files[student] = self.feedback / f"{stem}{repeat}.txt"
        return files

    def earlier_feedback(self) -> list[Path]:
        """What an earlier run left, perhaps for a student who has since been renamed or removed."""
        return sorted(self.feedback.glob("*.txt"))

    def check(self, students: Iterable[Student]) -> None:
        """Refuse if a report can't be written, or would replace something that a teacher has changed."""
        feedback = dict.fromkeys([*self.feedback_files(students).values(), *self.earlier_feedback()])
        OutputFolder(self.grades.parent).check(self.grades, self.gradebook, self.summary, self.report, *feedback)


def as_text(text: str) -> str:
    """A cell that a spreadsheet leaves alone: an apostrophe goes before what it would run, or turn into a number."""
    text = printable(text).replace("\n", " ")
    seen = unicodedata.normalize("NFKC", text).strip()
    is_altered = re.fullmatch(r"[\d.][\d\s.,:/%eE+\-年月日]*", seen) and not re.fullmatch(r"[1-9]\d{0,10}", seen)
    return f"'{text}" if seen.startswith(("=", "+", "-", "@")) or is_altered else text


def _csv(rows: Iterable[Sequence[str | int]]) -> bytes:
    text = io.StringIO(newline="")
    csv.writer(text).writerows([as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")  # without the byte-order mark, Chinese Excel reads the file as GBK


def _grade_rows(results: Results) -> Iterator[Sequence[str | int]]:
    """A row for each student and lesson, with a column of ones and zeros for each exercise and question."""
    keys = [(lesson, name) for lesson, sheet in results.sheets.items() for name in sheet.items]
    yield [*map(_, GRADE_COLUMNS), *map(".".join, keys)]
    for grade in results.grades:
        points = {(grade.lesson, name): int(verdict.status == PASSED) for name, verdict in grade.verdicts.items()}
        lesson = (grade.lesson.lstrip("0") or 0) if grade.lesson else ""
        count = len(results.sheets[grade.lesson].items) if grade.lesson else ""
        start: list[str | int] = [str(grade.student), lesson, grade.score, count, grade.file, " ".join(grade.notes)]
        yield [*start, *(points.get(key, "") for key in keys)]


def _gradebook(results: Results) -> bytes:
    """A row for each student. It is a workbook, since only there does a student's number stay exactly as it is."""
    from openpyxl import Workbook
    from openpyxl.styles import Font

    lessons = [_("lesson {lesson}", lesson=lesson) for lesson in results.sheets]
    header = [_("student number"), _("full name"), *lessons, _("total"), _("out of"), _("not handed in"), _("problems")]
    book = Workbook()
    sheet = book.active
    sheet.append(header)
    for record in results.records:
        scores = [record.scores.get(lesson) for lesson in results.sheets]  # empty, not 0, if it was not handed in
        texts = (record.student.number, record.student.name, " ".join(record.missing), " ".join(record.problems))
        number, name, missing, problems = (printable(text)[:MAX_CELL_CHARACTERS] or None for text in texts)
        sheet.append([number, name, *scores, record.total, results.out_of, missing, problems])
    for column, width in zip(sheet.columns, [16, 18, *[10] * (len(lessons) + 2), 12, 80]):
        sheet.column_dimensions[column[0].column_letter].width = width
        column[0].font = Font(bold=True)
        for cell in column:
            if isinstance(cell.value, str):  # or "=A1" would be a formula, now or when it is edited
                cell.data_type, cell.number_format = "s", "@"
    sheet.freeze_panes = "C2"
    book.save(content := io.BytesIO())
    return content.getvalue()


def _feedback(student: Student, grades: Iterable[Grade]) -> bytes:
    blocks = [str(student)]
    for grade in grades:
        if grade.file:
            title = N_("Lesson {lesson}: {score} of {count} ({file})")
            blocks.append(_(title, lesson=grade.lesson, score=grade.score, count=len(grade.verdicts), file=grade.file))
        elif grade.lesson:
            blocks.append(_("Lesson {lesson}", lesson=grade.lesson))
        blocks += [*grade.notes, *(verdict.report(name) for name, verdict in grade.verdicts.items())]
    return (printable("\n\n".join(blocks)) + "\n").replace("\n", os.linesep).encode("utf-8-sig")


def write_reports(results: Results, outputs: Outputs) -> None:
    """Write them all, and remove the feedback that an earlier run wrote for anyone else."""
    summary = [(one.key, one.passed, one.failed, one.not_attempted, one.hint) for one in results.tallies]
    contents = {
        outputs.grades: _csv(_grade_rows(results)),
        outputs.gradebook: _gradebook(results),
        outputs.summary: _csv([list(map(_, SUMMARY_COLUMNS)), *summary]),
        outputs.report: report_page(results).encode("utf-8"),
    }
    students = [record.student for record in results.records]
    for record, file in zip(results.records, outputs.feedback_files(students).values()):
        contents[file] = _feedback(record.student, record.grades)
    outputs.check(students)  # again, as grading takes a while: the reports change together or not at all
    for file in outputs.earlier_feedback():
        if file not in contents:
            with writing(file):
                file.unlink()
    for file, content in contents.items():
        OutputFolder(outputs.grades.parent).write(file, content)
