"""The text of a user's documents: plain text, Markdown, Word and PDF, one by one or by the folder."""

from __future__ import annotations

import glob
import os
import sys
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from course_utils.data.plain import NOTHING, plain_text
from course_utils.errors import CourseError, explain
from course_utils.files import PathLike, check_input, read_text
from course_utils.messages import N_, _

MAX_CHARACTERS = 5_000_000
SUFFIXES = (".txt", ".text", ".md", ".markdown", ".docx", ".pdf")
OTHER_WORD_FORMATS = (".doc", ".wps", ".rtf", ".odt")
SHEETS_AND_SLIDES = (".xlsx", ".xls", ".et", ".ods", ".pptx", ".ppt", ".dps", ".odp")


@dataclass(frozen=True, eq=False)
class Document:
    """A text, and where it came from."""

    text: str = field(repr=False)
    file: str | None = None
    page_starts: tuple[int, ...] = field(default=(), repr=False)  # of a PDF: the offset at which each page begins

    @cached_property
    def plain(self) -> str:
        """As long as `text`, but without wrapped lines and look-alike characters."""
        return plain_text(self.text)

    def shown(self, start: int, end: int) -> str:
        """A slice, as a person would type it."""
        return self.plain[start:end].replace(NOTHING, "")

    def page_at(self, offset: int) -> int | None:
        """The page, counted from 1, if the document has pages."""
        return bisect_right(self.page_starts, offset) or None


def check_length(characters: int) -> None:
    """Refuse more text than a reader takes at once."""
    if characters > MAX_CHARACTERS:
        raise CourseError(
            "The text has at least {count:,} characters; the limit is {limit:,}. Split it, or choose fewer files.",
            count=characters,
            limit=MAX_CHARACTERS,
        )


def _read_pdf(file: Path) -> Document:
    from course_utils.data import pdfs

    lines, characters = [], 0
    for page_lines in pdfs.each_page(file):
        lines.append(page_lines)
        check_length(characters := characters + sum(len(line.text) for line in page_lines))
    pages = pdfs.as_markdown(lines)
    if not any(pages):
        raise CourseError(
            "{file} has no text, so it is probably scanned. Turn it into text with an OCR program first.", file=file
        )
    if blank := [str(number) for number, page in enumerate(pages, 1) if not page]:
        note = _("{file} has no text on page {pages}, which may be scanned.", file=file, pages=_some(blank))
        print(note, file=sys.stderr)
    # A PDF's lines and radicals are only its layout, so the text is kept without them.
    laid_out = Document("".join(pages))
    bounds = [0, *accumulate(map(len, pages))]
    pages = [laid_out.shown(start, end) for start, end in zip(bounds, bounds[1:])]
    return Document("".join(pages), str(file), (0, *accumulate(map(len, pages[:-1]))))


def read_document(path: PathLike) -> Document:
    """One file. Word's and PDF's headings and tables become Markdown; any other file is read as text."""
    file = check_input(path)
    suffix = file.suffix.lower()
    if suffix in OTHER_WORD_FORMATS:
        raise CourseError("{file} is in a format that can't be read. Save it as .docx or plain text.", file=file)
    if suffix in SHEETS_AND_SLIDES:
        raise CourseError("{file} is a spreadsheet or a deck, which can't be asked. Save it as a PDF.", file=file)
    if suffix == ".pdf":
        document = _read_pdf(file)
    elif suffix == ".docx":
        from course_utils.data.word import read_word

        document = Document(read_word(file), str(file))
    else:
        document = Document(read_text(file, limit=4 * MAX_CHARACTERS), str(file))
    if not document.text.strip():
        raise CourseError("{file} is empty.", file=file)
    return document


def _some(names: list[str]) -> str:
    return ", ".join(names[:5]) + (" …" if len(names) > 5 else "")


def _files_in(folder: Path) -> Iterator[Path]:
    """At any depth, but for hidden ones and the ~$ files that Word keeps beside an open document."""
    others = []
    for parent, folders, names in os.walk(folder, onerror=_leave_out):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        for file in (Path(parent, name) for name in sorted(names) if not name.startswith((".", "~$"))):
            if file.suffix.lower() in SUFFIXES + OTHER_WORD_FORMATS:
                yield file
            else:
                others.append(file.name)
    if others:
        note = N_("Left out, as not text, Markdown, Word or PDF: {count:,} ({names}).")
        print(_(note, count=len(others), names=_some(others)), file=sys.stderr)


def _files_at(path: PathLike) -> list[Path]:
    place = Path(path).expanduser()
    if place.is_dir():
        return list(_files_in(place))
    if "*" in place.name and (matches := sorted(glob.glob(str(place)))):  # Windows leaves *.pdf to the program
        return [
            file for match in matches for file in (_files_in(Path(match)) if os.path.isdir(match) else [Path(match)])
        ]
    return [check_input(place)]


def _leave_out(error: Exception) -> None:
    print(_("Left out: {reason}", reason=explain(error)), file=sys.stderr)


def read_documents(*paths: PathLike) -> list[Document]:
    """Files, and all that lie in folders. Among several, one that can't be read is named and left out."""
    files = list({os.path.realpath(file): file for path in paths for file in _files_at(path)}.values())
    documents, characters = [], 0
    for file in files:
        try:
            documents.append(read_document(file))
        except (CourseError, OSError) as error:
            if len(files) == 1:
                raise
            _leave_out(error)
            continue
        check_length(characters := characters + len(documents[-1].text))
    if not documents:
        raise CourseError("There is no document to read in {places}.", places=", ".join(map(str, paths)))
    return documents
