"""Where the course keeps its files, reading users' text, and writing that never leaves half a file."""

from __future__ import annotations

import errno
import hashlib
import json
import os
import re
import shutil
import stat
import sys
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Union

from course_utils.errors import REASONS, CourseError, DiskError
from course_utils.messages import N_, _

PathLike = Union[str, "os.PathLike[str]"]
MAX_FILE_BYTES = 500 * 2**20
SPARE_BYTES = 2**20  # a disk with less room counts as full
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5", "cp932", "cp1252")
# A binary file, or a PDF or RTF, which can be pure ASCII.
NOT_TEXT = re.compile(r"\0|\A%PDF-|\A\{\\rtf")


def cache_folder() -> Path:
    """The cache for datasets and the base model."""
    return Path(os.environ.get("COURSE_HOME") or "~/.cache/mindspore-paddle-course").expanduser().absolute()


def bundled(name: str) -> Path:
    """The shipped `data`, `docs` or `notebooks` folder: inside an installed package, beside it in a checkout."""
    package = Path(__file__).parent
    installed = package / "bundled" / name
    return installed if installed.is_dir() else package.parent / name


def check_input(path: PathLike, limit: int = MAX_FILE_BYTES) -> Path:
    """The path of a user's file, once it is known to exist and to be of a size that we take."""
    file = Path(path).expanduser()
    if file.is_dir():
        raise CourseError("{file} is a folder, not a file.", file=file)
    if not file.is_file():
        raise CourseError("There is no file {file}.", file=file)
    if file.stat().st_size > limit:
        raise CourseError("{file} is larger than the limit of {limit} MB. Split it.", file=file, limit=limit // 2**20)
    return file


def _full(place: PathLike) -> DiskError:
    return DiskError("Can't write {place}: the disk is full. Make room, or choose another place.", place=place)


def _means_full(error: BaseException) -> bool:
    """Libraries written in Rust or C++ pass on only the system's words, or its number: 112 on Windows."""
    if isinstance(error, OSError) and error.errno:
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    words = ("No space left on device", "Disk quota exceeded", "os error 112")  # not a message
    return any(word in str(error) for word in words)


def _free_bytes(folder: PathLike) -> float:
    usage = shutil.disk_usage(folder)
    return usage.free if usage.total else float("inf")  # some network drives report no size at all


@contextmanager
def writing(place: PathLike) -> Iterator[None]:
    """Turn the system's refusal to write into a message that names `place`."""
    try:
        yield
    except OSError as error:
        if _means_full(error):
            raise _full(place) from None
        message = N_("Can't write {place}: {reason}. Choose another place, or close the program that has it open.")
        raise DiskError(message, place=place, reason=_(REASONS.get(error.errno or 0) or str(error.strerror))) from None


@contextmanager
def filling(folder: Path, place: PathLike) -> Iterator[None]:
    """Name `place` if the block fails because the disk of `folder` is full. Any other error stays as it is."""
    try:
        yield
    except Exception as error:
        if _means_full(error) or _free_bytes(folder) < SPARE_BYTES:  # MindRecord fails without giving a cause
            raise _full(place) from error
        raise


@contextmanager
def scratch_folder(parent: PathLike, private: bool = False) -> Iterator[Path]:
    """Yield a new folder inside `parent`, and remove it afterwards.

    `tempfile` won't do on Windows. Where writing is denied it tries two billion names, and a file that is moved out of
    its folder stays closed to everyone but its owner.
    """
    folder = Path(parent) / f".partial-{uuid.uuid4().hex[:8]}"
    folder.mkdir(mode=0o700 if private else 0o777)
    try:
        yield folder
    finally:
        if sys.platform == "win32":  # it won't delete the read-only files that MindSpore writes
            for file in folder.rglob("*"):
                with suppress(OSError):
                    file.chmod(stat.S_IWRITE)
        shutil.rmtree(folder, ignore_errors=True)


def check_writable(path: PathLike, size: int = 0) -> Path:
    """The path of a file or folder that long work will end by writing, once its place is known to take `size` bytes."""
    target = Path(path).expanduser()
    with writing(target):
        folder = next((parent for parent in target.absolute().parents if parent.exists()), target)
        with scratch_folder(folder) as scratch:
            (scratch / "trial").write_bytes(b"0")  # a quota shows only in this way
    needed, free = size + SPARE_BYTES, _free_bytes(folder)
    if free < needed:
        raise DiskError(
            "Can't write {place}: it needs {needed:,.0f} MB, and the disk has {free:,.1f} MB free. "
            "Make room, or choose another place.",
            place=target,
            needed=needed / 2**20,
            free=free / 2**20,
        )
    return target


def decode(raw: bytes, errors: str = "strict") -> str:
    """The text in some bytes, in the likeliest of `ENCODINGS`. `errors` is as for `bytes.decode`."""
    if sys.version_info < (3, 10):  # hosted Ascend images, on which chardet 7 can't be installed
        from bs4.dammit import UnicodeDammit

        return UnicodeDammit(raw, user_encodings=["utf-8", "gb18030"]).unicode_markup or ""
    import chardet

    telling = re.sub(rb"([\t-~]{20})[\t-~]+", rb"\1", raw)  # long stretches of ASCII would drown a few Chinese words
    encoding = chardet.detect(telling, include_encodings=ENCODINGS, max_bytes=len(telling) + 1)["encoding"]
    return raw.decode(encoding or "utf-8", errors)


def read_text(path: PathLike, limit: int = MAX_FILE_BYTES, keep_line_ends: bool = False) -> str:
    """The text of a user's file, with every line ending as a line feed unless they are to be kept."""
    file = check_input(path, limit)
    try:
        text = decode(file.read_bytes()).removeprefix("\ufeff")
    except UnicodeDecodeError:
        text = None
    if text is None or NOT_TEXT.search(text):
        raise CourseError("{file} is not text in a known encoding. Save it as plain text in UTF-8.", file=file)
    return text if keep_line_ends else text.replace("\r\n", "\n").replace("\r", "\n")


def not_json(file: PathLike, line: int, column: int) -> CourseError:
    """The error for a place where JSON can't be parsed."""
    message = N_("{file}, line {line}: not valid JSON. Check the commas, quotes and brackets up to character {column}.")
    return CourseError(message, file=file, line=line, column=column)


def read_json(path: PathLike) -> Any:
    """A JSON file's content."""
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise not_json(path, error.lineno, error.colno) from None


@contextmanager
def staging(target: Path) -> Iterator[Path]:
    """Yield a scratch folder beside `target`. If the disk fills or refuses writing, the error names `target`."""
    with ExitStack() as cleanup:
        with writing(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            folder = cleanup.enter_context(scratch_folder(target.parent))
        with filling(folder, target):
            yield folder


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path, which becomes `path` only if the block ends without an error."""
    target = Path(path)
    with staging(target) as folder:
        scratch = folder / target.name
        yield scratch
        with writing(target):
            os.replace(scratch, target)


def json_bytes(content: Any) -> bytes:
    """Readable UTF-8 JSON."""
    return (json.dumps(content, ensure_ascii=False, indent=2) + "\n").encode("utf-8")


def write_file(path: PathLike, content: bytes) -> None:
    """Write a file, all or nothing."""
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def write_json(path: PathLike, content: Any) -> None:
    """Write readable UTF-8 JSON, all or nothing."""
    write_file(path, json_bytes(content))


def checksum(path: PathLike, algorithm: str = "sha256") -> str:
    """A file's digest in hexadecimal."""
    digest = hashlib.new(algorithm)
    with open(path, "rb") as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest()
