"""`course slides`."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from course_utils.cli.outputs import OutputFolder
from course_utils.messages import _, language
from course_utils.study import lessons
from course_utils.study.workspace import adopt_language, find_workspace


def register(commands: Any) -> None:
    """Add the command."""
    parser = commands.add_parser("slides", help=_("make slides to lecture from, as a single HTML file"))
    parser.add_argument("notebooks", metavar="NN|FILE", nargs="+", help=_("a lesson's number, or any notebook"))
    parser.add_argument("--out", metavar="DIR", default="slides", help=_("default: slides"))
    parser.add_argument("--workspace", metavar="DIR", help=_("where your copies of the lessons are"))
    parser.set_defaults(run=slides)


def notebook_file(name: str, lang: str, workspace: Path | None = None) -> Path:
    """The file that is named, or that lesson: the workspace's copy if there is one, or else the shipped one."""
    file = Path(name).expanduser()
    if file.suffix or len(file.parts) > 1 or file.is_file():
        return file
    shipped = lessons.lesson_file(name, lang)
    copy = lessons.edition_folder(lang, workspace) / shipped.name
    return copy if copy.is_file() else shipped


def write_slides(file: Path, out: Path) -> None:
    """Make one notebook's slides, and say where they are and what they lack."""
    from course_utils.cli.slides.page import make_slides

    page = make_slides(file)
    target = lessons.edition_folder(lessons.language_of(file.absolute()), out) / f"{file.stem}.slides.html"
    OutputFolder(out).write(target, page.html.encode("utf-8", "replace"))
    print(f"{file} -> {target}", *page.notices, sep="\n  ")


def slides(args: argparse.Namespace) -> None:
    """Make the slides of each lesson or notebook."""
    workspace = find_workspace(args.workspace)
    adopt_language(workspace)
    for file in [notebook_file(name, language(), workspace) for name in args.notebooks]:
        write_slides(file, Path(args.out).expanduser())
