"""Keeping the PO files in step with what they translate."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from babel.messages import Catalog, pofile
from babel.messages.extract import extract_from_dir

from course_utils.exercises.definitions import BUILT_IN
from course_utils.files import replacing

HEADER = "# Simplified Chinese. docs/publishing.md says how to keep it up to date."


def marked_messages() -> list[str]:
    """Every text inside `_()` or `N_()`, in the package and the exercise sheets."""
    folders = (Path(__file__).parents[1], BUILT_IN)
    return sorted({str(found[2]) for folder in folders for found in extract_from_dir(folder)})


def update(file: Path, english: Iterable[str]) -> dict[str, str]:
    """Make a PO file list just these texts, in this order. Return the Chinese of each, or "" where there is none.

    The Chinese of an edited text is kept and marked `fuzzy`. It counts as missing until that mark is deleted.
    """
    catalogue = Catalog(locale="zh_CN", project="mindspore-paddle-course", header_comment=HEADER, fuzzy=False)
    if file.is_file():
        with file.open("rb") as stream:
            catalogue = pofile.read_po(stream, abort_invalid=True)
    template = Catalog(creation_date=catalogue.creation_date)
    for text in english:
        template.add(text)
    catalogue.update(template)
    for message in catalogue:
        message.flags &= {"fuzzy"}  # Babel takes any "%" or brace for a format
    with replacing(file) as scratch, scratch.open("wb") as stream:
        pofile.write_po(stream, catalogue, width=120, ignore_obsolete=True)
    return {str(message.id): "" if message.fuzzy else str(message.string) for message in catalogue if message.id}
