"""Writing where a user says, without losing anything of theirs.

A command replaces a file only if the course wrote it and nobody has changed it since. To know that, it keeps a
fingerprint of each file that it writes, in a hidden list in the same folder.
"""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from pathlib import Path

from course_utils.errors import CourseError
from course_utils.files import MAX_FILE_BYTES, check_writable, replacing, writing

FINGERPRINTS = ".course-written"


def _fingerprint(file: Path, content: bytes) -> bytes:
    return hashlib.sha256(ascii(file.name).encode() + content).hexdigest().encode()


@dataclass(frozen=True)
class OutputFolder:
    """A user's folder. The files that a command writes lie in it or below it."""

    path: Path

    def _known(self) -> list[bytes]:
        listing = self.path / FINGERPRINTS
        return listing.read_bytes().split() if listing.is_file() else []

    def _is_ours(self, file: Path) -> bool:
        if not file.is_file() or file.stat().st_size > MAX_FILE_BYTES:
            return False
        content = file.read_bytes()
        return not content or _fingerprint(file, content) in self._known()  # an empty file has nothing to lose

    def check(self, *files: Path) -> None:
        """Refuse now, before long work, what `write` would refuse after it."""
        for file in files:
            if file.exists() and not self._is_ours(file):
                raise CourseError(
                    "{file} exists, and the course did not write it or it has been changed since. "
                    "Move it away, or choose another name.",
                    file=file,
                )
        for file in (*files, self.path / FINGERPRINTS):
            check_writable(file)
            if file.is_file():
                with writing(file):
                    file.open("ab").close()  # on Windows this fails while Excel has it open

    def write(self, file: Path, content: bytes) -> None:
        """Write a file, all or nothing."""
        self.check(file)
        with replacing(file) as scratch:
            scratch.write_bytes(content)
            fingerprint = _fingerprint(file, content)
            if fingerprint not in self._known():
                with (self.path / FINGERPRINTS).open("ab") as listing:
                    listing.write(b"\n" + fingerprint)
