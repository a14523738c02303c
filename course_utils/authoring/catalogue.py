"""Keeping the PO files in step with what they translate."""

from __future__ import annotations

import io
from collections.abc import Iterable
from pathlib import Path

from babel.messages import Catalog, pofile
from babel.messages.extract import extract_from_dir

from course_utils.exercises.definitions import BUILT_IN
from course_utils.files import replacing

HEADER = (  # not a message
    "# Simplified Chinese. docs/publishing.md says how to keep it up to date.\n"
    'msgid ""\n'
    'msgstr "Language: zh_CN\\nContent-Type: text/plain; charset=utf-8\\n"\n\n'
)


def marked_messages() -> list[str]:
    """Every text inside `_()` or `N_()`, in the package and the exercise sheets."""
    folders = (Path(__file__).parents[1], BUILT_IN)
    return sorted({str(found[2]) for folder in folders for found in extract_from_dir(folder)})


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
