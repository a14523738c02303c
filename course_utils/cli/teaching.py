"""The teacher's tools: `course grade` and `course handout`."""

from __future__ import annotations

import argparse
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from course_utils.cli.arguments import positive
from course_utils.cli.outputs import OutputFolder
from course_utils.errors import CourseError
from course_utils.messages import LANGUAGES, _, language

if TYPE_CHECKING:
    from course_utils.cli.grading.reports import Outputs
    from course_utils.cli.grading.results import Results
    from course_utils.exercises.definitions import Sheet


def register(commands: Any) -> None:
    """Add the two commands."""
    parser = commands.add_parser("grade", help=_("grade a folder of submitted notebooks"))
    parser.add_argument(
        "folder", metavar="DIR", help=_("a folder or a zip, with each student's notebook, folder or zip")
    )
    parser.add_argument("--out", metavar="FILE.csv", required=True, help=_("the other reports go beside it"))
    parser.add_argument("--roster", metavar="FILE", help=_("the class list: Excel or CSV, with numbers and names"))
    parser.add_argument("--lessons", nargs="+", metavar="NN", help=_("the lessons that were set (default: any)"))
    parser.add_argument("--exercises", metavar="DIR", help=_("grade your own lesson_NN.py files, not the course's"))
    parser.add_argument("--memory", type=positive, default=1024, metavar="MB", help=_("for one answer (default: 1024)"))
    parser.add_argument("--no-sandbox", action="store_true", help=_("run students' code with all your own rights"))
    parser.set_defaults(run=grade)

    parser = commands.add_parser("handout", help=_("make students' notebooks from your own exercises"))
    parser.add_argument("exercises", metavar="DIR", help=_("holds your lesson_NN.py files"))
    parser.add_argument("--out", metavar="DIR", required=True, help=_("where the notebooks go"))
    parser.set_defaults(run=handout)


def _sheets(folder: Path) -> list[Sheet]:
    from course_utils.exercises.definitions import lessons_with_exercises, load_sheet

    sheets = [sheet for lesson in lessons_with_exercises(folder) if (sheet := load_sheet(lesson, folder)).items]
    if not sheets:
        raise CourseError("{folder} holds no file such as lesson_01.py with EXERCISES.", folder=folder)
    return sheets


def _lessons(words: Sequence[str], sheets: Sequence[Sheet]) -> list[str]:
    """The lessons in `--lessons 2 03` or `--lessons 02,03`."""
    from course_utils.study.lessons import padded

    lessons = sorted({padded(number) for number in re.findall(r"[^\s,，、]+", " ".join(words))})
    known = [sheet.lesson for sheet in sheets]
    for lesson in lessons:
        if lesson not in known:
            raise CourseError(
                "There is no lesson {lesson}. Choose from: {known}.", lesson=lesson, known=" ".join(known)
            )
    return lessons


def _announce(results: Results, outputs: Outputs) -> None:
    handed_in = sum(bool(record.scores) for record in results.records if not record.student.is_stray)
    print(_("Students graded: {count}. Open the report: {file}", count=handed_in, file=outputs.report))
    print(_("The gradebook: {file}", file=outputs.gradebook))
    print(_("A point for each exercise: {file}", file=outputs.grades))
    print(_("Feedback for each student: {folder}", folder=outputs.feedback))
    print(_("What the class missed: {file}", file=outputs.summary))
    for tally in results.tallies[:5]:
        if tally.missed:
            count = tally.missed + tally.passed
            print(_("  {key}: missed by {missed} of {count}", key=tally.key, missed=tally.missed, count=count))
    if count := sum(bool(record.missing) for record in results.records):
        print(_("Students with a lesson missing: {count}.", count=count))
    if count := sum(record.student.is_stray for record in results.records):
        print(_("Submissions that count for nobody: {count}. Rename them, and grade again.", count=count))
    if count := sum(bool(record.problems) for record in results.records):
        print(_("Submissions that need a look: {count}. See the problems column.", count=count))


def grade(args: argparse.Namespace) -> None:
    """Grade, write the reports, and print what the class missed most."""
    from course_utils.cli.grading.grades import grade_all
    from course_utils.cli.grading.marking import mark_all
    from course_utils.cli.grading.matching import match
    from course_utils.cli.grading.reports import Outputs, write_reports
    from course_utils.cli.grading.results import add_up
    from course_utils.cli.grading.roster import read_roster
    from course_utils.cli.grading.sandbox import sandbox_command
    from course_utils.cli.grading.submissions import read_files
    from course_utils.data.columns import split_source
    from course_utils.exercises.definitions import BUILT_IN

    folder, out = Path(args.folder).expanduser().resolve(), Path(args.out).expanduser().resolve()
    own = Path(args.exercises or BUILT_IN).expanduser().resolve()
    outputs, sheets = Outputs.beside(out), _sheets(own)
    lessons = _lessons(args.lessons or (), sheets)
    roster = read_roster(args.roster) if args.roster else []
    teachers = [own, *vars(outputs).values(), *([split_source(args.roster)[0].resolve()] if roster else [])]
    private = [path if path.is_dir() else path.parent for path in (folder, *teachers)]
    sandbox = [] if args.no_sandbox else sandbox_command(private)
    files = read_files(folder, leave_out=teachers)
    if not files:
        raise CourseError("{folder} holds no submissions.", folder=folder)
    submissions = match(files, roster, is_one_zip=folder.is_file())
    outputs.check(submission.student for submission in submissions)
    # The course's own questions say at once whether a letter is right, so a student may well try another.
    mark = partial(mark_all, sandbox=sandbox, memory=args.memory * 2**20, any_letter=not args.exercises)
    results = add_up(grade_all(submissions, sheets, lessons, mark), sheets)
    write_reports(results, outputs)
    _announce(results, outputs)


def handout(args: argparse.Namespace) -> None:
    """Write a notebook of stubs for each of the teacher's files, once its solutions and mistakes are seen to work."""
    from nbformat import v4

    from course_utils.exercises.calling import load_frameworks
    from course_utils.exercises.cells import HEADINGS, fill_exercises
    from course_utils.exercises.judging import Trial
    from course_utils.study.notebooks import notebook_bytes

    own = Path(args.exercises).expanduser().resolve()
    out = OutputFolder(Path(args.out).expanduser())
    files = {out.path / f"exercises_{sheet.lesson}.ipynb": sheet for sheet in _sheets(own)}
    out.check(*files)
    exercises = [exercise for sheet in files.values() for exercise in sheet.exercises]
    load_frameworks([name for exercise in exercises for name in exercise.frameworks])
    for exercise in exercises:
        Trial(exercise).verify()
    for file, sheet in files.items():
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}  # not a message
        heading = v4.new_markdown_cell(HEADINGS[LANGUAGES.index(language())])
        notebook = v4.new_notebook(cells=[heading], metadata={"kernelspec": kernel})
        fill_exercises(notebook, sheet.lesson, language(), own)
        out.write(file, notebook_bytes(notebook))
        print(file)
