"""`python -m course_utils.authoring`: the maintainers' commands, which work on the checkout."""

from __future__ import annotations

import argparse
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from course_utils.authoring import catalogue, diagrams, editions, pages
from course_utils.cli import dispatch, lecturing
from course_utils.errors import CourseError
from course_utils.files import write_file
from course_utils.messages import CATALOGUE, LANGUAGES, _
from course_utils.study import lessons
from course_utils.study.notebooks import read_notebook, write_notebook


def _refresh(file: Path) -> bool:
    """Make all that follows from one English lesson, list what its Chinese lacks, and return whether it lacks any."""
    number, notebook, po = lessons.number_of(file), read_notebook(file), editions.po_file(file)
    editions.refill_exercises(notebook, number, "en")
    write_notebook(file, notebook)
    catalogue.update(po, editions.english_texts(file, catalogue.read(po)))
    write_notebook(editions.chinese_file(file), editions.build_chinese(file))
    for picture, svg in diagrams.pictures(number, catalogue.read(po)).items():
        write_file(picture, svg.encode())
    faults = list(editions.faults(file))
    print(file.name, *faults, sep="\n  ")
    return bool(faults)


def refresh(args: argparse.Namespace) -> int:
    """Refresh the lessons that are named, or else all."""
    lacking = [_refresh(lessons.lesson_file(number)) for number in args.numbers or lessons.lesson_files()]
    return int(any(lacking))


def messages(args: argparse.Namespace) -> int:
    """Bring the message catalogue up to date, and list what it lacks."""
    catalogue.update(CATALOGUE, catalogue.marked_messages())
    missing = [english for english, chinese in catalogue.read(CATALOGUE).items() if not chinese]
    print(*map(repr, missing), sep="\n")
    print(_("Messages without Chinese: {count}", count=len(missing)))
    return int(bool(missing))


def site(args: argparse.Namespace) -> None:
    """Build the site."""
    if not all(map(find_spec, ("furo", "myst_nb"))):
        raise CourseError("This needs the docs group: begin the command with `python -m uv run --group docs`.")
    from course_utils.authoring.site import build_site

    print(_("Building the site ..."), flush=True)
    print(build_site(lessons.edition_folder().parent, Path(args.out)))


def slides(args: argparse.Namespace) -> None:
    """Write a shipped lesson's slides."""
    lecturing.write_slides(lecturing.notebook_file(args.number, args.lang), Path(args.out))


def build_parser() -> argparse.ArgumentParser:
    """The parser for every subcommand."""
    parser = argparse.ArgumentParser(
        prog="python -m course_utils.authoring", description=_("The maintainers' commands.")
    )
    commands = parser.add_subparsers(title=_("commands"), metavar="COMMAND", required=True)

    def add(name: str, run: Any, text: str, **options: Any) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=text, **options)
        command.set_defaults(run=run)
        return command

    summary = _("refill the exercise sections, draw the diagrams, and make the Chinese edition from its PO files")
    command = add("editions", refresh, summary, aliases=["exercises"])
    command.add_argument("numbers", metavar="NN", nargs="*", help=_("lesson numbers (default: all)"))
    add("messages", messages, _("bring the message catalogue up to date, and list what it lacks"))
    command = commands.add_parser("pages", help=_("check the manual's Chinese pages against their English"))
    command.add_argument("revised", metavar="PAGE", nargs="*", type=Path, help=_("a page whose Chinese you revised"))
    command.set_defaults(run=lambda args: pages.check(lessons.edition_folder().parent, args.revised))
    command = add("site", site, _("build the searchable site from the stored outputs"))
    command.add_argument("--out", metavar="DIR", default="_site", help=_("default: _site"))
    command = add("slides", slides, _("make one lesson's slides, as a single HTML file"))
    command.add_argument("number", metavar="NN")
    command.add_argument("--lang", choices=LANGUAGES, default="en")
    command.add_argument("--out", metavar="DIR", default="_slides", help=_("default: _slides"))
    return parser


if __name__ == "__main__":
    raise SystemExit(dispatch(build_parser()))
