"""Finding each student's notebooks in a folder of loose files, folders and zips. Nothing is unpacked to disk."""

from __future__ import annotations

import io
import os
import zipfile
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO

from course_utils.errors import CourseError
from course_utils.files import decode
from course_utils.messages import N_, _
from course_utils.study.notebooks import parse_notebook, tags

MAX_NOTEBOOK_MB, MAX_STUDENT_MB, MAX_NOTEBOOKS, MAX_ZIP_DEPTH = 50, 300, 100, 3
CLUTTER = ("__MACOSX", "Thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class Cell:
    """A code cell's source, with its id and tags as `labels`. Its outputs are never read."""

    source: str
    labels: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Notebook:
    """A submitted notebook. `stamp` is the lesson that its metadata names."""

    name: str
    stamp: str
    cells: list[Cell]


@dataclass
class Submission:
    """What one student handed in, and what of it could not be read."""

    student: str
    notebooks: list[Notebook] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    bytes_read: int = 0


class _TooMuch(Exception):
    """A submission is past the limits, so the rest of it is left unread."""


def _name(path: str | Path) -> str:
    """A file name as it was meant, though a Windows zip may have left it in GBK."""
    return decode(os.fsencode(path), "replace")


def _is_clutter(name: str) -> bool:
    return name in CLUTTER or name.startswith((".", "~$"))


def submitted_notebook(name: str, raw: bytes) -> Notebook:
    """The code of a notebook."""
    content = parse_notebook(decode(raw, "replace"))
    code = [cell for cell in content["cells"] if cell.get("cell_type") == "code"]
    cells = [Cell(cell["source"], frozenset([*tags(cell), str(cell.get("id"))])) for cell in code]
    course = content.get("metadata", {}).get("course", {})
    return Notebook(name, str(course.get("lesson", "")), cells)


def _read_zip(into: Submission, name: str, file: IO[bytes], depth: int) -> None:
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            in_utf8 = member.flag_bits & 0x800
            path = member.filename if in_utf8 else decode(member.orig_filename.encode("cp437"), "replace")
            parts = [part for part in PurePosixPath(path.replace("\\", "/")).parts if part != ".."]
            if not member.is_dir() and not any(map(_is_clutter, parts)):
                with archive.open(member) as stream:
                    _read(into, "/".join([name, *parts]), stream, depth + 1)


def _read(into: Submission, name: str, file: IO[bytes], depth: int = 0) -> None:
    """Add a file to a submission, if its name or its first bytes say that it is a notebook or a zip."""
    start, lowered = file.read(4096), PurePosixPath(name).name.lower()
    is_zip = lowered.endswith(".zip") or (start.startswith(b"PK\3\4") and ".ipynb" in lowered)
    looks_right = start.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{") and (
        b'"cells"' in start or b'"nbformat"' in start
    )
    if not (is_zip or looks_right or lowered.endswith(".ipynb")):
        return
    try:
        if is_zip and depth == 0:  # on disk, so it may be as large as it likes
            return _read_zip(into, name, file, depth)
        raw = start + file.read(MAX_NOTEBOOK_MB * 2**20)
        into.bytes_read += len(raw)
        if into.bytes_read > MAX_STUDENT_MB * 2**20 or len(into.notebooks) >= MAX_NOTEBOOKS or depth > MAX_ZIP_DEPTH:
            raise _TooMuch
        if len(raw) > MAX_NOTEBOOK_MB * 2**20:
            into.problems.append(_("{file} is larger than {limit} MB.", file=name, limit=MAX_NOTEBOOK_MB))
        elif is_zip:
            _read_zip(into, name, io.BytesIO(raw), depth)
        else:
            into.notebooks.append(submitted_notebook(name, raw))
    except _TooMuch:
        raise
    except Exception:  # zipfile, zlib and json each have their own ways to refuse
        into.problems.append(_("{file} is damaged, has a password, or is not a notebook.", file=name))


def _files(entry: Path) -> Iterator[Path]:
    """The regular files at or under `entry`. A link could lead to another student's work, so none is followed."""
    if entry.is_symlink():
        return
    if entry.is_dir():
        for child in sorted(entry.iterdir()):
            if not _is_clutter(child.name):
                yield from _files(child)
    elif entry.is_file():
        yield entry


def _submission(student: str, entry: Path) -> Submission:
    submission = Submission(student)
    try:
        for file in _files(entry):
            with file.open("rb") as stream:
                _read(submission, _name(file.relative_to(entry.parent).as_posix()), stream)
    except _TooMuch:
        message = N_("Only part was read: the limits are {count} notebooks, {size} MB, and zips {depth} deep.")
        submission.problems.append(_(message, count=MAX_NOTEBOOKS, size=MAX_STUDENT_MB, depth=MAX_ZIP_DEPTH))
    except (OSError, RecursionError) as error:
        submission.problems.append(_("A file can't be read ({error}).", error=type(error).__name__))
    if not submission.notebooks and not submission.problems:
        message = N_("No notebook in {file}. Hand in an .ipynb file, a folder or a .zip; not a link, .rar or .7z.")
        submission.problems.append(_(message, file=_name(entry.name)))
    return submission


def read_submissions(folder: Path, leave_out: Collection[Path] = ()) -> list[Submission]:
    """One submission for each file, folder or zip in `folder`, whose name is taken as the student's."""
    if not folder.is_dir():
        raise CourseError(
            "{folder} is not a folder. Put the students' notebooks, folders or zips into one.", folder=folder
        )
    entries = [entry for entry in sorted(folder.iterdir()) if not _is_clutter(entry.name) and entry not in leave_out]
    names = [_name(entry.name if entry.is_dir() else entry.stem) for entry in entries]
    counts = Counter(names)
    return [_submission(name if counts[name] == 1 else _name(e.name), e) for name, e in zip(names, entries)]
