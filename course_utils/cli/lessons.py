"""`course run`."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from course_utils.cli.outputs import OutputFolder
from course_utils.errors import CourseError
from course_utils.files import check_writable
from course_utils.messages import LANGUAGES, _, language
from course_utils.study import lessons
from course_utils.study.notebooks import notebook_bytes, write_notebook
from course_utils.study.workspace import RECORDS, find_workspace


def register(commands: Any) -> None:
    """Add the command."""
    parser = commands.add_parser("run", help=_("execute lessons without a browser"))
    parser.add_argument("numbers", metavar="NN", nargs="*", help=_("lesson numbers (default: all)"))
    parser.add_argument(
        "--workspace", metavar="DIR", help=_("run your copies in this workspace, not the shipped lessons")
    )
    parser.add_argument("--save", metavar="DIR", help=_("write the executed notebooks there"))
    parser.set_defaults(run=run)


def _save_folder(text: str, workspace: Path | None) -> Path:
    folder = Path(text).expanduser().resolve()
    root = folder.parent if folder.name in LANGUAGES else folder
    if root == workspace or (root / RECORDS).is_dir():
        raise CourseError("Saving to {folder} would replace your own notebooks. Choose another folder.", folder=folder)
    if root == lessons.edition_folder().resolve() and (workspace or folder != root):
        raise CourseError(
            "Saving to {folder} would replace the shipped lessons with others. Choose another folder.", folder=folder
        )
    return folder


def _copy_of(file: Path, folder: Path) -> Path:
    return lessons.edition_folder(lessons.language_of(file), folder) / file.name


def _store_outputs(file: Path, before: bytes, notebook: Any) -> None:
    """Put a shipped lesson's outputs into its own file. Only an edit made while it ran could be lost."""
    if file.read_bytes() != before:
        raise CourseError("{file} was changed while it ran, so it was left as it is. Run it again.", file=file)
    write_notebook(file, notebook)


def run(args: argparse.Namespace) -> int:
    """Run each lesson, go on after a failure, and fail if any did."""
    from course_utils.cli.workspace.execute import run_notebook
    from course_utils.data import scale

    lang = language()
    root = find_workspace(args.workspace) if args.workspace else None
    numbers = args.numbers or list(lessons.lesson_files(lang, root))
    files = list(dict.fromkeys(lessons.lesson_file(number, lang, root) for number in numbers))
    if not files:
        raise CourseError("{root} holds no lessons. `course start` copies them there.", root=root)
    save = _save_folder(args.save, root) if args.save else None
    in_place = save == lessons.edition_folder().resolve()  # as the maintainers store the shipped lessons' outputs
    if in_place:
        check_writable(files[0])
    elif save:
        OutputFolder(save).check(*(_copy_of(file, save) for file in files))
    print(_("Scale: {scale}", scale=scale()))
    failed = 0
    for file in files:
        print(f"{file.stem:32}", end="", flush=True)
        before = file.read_bytes()
        result = run_notebook(file, lessons.language_of(file))
        outcome = _("FAILED") if result.failure else _("passed")
        print(_("{seconds:6.1f} s  {outcome}", seconds=result.seconds, outcome=outcome), flush=True)
        if result.failure:
            failed += 1
            print(f"\n{result.failure}\n", flush=True)
        if in_place and not result.failure:
            _store_outputs(file, before, result.notebook)
        elif save and not in_place:
            OutputFolder(save).write(_copy_of(file, save), notebook_bytes(result.notebook))
    print(_("{passed} of {count} passed.", passed=len(files) - failed, count=len(files)))
    return int(failed > 0)
