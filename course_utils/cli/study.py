"""The learner's tools: `course progress`, `solution`, `plan` and `checkin`."""

from __future__ import annotations

import argparse
import re
import sys
from contextlib import suppress
from pathlib import Path
from textwrap import indent
from typing import Any

from course_utils.errors import CourseError
from course_utils.messages import N_, _
from course_utils.study.lessons import lesson_number
from course_utils.study.workspace import adopt_language, find_workspace

PLAN_HELP = N_("your camp's plan, as CSV or Excel (default: camp_plan.csv in the workspace, or else the 25-day plan)")


def register(commands: Any) -> None:
    """Add the four commands."""

    def add(run: Any, summary: str) -> Any:
        parser = commands.add_parser(run.__name__, help=summary, description=summary)
        parser.add_argument("--workspace", metavar="DIR", help=_("your workspace, if it is not the usual one"))
        parser.set_defaults(run=run)
        return parser

    add(progress, _("show what is done and what comes next"))
    parser = add(solution, _("show worked answers"))
    parser.add_argument("key", metavar="NN[.NAME]", help=_("a lesson, as in 02, or one exercise, as in 02.encode"))
    add(plan, _("list the days of the study camp")).add_argument("--plan", metavar="FILE", help=_(PLAN_HELP))
    parser = add(checkin, _("make a camp-style post and card from your own run"))
    parser.add_argument("numbers", metavar="NN", nargs="*", help=_("lesson numbers (default: those of --day)"))
    parser.add_argument("--day", type=int, metavar="N", help=_("a day of the plan"))
    parser.add_argument("--name", help=_("your name or nickname; it is remembered"))
    parser.add_argument("--plan", metavar="FILE", help=_(PLAN_HELP))


def _begin(args: argparse.Namespace) -> Path:
    """Return the workspace, and choose the language."""
    workspace = find_workspace(args.workspace)
    adopt_language(workspace)
    if workspace.is_file():
        raise CourseError("{workspace} is a file, not a workspace.", workspace=workspace)
    return workspace


def progress(args: argparse.Namespace) -> None:
    """Print a line for each lesson, and the next step."""
    from course_utils.study.progress import read_progress
    from course_utils.study.standing import standings, tally

    workspace = _begin(args)
    lessons = list(standings(workspace, read_progress(workspace)).values())
    if workspace.is_dir():
        print(_("Workspace: {workspace}", workspace=workspace))
    else:
        print(_("There is no workspace at {workspace} yet. `course start` makes one.", workspace=workspace))
    for one in lessons:
        exercises, questions = tally(one.exercises), tally(one.questions)
        counts = _("exercises {exercises:3}  questions {questions:3}", exercises=exercises, questions=questions)
        state = (_("run") if one.own_run else _("not run")).ljust(len(_("not run")))
        print(f"{'√' if one.is_done else ' '} {one.lesson}  {state}  {counts}  {one.title}")  # GBK has no ✓
        if one.obstacle:
            print(f"      {one.obstacle}")
    left = [one for one in lessons if not one.is_done]
    print(_("{done} of {count} lessons done.", done=len(lessons) - len(left), count=len(lessons)))
    if left:
        print(left[0].next_step)


def solution(args: argparse.Namespace) -> None:
    """Print the solutions and answers of a lesson, or only one, with the reasons."""
    from course_utils.exercises.definitions import load_sheet

    _begin(args)
    key = re.sub("[。．]", ".", Path(args.key).name)  # as a Chinese keyboard types the dot
    lesson, _dot, name = key.removesuffix(".ipynb").partition(".")
    sheet = load_sheet(lesson_number(lesson))
    chosen = [item for item in sheet.items if name.lower() in ("", item.lower())]
    if not sheet.items:
        print(_("Lesson {lesson} has no exercises.", lesson=sheet.lesson))
    elif not chosen:
        message = N_("Lesson {lesson} has no exercise {name}. Choose from: {known}.")
        raise CourseError(message, lesson=sheet.lesson, name=name, known=" ".join(sheet.items))
    for number, exercise in enumerate(sheet.exercises, 1):
        if exercise.id in chosen:
            print(_("### Exercise {number}: {title}", number=number, title=_(exercise.title)))
            print(f"\n{indent(exercise.solution_code, '    ')}\n\n{_(exercise.explanation)}\n")
    for number, question in enumerate(sheet.questions, 1):
        if question.id in chosen:
            print(_("### Question {number}", number=number) + f"\n\n{_(question.prompt)}\n")
            for letter, option in question.lettered.items():
                print(f"{'√' if option.is_right else '×'} {letter}. {_(option.text)}\n     {_(option.why)}")
            print()


def plan(args: argparse.Namespace) -> None:
    """Print each day's lessons and task."""
    from course_utils.study.plan import plan_file, read_plan

    for day in read_plan(plan_file(args.plan, _begin(args))).values():
        heading = _("Day {day} | {topic}", day=day.number, topic=" ".join(day.lessons) or _("Rest day"))
        print(f"{heading}  {day.title}".rstrip() + (f"\n    {day.task}" if day.task else ""))


def checkin(args: argparse.Namespace) -> None:
    """Write the post and the card, and say where they are."""
    from course_utils.study.checkin import write_checkin
    from course_utils.study.plan import REST_ADVICE, choose, plan_file, read_plan
    from course_utils.study.progress import read_progress
    from course_utils.study.standing import standings

    workspace = _begin(args)
    days = read_plan(plan_file(args.plan, workspace))
    if not args.numbers and args.day in days and not days[args.day].lessons:
        print(_(REST_ADVICE, day=args.day))  # and no failure, for a script that checks in daily
        return
    numbers, day = choose(days, args.numbers, args.day)
    record = read_progress(workspace)
    name = args.name or record.name
    if not name and sys.stdin.isatty() and all(standings(workspace, record)[number].own_run for number in numbers):
        with suppress(EOFError):  # nobody answers: Windows calls even NUL a terminal
            name = input(_("Your name or nickname: "))
    written = write_checkin(workspace, numbers, day, name)
    print(written.title)
    print(_("The post, with its figures beside it: {file}", file=written.folder / "post.md"))
    print(_("The card, for a phone: {file}", file=written.folder / "card.png"))
    print(*written.remarks, sep="\n")
