"""Where the ONNX model of each reader is kept, in the course's cache."""

from __future__ import annotations

import hashlib
from pathlib import Path

from course_utils.errors import CourseError
from course_utils.files import cache_folder, checksum

VERSION = 2  # raise it whenever the export or the quantization changes, and each model is made again
MODEL, SETTINGS = "model.onnx", "settings.json"
QUICK_TO_HASH = 2**25  # bytes


def entry_of(folder: Path) -> Path:
    """Where the model of a reader's folder belongs. The name changes whenever one of the reader's files does."""
    if not folder.is_dir():
        raise CourseError("There is no folder {folder}.", folder=folder)
    stamps: list[object] = [VERSION]
    for file in sorted(file for file in folder.iterdir() if file.is_file() and file.suffix != ".md"):
        status = file.stat()
        stamp = (file.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        stamps += [file.name, checksum(file) if status.st_size < QUICK_TO_HASH else stamp]
    return cache_folder() / "onnx" / hashlib.sha256(ascii(stamps).encode()).hexdigest()[:20]
