"""Each student's result for each lesson: which version counts, and what the teacher should look at."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field

from course_utils.cli.grading.marking import Mark
from course_utils.cli.grading.matching import Submission, copy_number
from course_utils.cli.grading.replays import Answer, answers_in, sheets_in
from course_utils.cli.grading.roster import Student
from course_utils.cli.grading.submissions import File
from course_utils.exercises.definitions import Exercise, Mistake, Sheet
from course_utils.exercises.judging import FAILED, PASSED, Verdict
from course_utils.messages import N_, _

MAX_VERSIONS = 4  # of one lesson, that are run for one student
SAME_TIME = 60  # seconds. Copying a folder, or packing it on a platform, stamps all its files at about one time
ARCHIVES = (".rar", ".7z")  # they can't be opened, and may hold a newer version or another lesson
PRINTOUTS = (".pdf", ".doc", ".docx", ".html")


@dataclass
class Grade:
    """One student's result for one lesson. With no file it was not handed in; with no lesson it only has problems."""

    student: Student
    lesson: str = ""
    file: str = ""
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    answers: dict[str, Answer] = field(default_factory=dict)
    has_uncounted: bool = False  # whether its problems tell of work that could not be graded or placed

    @property
    def score(self) -> int:
        """A point for each exercise or question passed."""
        return sum(verdict.status == PASSED for verdict in self.verdicts.values())

    @property
    def notes(self) -> list[str]:
        """The problems, or else that nothing came."""
        return self.problems or ([] if self.file else [_("Not handed in.")])


def _is_attempt(answer: Answer, verdict: Verdict) -> bool:
    """Whether there is more than the planted bug, which another version of the course may have spelt differently."""
    stub = answer.item.stub if isinstance(answer.item, Exercise) else None
    is_planted = isinstance(stub, Mistake) and verdict.hint == _(stub.hint) and answer.shown != FAILED
    return PASSED in (verdict.status, answer.shown) or (verdict.status == FAILED and not is_planted)


@dataclass
class Version:
    """One notebook's work on one lesson."""

    file: File
    answers: dict[str, Answer]
    marks: dict[str, Mark] = field(default_factory=dict)  # empty if it was not run

    @property
    def is_blank(self) -> bool:
        """Whether nothing in it was attempted."""
        if self.marks:
            return not any(_is_attempt(self.answers[name], mark.verdict) for name, mark in self.marks.items())
        return all(answer.is_blank for answer in self.answers.values())

    @property
    def passed(self) -> list[str]:
        """The exercises and questions that got their point."""
        return [name for name, mark in self.marks.items() if mark.verdict.status == PASSED]


def _newest_first(versions: Sequence[Version]) -> Iterator[Version]:
    """By when they were saved. Between files of about one time, "(2)" is newer than "(1)", and "v10" than "v9"."""

    def order(version: Version) -> tuple[object, ...]:
        file = version.file
        name = re.sub(r"\d+", lambda number: number[0].zfill(12), file.name)
        return sum(map(copy_number, file.path)), file.saved, name

    left = list(versions)
    while left:
        latest = max(version.file.saved for version in left)
        newest = max((version for version in left if latest - version.file.saved <= SAME_TIME), key=order)
        left = [version for version in left if version is not newest]
        yield newest


def _versions(submission: Submission, sheets: Sequence[Sheet], lessons: Sequence[str]) -> dict[str, list[Version]]:
    """For each lesson, the student's notebooks: the newest first, but blank ones last."""
    found: dict[str, list[Version]] = {}
    for file in submission.files:
        if file.notebook is None:
            continue
        for sheet in sheets_in(file.notebook, sheets):
            if not lessons or sheet.lesson in lessons:
                answers = answers_in(file.notebook, sheet, submission.modules_beside(file))
                found.setdefault(sheet.lesson, []).append(Version(file, answers))
    return {lesson: sorted(_newest_first(found[lesson]), key=lambda one: one.is_blank) for lesson in sorted(found)}


def _ungraded(files: Sequence[File], found: Collection[str], lessons: Sequence[str]) -> list[str]:
    """What to say of the files that may hold work, but gave none of the lessons `found`."""
    problems = [file.problem for file in files if file.problem]
    suffixes = ARCHIVES + (() if set(lessons) <= set(found) else PRINTOUTS)
    unread = [file for file in files if file.name.lower().endswith(suffixes) and not (file.notebook or file.problem)]
    if not found:
        if notebook := next((file for file in files if file.notebook), None):
            problems.append(_("{file} holds none of the exercises being graded.", file=notebook.name))
        elif not problems:
            unread = unread or list(files[:1])
    message = N_("No notebook in {file}. Hand in an .ipynb file, a folder or a .zip; not a link, .rar or .7z.")
    return problems + ([_(message, file=", ".join(file.name for file in unread))] if unread else [])


def _disagreements(version: Version) -> Iterator[str]:
    """Where the notebook's stored verdicts and ours differ, and where the point is a matter of judgement."""
    shown = {name: version.answers[name].shown for name in version.marks}
    if lost := [name for name in shown if shown[name] == PASSED and name not in version.passed]:
        yield _("{name}: the notebook shows a pass, but its code does not pass here.", name=", ".join(lost))
    if won := [name for name in version.passed if shown[name] not in (None, PASSED)]:
        yield _("{name}: the code passes here, but the notebook shows no pass.", name=", ".join(won))
    for name, mark in version.marks.items():
        if len(mark.letters) > 1:
            yield _("{name}: several letters were given ({letters}).", name=name, letters=", ".join(mark.letters))


def _grade(student: Student, lesson: str, versions: Sequence[Version]) -> Grade:
    """The grade of the newest version that has an attempt."""
    attempted = [version for version in versions if not version.is_blank]
    graded = next((version for version in attempted if version.marks), versions[0])
    others = [version for version in attempted if version is not graded]
    verdicts = {name: mark.verdict for name, mark in graded.marks.items()}
    problems = list(_disagreements(graded))
    if not attempted:
        problems.append(_("Nothing is attempted in {file}. Is it the wrong copy, or unsaved?", file=graded.file.name))
    # The grade names the whole path, so these leave out the start that all versions share.
    shared = len(os.path.commonprefix([version.file.path[:-1] for version in (graded, *others)]))
    newest, *older = ("/".join(version.file.path[shared:]) for version in (graded, *others))
    if others:
        message = N_("Of {count} versions, the newest was graded: {file}. Not counted: {others}.")
        problems.append(_(message, count=len(others) + 1, file=newest, others=", ".join(older)))
    for other, file in zip(others, older):
        if lost := [name for name in other.passed if name not in graded.passed]:
            problems.append(_("Only the older {file} passes {names}.", file=file, names=", ".join(lost)))
    return Grade(student, lesson, graded.file.name, verdicts, problems, graded.answers)


def _grades(submission: Submission, versions: dict[str, list[Version]], lessons: Sequence[str]) -> list[Grade]:
    """A grade for each lesson that was set or attempted, and at least one. A workspace's other lessons are blank."""
    student, problems = submission.student, submission.problems
    attempted = [lesson for lesson, found in versions.items() if not all(version.is_blank for version in found)]
    grades = []
    for lesson in lessons or attempted or (list(versions) if len(versions) == 1 else []):
        if lesson in versions:
            grades.append(_grade(student, lesson, versions[lesson]))
        elif not student.is_stray:
            grades.append(Grade(student, lesson))
    if versions and not grades:
        problems = [*problems, _("No exercise was attempted in any of {count} lessons.", count=len(versions))]
    grades = grades or [Grade(student)]
    next((grade for grade in grades if grade.file), grades[0]).problems += problems
    if uncounted := submission.uncounted + _ungraded(submission.files, versions, lessons):
        for grade in [grade for grade in grades if not grade.file] or grades[
            :1
        ]:  # it may be any lesson that is missing
            grade.problems += uncounted
            grade.has_uncounted = True
    return grades


def grade_all(
    submissions: Sequence[Submission],
    sheets: Sequence[Sheet],
    lessons: Sequence[str],
    mark_all: Callable[[Sequence[Answer]], list[Mark]],
) -> list[Grade]:
    """The grades of a class, student by student. `lessons` are those that were set, if the teacher has said."""
    versions = [_versions(submission, sheets, lessons) for submission in submissions]
    running = [version for theirs in versions for found in theirs.values() for version in found[:MAX_VERSIONS]]
    marks = iter(mark_all([answer for version in running for answer in version.answers.values()]))
    for version in running:
        version.marks = {name: next(marks) for name in version.answers}
    return [grade for one, theirs in zip(submissions, versions) for grade in _grades(one, theirs, lessons)]
