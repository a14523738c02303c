"""A PDF's pages as Markdown, without what stands in their margins."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pypdfium2

from course_utils.data.pdf_layout import Line, page_lines
from course_utils.data.plain import CHAPTER
from course_utils.errors import CourseError

PAGE_NUMBER = re.compile(r"[-—–\s]*(?:第\s*)?\d{1,3}(?:\s*/\s*\d+)?(?:\s*页)?(?:\W*共\s*\d+\s*页)?[-—–\s]*")
LARGER, LONGEST_HEADING = 1.12, 40  # a heading's type is so many times the body's; characters


def each_page(file: Path) -> Iterator[list[Line]]:
    """The lines of one page after another."""
    try:
        with file.open("rb") as stream, pypdfium2.PdfDocument(stream) as pdf:
            for page in pdf:
                yield page_lines(page)
                page.close()
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise CourseError("{file} is locked with a password. Save a copy without one.", file=file) from None
        raise CourseError("{file} is damaged, or is not a PDF.", file=file) from None


def _shapes(line: Line, number: int) -> set[str]:
    """As it is, and with the page's number blanked. A sentence, a chapter's heading or a row is never in the margin."""
    if "。" in line.text or CHAPTER.match(line.text) or line.text.startswith("|"):
        return set()
    return {line.text, re.sub(rf"(?<![\d/]){number}(?=\s*(?:$|[/页]|of ))", "#", line.text, count=1)}


def _without_margins(pages: list[list[Line]]) -> list[list[Line]]:
    """Page numbers and running heads would stand in the middle of a sentence that goes over the page."""
    edges = [{shape for line in page[:2] + page[-2:] for shape in _shapes(line, n)} for n, page in enumerate(pages, 1)]
    repeats = Counter(shape for page in edges for shape in page)
    running = {shape for shape, count in repeats.items() if count > max(1, len(pages) / 2)}

    def is_margin(page: list[Line], number: int, at: int) -> bool:
        is_number = PAGE_NUMBER.fullmatch(page[at].text)
        if at in (0, len(page) - 1) and is_number:
            return True
        # The first page's head may be the title.
        is_edge = at >= len(page) - 2 or (at < 2 and (number > 1 or is_number))
        return bool(is_edge) and not running.isdisjoint(_shapes(page[at], number))

    return [[line for at, line in enumerate(page) if not is_margin(page, n, at)] for n, page in enumerate(pages, 1)]


def as_markdown(pages: list[list[Line]]) -> list[str]:
    """Each page's text. A short line in larger type is a heading: the larger, the higher its level."""
    pages = _without_margins(pages)
    characters: Counter[float] = Counter()
    for line in (line for page in pages for line in page if line.size):
        characters[line.size] += len(line.text)
    body = max(characters, key=characters.__getitem__, default=0)
    larger = sorted((size for size in characters if size >= LARGER * body), reverse=True)
    marks = {size: "#" * min(level, 6) + " " for level, size in enumerate(larger, 1)}
    # A size in which a sentence is set is that of other prose, and not of headings.
    prose = {line.size for page in pages for line in page if "。" in line.text}

    def marked(line: Line) -> str:
        is_heading = line.size in marks and line.size not in prose and len(line.text) <= LONGEST_HEADING
        return f"{marks[line.size] if is_heading else ''}{line.text}\n"

    return ["".join(map(marked, page)) for page in pages]
