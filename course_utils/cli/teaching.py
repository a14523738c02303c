"""The teacher's tools: `course grade` and `course handout`."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from course_utils.cli.arguments import positive
from course_utils.cli.outputs import OutputFolder
from course_utils.errors import CourseError
from course_utils.messages import LANGUAGES, _, language

if TYPE_CHECKING:
    from course_utils.exercises.definitions import Sheet


def register(commands: Any) -> None:
    """Add the two commands."""
    parser = commands.add_parser("grade", help=_("grade a folder of submitted notebooks"))
    parser.add_argument("folder", metavar="DIR", help=_("holds a notebook, a folder or a zip for each student"))
    parser.add_argument("--out", metavar="FILE.csv", required=True, help=_("the summary and feedback go beside it"))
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


def grade(args: argparse.Namespace) -> None:
    """Grade, write the reports, and print what the class missed most."""
    from course_utils.cli.grading.marking import grade_all
    from course_utils.cli.grading.reports import Outputs, summarise, write_reports
    from course_utils.cli.grading.sandbox import sandbox_command
    from course_utils.cli.grading.submissions import read_submissions
    from course_utils.exercises.definitions import BUILT_IN

    folder, out = Path(args.folder).expanduser().resolve(), Path(args.out).expanduser().resolve()
    own = Path(args.exercises or BUILT_IN).expanduser().resolve()
    outputs, sheets = Outputs.beside(out), _sheets(own)
    sandbox = [] if args.no_sandbox else sandbox_command([folder, own, out.parent])
    submissions = read_submissions(folder, leave_out=[own, *vars(outputs).values()])
    if not submissions:
        raise CourseError("{folder} holds no submissions.", folder=folder)
    outputs.check(submission.student for submission in submissions)
    grades = grade_all(submissions, sheets, sandbox, args.memory * 2**20)
    write_reports(grades, outputs)
    print(_("Submissions: {count}. Grades: {file}", count=len(submissions), file=outputs.grades))
    print(_("Feedback for each student: {folder}", folder=outputs.feedback))
    print(_("What the class missed: {file}", file=outputs.summary))
    for key, passed, failed, skipped, _hint in summarise(grades)[:5]:
        if missed := failed + skipped:
            print(_("  {key}: missed by {missed} of {count}", key=key, missed=missed, count=missed + passed))
    if troubled := {one.student for one in grades if one.problems}:
        print(_("Submissions that need a look: {count}. See the problems column.", count=len(troubled)))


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
