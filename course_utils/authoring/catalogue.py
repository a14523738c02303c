"""Keeping the PO files in step with what they translate."""

from __future__ import annotations

import ast
import io
from collections.abc import Iterable
from pathlib import Path

from babel.messages import Catalog, pofile

from course_utils.exercises.definitions import BUILT_IN
from course_utils.files import replacing

MARKERS = ("_", "N_", "CourseError", "DiskError", "Caution")  # the errors translate their own messages
HEADER = (  # not a message
    "# Simplified Chinese. docs/publishing.md says how to keep it up to date.\n"
    'msgid ""\n'
    'msgstr "Language: zh_CN\\nContent-Type: text/plain; charset=utf-8\\n"\n\n'
)


def marked_messages() -> list[str]:
    """Every text that is given to one of `MARKERS`, in the package and the exercise sheets."""
    found: set[str] = set()
    for file in (*Path(__file__).parents[1].rglob("*.py"), *BUILT_IN.glob("*.py")):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") in MARKERS:
                found.update(str(text.value) for text in node.args if isinstance(text, ast.Constant))
    return sorted(found)


def _load(file: Path) -> Catalog:
    if not file.is_file():
        return pofile.read_po(io.BytesIO(HEADER.encode()))
    with file.open("rb") as stream:
        return pofile.read_po(stream, abort_invalid=True)


def read(file: Path) -> dict[str, str]:
    """The Chinese of each text in a PO file, or "" where it has none, or none that is current."""
    return {str(message.id): "" if message.fuzzy else str(message.string) for message in _load(file) if message.id}


def update(file: Path, english: Iterable[str]) -> None:
    """Make a PO file list just these texts, in this order.

    The Chinese of an edited text is kept and marked `fuzzy`. It counts as missing until that mark is deleted.
    """
    catalogue = _load(file)
    template = Catalog()
    for text in english:
        template.add(text)
    catalogue.update(template)
    for message in catalogue:
        message.flags &= {"fuzzy"}  # Babel takes any "%" or brace for a format
    with replacing(file) as scratch, scratch.open("wb") as stream:
        stream.write(HEADER.encode())  # Babel's own has dates, which would change on every run
        pofile.write_po(stream, catalogue, width=120, ignore_obsolete=True, omit_header=True)
