"""Copying the lessons and the manual to a workspace, and bringing them up to date without touching the learner's work.

`.course/workspace.json` lists a digest of every version that was delivered. A copy that still has one of those
is ours to replace. Any other is the learner's, and the new version goes beside it.
"""

from __future__ import annotations

import hashlib
import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from course_utils import __version__, files
from course_utils.errors import CourseError
from course_utils.files import replacing, write_file, write_json, writing
from course_utils.messages import N_, language
from course_utils.study import lessons
from course_utils.study.notebooks import clear_outputs, notebook_bytes, parse_notebook, read_notebook
from course_utils.study.workspace import RECORDS

FORMAT = 1


@dataclass(frozen=True)
class Changes:
    """The files that were added, replaced, or written beside one that the learner has worked in."""

    added: list[Path] = field(default_factory=list)
    updated: list[Path] = field(default_factory=list)
    beside: list[Path] = field(default_factory=list)


def version_of(content: bytes) -> str:
    """A digest that changes with any edit or output, but not when Jupyter merely opens and saves a notebook."""
    try:
        notebook = parse_notebook(content.decode("utf-8-sig"))
        notebook["metadata"].pop("kernelspec", None)
        notebook["metadata"].pop("language_info", None)
        for cell in notebook["cells"]:
            cell["metadata"].pop("trusted", None)
        content = json.dumps([notebook["metadata"], notebook["cells"]], sort_keys=True).encode()
    except (ValueError, KeyError, TypeError, AttributeError):
        pass  # a page of the manual, or a damaged notebook: its bytes speak for it
    return hashlib.sha256(content).hexdigest()[:16]


def _clean_lesson(shipped: Path) -> bytes:
    """A lesson without outputs. It sits one folder higher in a workspace, so its links change."""
    notebook = clear_outputs(read_notebook(shipped))
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = re.sub(r"\]\(\.\./((\.\./)?(docs|data)/)", r"](\1", cell.source)
    return notebook_bytes(notebook)


def _shipped(lang: str) -> Iterator[tuple[Path, bytes]]:
    """Each file's place in a workspace, and its content."""
    for file in lessons.lesson_files(lang).values():
        yield lessons.edition_folder(lang, Path()) / file.name, _clean_lesson(file)
    for picture in sorted(lessons.edition_folder(lang).glob("images/*.svg")):
        yield picture.relative_to(lessons.edition_folder()), picture.read_bytes()
    manual = files.bundled("docs")
    for page in sorted(manual.rglob("*.md")):
        # A link to a lesson leads to this language's edition, which may be the only one here.
        content = re.sub(rb"\.\./notebooks/(zh/)?", b"../zh/" if lang == "zh" else b"../", page.read_bytes())
        yield "docs" / page.relative_to(manual), content
    data = files.bundled("data")
    for file in sorted([*data.rglob("*.md"), *data.glob("*.csv")]):  # what the manual links to
        yield "data" / file.relative_to(data), file.read_bytes()


def _delivered(record: Path) -> dict[str, list[str]]:
    try:
        stored = json.loads(record.read_bytes())
        if stored["format"] > FORMAT:
            message = N_("{folder} was made by a newer version of the course. Upgrade, or choose another --workspace.")
            raise CourseError(message, folder=record.parents[1])
        return {name: list(versions) for name, versions in stored["files"].items()}
    except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
        return {}  # without a record, every file that differs from ours counts as the learner's


def _free_place(target: Path, ours: list[str]) -> Path:
    """The first of x.ipynb, x.new.ipynb, x.new2.ipynb and so on that holds none of the learner's work."""
    spares = (target.with_suffix(f".new{n if n > 1 else ''}{target.suffix}") for n in itertools.count(1))
    return next(f for f in itertools.chain([target], spares) if not f.exists() or version_of(f.read_bytes()) in ours)


def prepare_workspace(workspace: Path, lang: str) -> Changes:
    """Create a workspace, or update it. No file that the learner has edited or run is changed."""
    if workspace.exists() and not workspace.is_dir():
        raise CourseError("{path} is a file. Choose a folder for the workspace.", path=workspace)
    shipped = lessons.edition_folder().resolve()
    if workspace.resolve() in (shipped, shipped.parent, shipped / lang):
        raise CourseError("{folder} holds the course itself. Choose another --workspace.", folder=workspace)
    record = workspace / RECORDS / "workspace.json"
    delivered, changes = _delivered(record), Changes()
    for name, content in _shipped(lang):
        target, latest = workspace / name, version_of(content)
        versions = delivered.setdefault(name.as_posix(), [])
        if versions[-1:] != [latest]:
            versions.append(latest)
        elif target.exists():
            continue
        place = _free_place(target, versions)
        (changes.beside if place != target else changes.updated if target.exists() else changes.added).append(place)
        write_file(place, content)
    write_json(record, {"format": FORMAT, "course": __version__, "files": delivered})
    return changes


def start_over(workspace: Path, number: str, in_use: Path) -> tuple[Path, list[Path]]:
    """Give a lesson a clean notebook under its usual name. Return it, and the new names of what was put aside.

    That is the notebook which had the name, and the one `in_use` if it is another, unless they hold no work.
    """
    shipped = lessons.lesson_file(number, language())
    fresh, content, kept = lessons.edition_folder(language(), workspace) / shipped.name, _clean_lesson(shipped), []
    with replacing(fresh) as scratch:
        scratch.write_bytes(content)  # first, so that a full disk changes nothing
        for file in dict.fromkeys([in_use, fresh]):
            if file.is_file() and version_of(file.read_bytes()) != version_of(content):
                spares = (file.with_suffix(f".old{n if n > 1 else ''}.ipynb") for n in itertools.count(1))
                with writing(file):
                    kept.append(file.rename(next(spare for spare in spares if not spare.exists())))
    return fresh, kept
