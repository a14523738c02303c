"""`python -m course_utils.authoring`: the maintainers' commands, which work on the checkout."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from course_utils.authoring import catalogue, editions, prose_files
from course_utils.cli import dispatch
from course_utils.errors import CourseError
from course_utils.files import read_text
from course_utils.messages import CATALOGUE, LANGUAGES, _
from course_utils.study import lessons
from course_utils.study.notebooks import read_notebook, write_notebook


def _chinese_file(english: Path) -> Path:
    return lessons.edition_folder("zh") / english.name


def _known(english: Path) -> list[editions.Translation]:
    file = _chinese_file(english)
    return editions.translations(read_notebook(file)) if file.is_file() else []


def _write_chinese(file: Path, known: list[editions.Translation]) -> int:
    """Write one Chinese notebook, list what it still lacks, and return 1 if it lacks anything."""
    english, lesson = read_notebook(file), file.name[:2]
    chinese = editions.build_chinese(english, lesson, known)
    write_notebook(_chinese_file(file), chinese)
    faults = editions.faults(english, chinese, lesson)
    print(f"zh/{file.name}: {f'{len(faults)} to mend' if faults else 'up to date'}", *faults, sep="\n  ")
    return int(bool(faults))


def _chosen(numbers: Sequence[str]) -> list[Path]:
    return [lessons.lesson_file(number) for number in numbers or lessons.lesson_files()]


def refresh_editions(args: argparse.Namespace) -> int:
    """Refresh the Chinese notebooks that exist, and create those that are named."""
    files = [file for file in _chosen(args.numbers) if args.numbers or _chinese_file(file).is_file()]
    return max([_write_chinese(file, _known(file)) for file in files], default=0)


def export(args: argparse.Namespace) -> None:
    """Write a lesson's prose to a new text file."""
    file, target = lessons.lesson_file(args.number), Path(args.file)
    if target.exists():
        raise CourseError(_("{target} exists, and may hold a translation. Choose another name.", target=target))
    target.write_text(prose_files.export_prose(read_notebook(file), _known(file)), encoding="utf-8")


def import_(args: argparse.Namespace) -> int:
    """Put a translated text file into the Chinese notebook."""
    file = lessons.lesson_file(args.number)
    return _write_chinese(file, prose_files.import_prose(read_text(args.file), read_notebook(file), _known(file)))


def exercises(args: argparse.Namespace) -> None:
    """Refill the exercise sections of both editions."""
    for file in _chosen(args.numbers):
        notebook = read_notebook(file)
        editions.refill_exercises(notebook, file.name[:2], "en")
        write_notebook(file, notebook)
        print(file.name)
        if _chinese_file(file).is_file():
            _write_chinese(file, _known(file))


def messages(args: argparse.Namespace) -> int:
    """Bring the message catalogue up to date, and list what it lacks."""
    chinese = catalogue.update(CATALOGUE, catalogue.marked_messages())
    missing = [english for english, text in chinese.items() if not text]
    print(*map(repr, missing), sep="\n")
    print(_("Messages without Chinese: {count}", count=len(missing)))
    return int(bool(missing))


def _need_docs_group() -> None:
    if not all(map(find_spec, ("furo", "latex2mathml", "myst_nb", "sphinx_revealjs"))):
        raise CourseError(_("This needs the docs group: begin the command with `uv run --group docs`."))


def site(args: argparse.Namespace) -> None:
    """Build the site."""
    _need_docs_group()
    from course_utils.authoring.site import build_site

    print(_("Building the site ..."), flush=True)
    print(build_site(lessons.edition_folder().parent, Path(args.out)))


def slides(args: argparse.Namespace) -> None:
    """Write one lesson's slides."""
    _need_docs_group()
    from course_utils.authoring.slides import make_slides

    file = lessons.lesson_file(args.number, args.lang)
    lang = lessons.language_of(file)
    target = lessons.edition_folder(lang, Path(args.out)) / f"{file.stem}.slides.html"
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(make_slides(read_notebook(file), lang), encoding="utf-8")
    print(target)


def build_parser() -> argparse.ArgumentParser:
    """The parser for every subcommand."""
    parser = argparse.ArgumentParser(
        prog="python -m course_utils.authoring", description=_("The maintainers' commands.")
    )
    commands = parser.add_subparsers(title=_("commands"), metavar="COMMAND", required=True)

    def add(name: str, run: Any, text: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=text)
        command.set_defaults(run=run)
        return command

    for command in (
        add("editions", refresh_editions, "copy code and outputs into the Chinese edition, and list stale prose"),
        add("exercises", exercises, "refill the exercise sections"),
    ):
        command.add_argument("numbers", metavar="NN", nargs="*", help=_("default: all"))
    for command in (
        add("export", export, "write a lesson's prose to a text file, to translate"),
        add("import", import_, "read the translated file into the Chinese edition"),
    ):
        command.add_argument("number", metavar="NN")
        command.add_argument("file", metavar="FILE")
    add("messages", messages, _("bring the message catalogue up to date, and list what it lacks"))
    command = add("site", site, "build the searchable site from the stored outputs")
    command.add_argument("--out", metavar="DIR", default="_site", help=_("default: _site"))
    command = add("slides", slides, "make one lesson's slides, as a single HTML file")
    command.add_argument("number", metavar="NN")
    command.add_argument("--lang", choices=LANGUAGES, default="en")
    command.add_argument("--out", metavar="DIR", default="_slides", help=_("default: _slides"))
    return parser


if __name__ == "__main__":
    raise SystemExit(dispatch(build_parser()))
