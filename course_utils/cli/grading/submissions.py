"""Reading what a class handed in: loose files, folders and zips. Nothing is unpacked to disk."""

from __future__ import annotations

import io
import os
import re
import zipfile
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO, Any

from course_utils.errors import CourseError
from course_utils.exercises.judging import FAILED, NOT_ATTEMPTED, PASSED
from course_utils.files import decode
from course_utils.messages import N_, _
from course_utils.study.notebooks import parse_notebook, tags

MAX_NOTEBOOK_MB, MAX_MODULE_MB, MAX_ZIP_DEPTH = 50, 1, 4
ZIP_MB, ZIP_RATIO = 300, 20  # a zip may unpack to this much, plus this many times its own size
CLUTTER = ("__MACOSX", "Thumbs.db", "desktop.ini", "__pycache__", "site-packages")
MARKS = {"○": NOT_ATTEMPTED, "✗": FAILED, "✓": PASSED}  # from worst to best
# In either language, in every version, and as a `check` of the student's own would print it.
VERDICT_LINE = re.compile(r"^([○✗✓]) (?:\d\d[a-z]?\.)?(\w+)", re.MULTILINE)
HELPERS = (".py", ".txt", ".csv", ".tsv", ".json", ".jsonl")  # what an answer may import or read


@dataclass(frozen=True)
class Cell:
    """A code cell, with its id and tags as `labels`. `count` is the number beside it, or 0."""

    source: str
    labels: frozenset[str] = frozenset()
    count: int = 0


@dataclass(frozen=True)
class Notebook:
    """`stamp` is the lesson that its metadata names, and `shown` the best verdict that it stores for each exercise."""

    stamp: str
    cells: list[Cell]
    shown: dict[str, str]


@dataclass(frozen=True)
class File:
    """Something that was handed in. A zip is a part of `path`, as a folder is."""

    path: tuple[str, ...]
    saved: float = 0
    notebook: Notebook | None = None
    module: bytes | None = None  # the content of a file among HELPERS
    problem: str = ""

    @property
    def name(self) -> str:
        """The path, for the teacher."""
        return "/".join(self.path)


def _shown(cells: list[dict[str, Any]]) -> dict[str, str]:
    found = []
    for cell in cells:
        with suppress(AttributeError, KeyError, TypeError):  # odd outputs cost nobody their marks
            for output in cell["outputs"]:
                text = output.get("text") or output.get("data", {}).get("text/plain", "")
                found += VERDICT_LINE.findall("".join(text))
    return {name: status for mark, status in MARKS.items() for seen, name in found if seen == mark}


def submitted_notebook(raw: bytes) -> Notebook:
    """The code of a notebook, and the verdicts among its outputs."""
    content = parse_notebook(decode(raw, "replace"))
    code = [cell for cell in content["cells"] if cell.get("cell_type") == "code"]
    cells = []
    for cell in code:
        count = cell.get("execution_count")
        labels = frozenset([*tags(cell), str(cell.get("id"))])
        cells.append(Cell(cell["source"], labels, count if isinstance(count, int) else 0))
    course = content.get("metadata", {}).get("course", {})
    return Notebook(str(course.get("lesson", "")), cells, _shown(code))


def _name(raw: bytes) -> str:
    """A file name as it was meant. Chinese Windows leaves GBK in a zip, and a name is too short to detect that from."""
    with suppress(UnicodeDecodeError):
        return raw.decode("utf-8")
    return raw.decode("gb18030", "replace")


def _member_name(member: zipfile.ZipInfo) -> str:
    if member.flag_bits & 0x800:  # declared to be UTF-8
        return member.filename
    raw = member.orig_filename.encode("cp437")
    # Some names in GBK are valid UTF-8 too: 谢伟 would be лΰ.
    return raw.decode("gb18030", "replace") if re.search("[\x80-\u07ff]{2}", _name(raw)) else _name(raw)


def _is_clutter(name: str) -> bool:
    return name in CLUTTER or name.startswith((".", "~$"))


def _damaged(path: tuple[str, ...]) -> File:
    return File(path, problem=_("{file} is damaged, has a password, or is not a notebook.", file="/".join(path)))


@dataclass
class Allowance:
    """How many more bytes a zip may unpack to, and how many zips it lies within."""

    left: int
    depth: int = 0


def _members(path: tuple[str, ...], stream: IO[bytes], allowance: Allowance) -> Iterator[File]:
    with zipfile.ZipFile(stream) as archive:
        for member in archive.infolist():
            parts = [part for part in re.split(r"[/\\]", _member_name(member)) if part not in ("", ".", "..")]
            if member.is_dir() or not parts or any(map(_is_clutter, parts)):
                continue
            if allowance.left <= 0 or allowance.depth >= MAX_ZIP_DEPTH:
                message = N_("Only part of {file} was read: it unpacks to too much, or has zips over {depth} deep.")
                yield File(path, problem=_(message, file="/".join(path), depth=MAX_ZIP_DEPTH))
                return
            saved = 0.0
            with suppress(ValueError, OSError):  # some programs write no date
                saved = datetime(*member.date_time).timestamp()
            try:
                with archive.open(member) as inner:
                    yield from _read((*path, *parts), saved, inner, allowance)
            except Exception:  # one member's password or damage spares the others
                yield _damaged((*path, *parts))


def _read(path: tuple[str, ...], saved: float, stream: IO[bytes], within: Allowance | None = None) -> list[File]:
    """A notebook or a zip, if its name or its first bytes say so; a module; or else a file with no content."""
    start, name = stream.read(4096), path[-1].lower()
    is_zip = name.endswith(".zip") or (start.startswith(b"PK\3\4") and ".ipynb" in name)
    is_json = start.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{")
    is_notebook = name.endswith(".ipynb") or (is_json and (b'"cells"' in start or b'"nbformat"' in start))

    def content(limit: int) -> bytes | None:
        raw = start + stream.read(limit)
        if within:
            within.left -= len(raw)
        return raw if len(raw) <= limit else None

    def too_large(limit: int) -> list[File]:
        return [File(path, problem=_("{file} is larger than {limit} MB.", file="/".join(path), limit=limit))]

    try:
        if is_zip and within is None:  # on disk, so it need not fit in memory
            allowance = Allowance(ZIP_MB * 2**20 + ZIP_RATIO * stream.seek(0, os.SEEK_END))
            return list(_members(path, stream, allowance)) or [File(path)]
        if is_zip and within:
            share = min(within.left // 2, ZIP_MB * 2**20)  # so one student's zip can't use up what the class has
            if (raw := content(share)) is None:
                return too_large(share // 2**20)
            allowance = Allowance(share, within.depth + 1)
            files = list(_members(path, io.BytesIO(raw), allowance))
            within.left -= share - allowance.left
            return files or [File(path)]
        if is_notebook:
            raw = content(MAX_NOTEBOOK_MB * 2**20)
            return too_large(MAX_NOTEBOOK_MB) if raw is None else [File(path, saved, submitted_notebook(raw))]
        return [File(path, saved, module=content(MAX_MODULE_MB * 2**20) if name.endswith(HELPERS) else None)]
    except Exception:  # zipfile, zlib and json each have their own ways to refuse
        return [_damaged(path)]


def _walk(entry: Path, above: tuple[str, ...], leave_out: Collection[Path]) -> list[File]:
    """The files at or under `entry`. A link could lead to another student's work, so none is followed."""
    if _is_clutter(entry.name) or entry in leave_out:
        return []
    path = (*above, _name(os.fsencode(entry.name)))
    try:
        if entry.is_symlink() or not (entry.is_dir() or entry.is_file()):
            return [File(path)]
        if entry.is_dir():
            return [file for child in sorted(entry.iterdir()) for file in _walk(child, path, leave_out)] or [File(path)]
        with entry.open("rb") as stream:
            return _read(path, entry.stat().st_mtime, stream)
    except (OSError, RecursionError) as error:
        return [
            File(path, problem=_("{file} can't be read ({error}).", file="/".join(path), error=type(error).__name__))
        ]


def read_files(source: Path, leave_out: Collection[Path] = ()) -> list[File]:
    """Everything in a class's folder or zip, by its path from there."""
    if source.is_dir():
        return [file for entry in sorted(source.iterdir()) for file in _walk(entry, (), leave_out)]
    if not zipfile.is_zipfile(source):
        raise CourseError(
            "{folder} is not a folder or a zip. Put the students' notebooks, folders or zips into one.", folder=source
        )
    return _walk(source, (), leave_out)
