"""The learner's tools: `course progress`, `solution`, `plan` and `checkin`."""

from __future__ import annotations

import argparse
import os
import sys
from contextlib import suppress
from pathlib import Path
from textwrap import indent
from typing import Any

from course_utils.errors import CourseError
from course_utils.messages import N_, _, set_language
from course_utils.study.lessons import language_of, lesson_files, lesson_number
from course_utils.study.workspace import find_workspace

PLAN_HELP = N_("your camp's plan, as CSV or Excel (default: camp_plan.csv in the workspace, or else the 25-day plan)")


def register(commands: Any) -> None:
    """Add the four commands."""

    def add(run: Any, summary: str) -> Any:
        parser = commands.add_parser(run.__name__, help=summary, description=summary)
        parser.add_argument("--workspace", metavar="DIR", help=_("your workspace, if it is not the usual one"))
        parser.set_defaults(run=run)
        return parser

    add(progress, _("show what is done and what comes next"))
    add(solution, _("show a lesson's worked answers")).add_argument("number", metavar="NN", help=_("a lesson number"))
    add(plan, _("list the days of the study camp")).add_argument("--plan", metavar="FILE", help=_(PLAN_HELP))
    parser = add(checkin, _("make a camp-style post and card from your own run"))
    parser.add_argument("numbers", metavar="NN", nargs="*", help=_("lesson numbers (default: those of --day)"))
    parser.add_argument("--day", type=int, metavar="N", help=_("a day of the plan"))
    parser.add_argument("--name", help=_("your name or nickname; it is remembered"))
    parser.add_argument("--plan", metavar="FILE", help=_(PLAN_HELP))


def _begin(args: argparse.Namespace) -> Path:
    """Return the workspace, and choose the language: as told, or Chinese if its lessons are, or the system's."""
    workspace = find_workspace(args.workspace)
    editions = {language_of(file) for file in lesson_files(root=workspace).values()}
    if editions == {"zh"} and not os.environ.get("COURSE_LANG"):
        set_language("zh")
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
    left = [one for one in lessons if not one.is_done]
    print(_("{done} of {count} lessons done.", done=len(lessons) - len(left), count=len(lessons)))
    if left and left[0].own_run:
        print(_("Next: in lesson {lesson}, solve {items}.", lesson=left[0].lesson, items=", ".join(left[0].open_items)))
    elif left:
        print(_("Next: run lesson {lesson}, {title}, and save it.", lesson=left[0].lesson, title=left[0].title))


def solution(args: argparse.Namespace) -> None:
    """Print each exercise's solution and each question's answer, with the reasons."""
    from course_utils.exercises.definitions import load_sheet

    _begin(args)
    sheet = load_sheet(lesson_number(args.number))
    if not sheet.items:
        print(_("Lesson {lesson} has no exercises.", lesson=sheet.lesson))
    for number, exercise in enumerate(sheet.exercises, 1):
        print(_("### Exercise {number}: {title}", number=number, title=_(exercise.title)))
        print(f"\n{indent(exercise.solution_code, '    ')}\n\n{_(exercise.explanation)}\n")
    for number, question in enumerate(sheet.questions, 1):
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
    from course_utils.study.checkin import gather, save
    from course_utils.study.plan import Day, plan_file, read_plan
    from course_utils.study.progress import read_progress, remember_name
    from course_utils.study.standing import standings

    workspace = _begin(args)
    numbers = tuple(dict.fromkeys(map(lesson_number, args.numbers)))
    days = read_plan(plan_file(args.plan, workspace))
    day: Day | None
    if numbers and args.day is not None:
        day = Day(args.day, numbers)
    elif numbers:
        matching = [one for one in days.values() if set(one.lessons) == set(numbers)]
        day = matching[0] if len(matching) == 1 else None
    elif args.day in days:
        day = days[args.day]
        numbers = day.lessons
        if not numbers:
            print(
                _("Day {day} is a rest day. To check in all the same, add the numbers of your lessons.", day=args.day)
            )
            return
    else:
        message = N_("Give lesson numbers, or --day with a day of the plan ({first} to {last}; see `course plan`).")
        raise CourseError(message, first=min(days), last=max(days))
    record = read_progress(workspace)
    lessons = standings(workspace, record)
    chosen = [lessons[number] for number in numbers]
    name = (args.name or record.name).strip()
    if not name and sys.stdin.isatty() and all(one.own_run for one in chosen):
        with suppress(EOFError):  # nobody answers: Windows calls even NUL a terminal
            name = input(_("Your name or nickname: ")).strip()
    content = gather(workspace, record, chosen, day, name or _("Anonymous"))
    folder = save(content, workspace, f"day-{day.number:02d}" if day else f"lesson-{'-'.join(numbers)}")
    print(content.title)
    print(_("The post, with its figures beside it: {file}", file=folder / "post.md"))
    print(_("The card, to open in a browser and screenshot: {file}", file=folder / "card.html"))
    if name:
        remember_name(workspace, name)
    else:
        print(_("Add --name NAME to sign it. The name is remembered."))
    if not any(section.notes for section in content.sections):
        print(_("It has no notes yet. Write some under “My notes” in the notebook, save, and check in again."))
