"""Paths that MindSpore can open, on a computer whose user is called 张三.

`ms.export` takes only letters, digits and a few signs. `ms.load` and the dataset readers hand the path to the system
in UTF-8, which Windows and a GBK locale spell otherwise. Changing the working folder does not help, as they make the
path absolute first. So the files go through a folder with a plain name.
"""

from __future__ import annotations

import atexit
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from course_utils.errors import CourseError
from course_utils.files import PathLike, checksum, filling, scratch_folder, writing

_copies = ExitStack()
atexit.register(_copies.close)
_copy_folders: dict[tuple[Path, ...], Path] = {}  # by what was copied there


def is_plain(path: PathLike) -> bool:
    """Whether every part of MindSpore takes this path, on any system."""
    return re.fullmatch(r"[A-Za-z0-9@_.:/\\-]+", os.path.realpath(path)) is not None


def can_read(path: PathLike) -> bool:
    """Whether `ms.load` and the dataset readers can open this path here."""
    name = os.path.realpath(path)
    if sys.platform == "win32":
        return name.isascii()
    return os.fsencode(name) == name.encode("utf-8", "replace")


def _places() -> list[str]:
    """Where scratch folders may go. On Windows the first lies under the user's name, and the second does not."""
    system = os.path.expandvars(r"%SystemRoot%\Temp") if sys.platform == "win32" else "/tmp"
    return [tempfile.gettempdir(), system]


@contextmanager
def plain_folder() -> Iterator[Path]:
    """Yield an empty folder with a plain path. Other users can't look into it, and it is removed afterwards."""
    with ExitStack() as cleanup:
        for place in filter(is_plain, _places()):
            try:
                folder = cleanup.enter_context(scratch_folder(os.path.realpath(place), private=True))
            except OSError:
                continue
            with filling(folder, place):
                yield folder
            return
    raise CourseError(
        "MindSpore needs a folder with no Chinese characters or spaces in its path. Make one, and set the "
        "environment variable TMPDIR to it."
    )


def copy_into(folder: Path, source: Path) -> None:
    """Copy a file or folder. Unlike a move, this brings none of its access rights along."""
    copy = folder / source.name
    if source.is_dir():
        copy.mkdir()
        for part in source.iterdir():
            copy_into(copy, part)
    else:
        with source.open("rb") as original, writing(copy), copy.open("wb") as stream:
            shutil.copyfileobj(original, stream)


def _same(original: Path, copy: Path) -> bool:
    if original.is_dir():
        return all(_same(part, copy / part.name) for part in original.iterdir())
    return copy.is_file() and checksum(original) == checksum(copy)


def readable(path: PathLike, *companions: PathLike) -> Path:
    """A file or folder where MindSpore can read it: `path` itself, or else a copy that lasts until Python exits.

    The copy keeps its name, so only the folders above it may be Chinese. `companions` are copied beside it.
    """
    if can_read(path):
        return Path(path)
    sources = tuple(Path(os.path.abspath(source)) for source in (path, *companions))
    earlier = _copy_folders.get(sources)
    if earlier and all(_same(source, earlier / source.name) for source in sources):
        return earlier / sources[0].name  # running a cell again must not fill the disk
    folder = _copy_folders[sources] = _copies.enter_context(plain_folder())
    for source in sources:
        if not can_read(folder / source.name):
            raise CourseError("MindSpore can't open {path} here. Give it a name in Latin letters.", path=source)
        copy_into(folder, source)
    return folder / sources[0].name
