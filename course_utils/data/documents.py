"""The text of a user's documents: plain text, Markdown, Word and PDF, one by one or by the folder."""

from __future__ import annotations

import glob
import os
import re
import sys
import zipfile
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any

from course_utils.data.plain import CHAPTER, NOTHING, plain_text
from course_utils.errors import CourseError, explain
from course_utils.files import PathLike, check_input, read_text
from course_utils.messages import N_, _

MAX_CHARACTERS = 5_000_000
MAX_WORD_XML = 60 * 2**20  # bytes; parsed, it takes about fifteen times as much memory
SUFFIXES = (".txt", ".text", ".md", ".markdown", ".docx", ".pdf")
OTHER_WORD_FORMATS = (".doc", ".wps", ".rtf", ".odt")
PAGE_NUMBER = re.compile(r"[-—–\s]*(?:第\s*)?\d{1,3}(?:\s*/\s*\d+)?(?:\s*页)?(?:\W*共\s*\d+\s*页)?[-—–\s]*")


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


def _pdf_pages(file: Path) -> list[str]:
    import pypdfium2

    pages, characters = [], 0
    try:
        with file.open("rb") as stream, pypdfium2.PdfDocument(stream) as pdf:
            for page in pdf:
                text = page.get_textpage().get_text_range()
                page.close()
                pages.append(text.replace("\r\n", "\n").replace("\ufffe", ""))  # U+FFFE: a hyphen at a line's end
                check_length(characters := characters + len(text))
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise CourseError("{file} is locked with a password. Save a copy without one.", file=file) from None
        raise CourseError("{file} is damaged, or is not a PDF.", file=file) from None
    return pages


def _without_margins(pages: list[str]) -> list[str]:
    """Page numbers and running heads would stand in the middle of a sentence that goes over the page."""
    lines = [[line.strip() for line in page.split("\n") if line.strip()] for page in pages]

    def shapes(line: str, number: int) -> set[str]:
        """As it is, and with the page's number blanked. A sentence or a chapter's heading is never in the margin."""
        if "。" in line or CHAPTER.match(line):
            return set()
        return {line, re.sub(rf"(?<![\d/]){number}(?=\s*(?:$|[/页]|of ))", "#", line, count=1)}

    edges = [{shape for line in page[:2] + page[-2:] for shape in shapes(line, n)} for n, page in enumerate(lines, 1)]
    repeats = Counter(shape for page in edges for shape in page)
    running = {shape for shape, count in repeats.items() if count > max(1, len(pages) / 2)}

    def is_margin(page: list[str], number: int, at: int) -> bool:
        if at in (0, len(page) - 1) and PAGE_NUMBER.fullmatch(page[at]):
            return True
        is_edge = at >= len(page) - 2 or (at < 2 and number > 1)  # the first page's head may be the title
        return is_edge and not running.isdisjoint(shapes(page[at], number))

    return [
        "".join(f"{line}\n" for at, line in enumerate(page) if not is_margin(page, number, at))
        for number, page in enumerate(lines, 1)
    ]


def _read_pdf(file: Path) -> Document:
    pages = _without_margins(_pdf_pages(file))
    if not any(pages):
        raise CourseError(
            "{file} has no text, so it is probably scanned. Turn it into text with an OCR program first.", file=file
        )
    if blank := [str(number) for number, page in enumerate(pages, 1) if not page]:
        note = _("{file}: pages without text, which may be scanned: {pages}.", file=file, pages=_some(blank))
        print(note, file=sys.stderr)
    # A PDF's lines and radicals are only its layout, so the text is kept without them.
    laid_out = Document("".join(pages))
    bounds = [0, *accumulate(map(len, pages))]
    pages = [laid_out.shown(start, end) for start, end in zip(bounds, bounds[1:])]
    return Document("".join(pages), str(file), (0, *accumulate(map(len, pages[:-1]))))


def _word_text(paragraph: Any) -> str:
    """With tracked insertions, fields and text boxes, which python-docx's own `text` leaves out."""
    hidden = "ancestor::w:del or ancestor::w:moveFrom or ancestor::*[local-name()='Fallback']"  # not a message
    return "".join(run.text for run in paragraph.xpath(f".//w:r[not({hidden})]")).strip()  # not a message


def _word_lines(parent: Any, heading_levels: dict[str, int]) -> Iterator[str]:
    """Paragraphs and tables in their order, as Markdown."""
    for element in parent:
        kind = element.tag.rpartition("}")[2]
        if kind == "p" and (text := _word_text(element)):
            if level := heading_levels.get(element.style):
                yield f"\n{'#' * level} {text}"
            else:
                yield f"- {text}" if element.xpath("w:pPr/w:numPr") else f"\n{text}"
        elif kind == "tbl":
            yield ""
            above: list[str] = []
            for row in element.tr_lst:
                cells: list[str] = []
                for cell in row.tc_lst:  # a merged cell's text holds for each row and column that it covers
                    text = " ".join(" ".join(map(_word_text, cell.xpath(".//w:p"))).replace("|", "｜").split())
                    is_merged = cell.vMerge == "continue" and len(cells) < len(above)
                    cells += [above[len(cells)] if is_merged else text] * min(cell.grid_span, 63)
                yield f"| {' | '.join(cells)} |"
                above = cells
        elif kind in ("sdt", "sdtContent"):  # a content control
            yield from _word_lines(element, heading_levels)


def _read_word(file: Path) -> Document:
    import docx

    levels = {"Title": 1, **{f"Heading {level}": level + 1 for level in range(1, 6)}}  # not a message
    try:
        with zipfile.ZipFile(file) as archive:
            size = sum(part.file_size for part in archive.infolist() if part.filename.endswith(".xml"))
        if size <= MAX_WORD_XML:
            word = docx.Document(str(file))
            heading_levels = {style.style_id: levels[style.name] for style in word.styles if style.name in levels}
            return Document("\n".join(_word_lines(word.element.body, heading_levels)).strip(), str(file))
    except PermissionError:
        raise
    except Exception:  # a damaged archive or its XML can raise nearly anything
        raise CourseError("{file} is damaged, locked with a password, or not a Word file.", file=file) from None
    raise CourseError("{file} holds too much to be read at once. Split it.", file=file)


def read_document(path: PathLike) -> Document:
    """One file. Word's headings and tables become Markdown; any file that is not Word or PDF is read as text."""
    file = check_input(path)
    suffix = file.suffix.lower()
    if suffix in OTHER_WORD_FORMATS:
        raise CourseError("{file} is in a format that can't be read. Save it as .docx or plain text.", file=file)
    if suffix == ".pdf":
        document = _read_pdf(file)
    elif suffix == ".docx":
        document = _read_word(file)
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
