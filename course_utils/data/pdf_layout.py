"""A PDF knows only where each character stands. From that, this finds a page's lines and the rows of its tables."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from pypdfium2 import PdfMatrix, raw

from course_utils.data.plain import BULLET, CHAPTER

CELL_GAP, LATIN_CELL_GAP = 0.6, 1.1  # a gap of so many times the type's size is more than a space
NARROW_CELL_GAP = 0.4  # enough beside a Chinese word, if no space was typed there
SPACE, LEVEL = 0.15, 0.3  # the least gap that is a space, and the most that two words of a line differ in height
NO_WIDTH = 0.01  # points; PDFium's own limit
LONGEST_CELL = 120  # characters; more is a column of prose


@dataclass(frozen=True)
class Piece:
    """Words that stand together in one line. `top` is the larger number, as a PDF measures upwards."""

    text: str
    size: float  # of the type
    left: float
    bottom: float
    right: float
    top: float
    starts_line: bool = True


@dataclass(frozen=True)
class Line:
    """A line of text, or a table's row in Markdown, which has size 0."""

    text: str
    size: float


@dataclass(frozen=True)
class Row:
    """Cells side by side, made of a page's pieces from `start` on."""

    start: int
    cells: list[list[Piece]]

    @property
    def stop(self) -> int:
        return self.start + sum(map(len, self.cells))


def _size(characters: Any, index: int) -> float:
    """The font's size, times what the page scales it by."""
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(characters, index, matrix)
    return round(raw.FPDFText_GetFontSize(characters, index) * abs(complex(matrix.c, matrix.d)), 1)


def _cell_gap(before: str, after: str, is_typed: bool) -> float:
    """Justifying widens the spaces between Latin words, and parts Chinese into single characters."""
    if before[-1:].isascii() and after[:1].isascii():
        return LATIN_CELL_GAP
    are_words = re.fullmatch(r"\w{4}", before[-2:] + after[:2])
    return NARROW_CELL_GAP if are_words and not is_typed else CELL_GAP


def _unjustified(text: str) -> str:
    """Without the spaces that PDFium sees between the characters of a stretched line."""
    words = text.split(" ")
    single = sum(len(word) == 1 and not word.isascii() for word in words)
    return re.sub(r"(?<![!-~]) | (?![!-~])", "", text) if single >= max(3, len(words) / 2) else text


def _is_beside(old: Piece, new: Piece, after_line_end: bool) -> bool:
    """Whether both are in one line. PDFium takes a tall, narrow table for vertical writing, and ends lines at will."""
    is_level = abs(new.top + new.bottom - old.top - old.bottom) / 2 < LEVEL * old.size
    return new.left >= old.left + 1 and (is_level or not after_line_end)


def _pieces(characters: Any) -> list[Piece]:
    """In the order in which the page was written: in a table, that is cell by cell."""
    pieces: list[Piece] = []
    at = 0  # in UTF-16 units, which PDFium counts
    for gap, word in re.findall(r"([ \r\n]*)([^ \r\n]+)", characters.get_text_range()):
        start = at + len(gap)
        at = start + len(word.encode("utf-16-le")) // 2
        first, last = (max(raw.FPDFText_GetCharIndexFromTextIndex(characters, place), 0) for place in (start, at - 1))
        left, bottom, _right, top = characters.get_charbox(first, loose=True)
        right = characters.get_charbox(last, loose=True)[2]
        word = word.replace("\ufffe", "")  # a hyphen at a line's end
        new = Piece(word, _size(characters, last), left, bottom, right, top)
        if not pieces or not _is_beside(pieces[-1], new, "\n" in gap):
            pieces.append(new)
            continue
        old, is_typed = pieces[-1], not raw.FPDFText_IsGenerated(characters, first - 1)
        distance = (left - old.right) / max(old.size, 1)
        if distance >= _cell_gap(old.text, word, is_typed):
            pieces.append(replace(new, starts_line=False))
        else:
            gap = gap if "\n" not in gap else " " if distance > SPACE else ""
            pieces[-1] = replace(old, text=old.text + gap + word, right=right)
    return [replace(piece, text=_unjustified(piece.text)) for piece in pieces]


def _offset(cell: list[Piece], other: list[Piece]) -> float:
    """How far two cells are from being aligned, at their tops or at their middles."""
    at_top = cell[0].top - other[0].top
    return min(abs(at_top), abs(at_top + cell[-1].bottom - other[-1].bottom) / 2)


def _row_at(pieces: list[Piece], at: int, earliest: int) -> Row:
    """The row whose first cell ends with `pieces[at]`, and begins no sooner than `earliest`."""
    cells = [[pieces[at]]]
    for piece in map(pieces.__getitem__, range(at + 1, len(pieces))):
        last = cells[-1][-1]
        if piece.left > max(each.right for each in cells[-1]) and piece.top > last.bottom:
            cells.append([piece])
        elif len(cells) > 1 and piece.left > cells[-2][-1].right and 0 < last.top - piece.top < 2.5 * last.size:
            cells[-1].append(piece)  # the next line of a cell
        else:
            break
    while len(cells) > 1 and at > earliest and pieces[at - 1].right < cells[1][0].left:
        taller = [pieces[at - 1], *cells[0]]
        if _offset(taller, cells[1]) >= _offset(cells[0], cells[1]):
            break
        cells[0], at = taller, at - 1
    return Row(at, cells)


def _text(cell: list[Piece]) -> str:
    """Its lines joined, with a space only between Latin words."""
    lines = "\n".join(piece.text for piece in cell).replace("|", "｜")
    return re.sub(r"(?<=[A-Za-z,.])\n(?=[A-Za-z])", " ", lines).replace("\n", "")


def _is_row(cells: list[list[Piece]]) -> bool:
    """Columns of prose stand side by side too, and so do a list's numbers and its items."""
    texts = [_text(cell) for cell in cells]
    is_number = BULLET.fullmatch(texts[0]) or CHAPTER.fullmatch(texts[0]) or re.fullmatch(r"[\d.]+", texts[0])
    is_item = (len(texts) == 2 and is_number) or not any(map(str.isalnum, texts[0]))
    return len(texts) > 1 and max(map(len, texts)) <= LONGEST_CELL and not is_item


def _rows(pieces: list[Piece]) -> Iterator[Row]:
    at = earliest = 0
    while at < len(pieces):
        row = _row_at(pieces, at, earliest)
        at += 1
        if _is_row(row.cells):
            yield row
            at = earliest = row.stop


def _follows(above: Row, below: Row) -> bool:
    """Whether two rows are of one table. A running head in two parts looks like a row, but stands apart."""
    first = below.cells[0][0]
    gap = min(cell[-1].bottom for cell in above.cells) - max(cell[0].top for cell in below.cells)
    lines = 6 if len(above.cells) == len(below.cells) else 1.5
    return above.stop == below.start and abs(gap) < lines * (first.top - first.bottom)


def _under(columns: list[list[Piece]], cells: list[list[Piece]]) -> list[str]:
    """The cells' texts, each under the nearest of the columns. An empty cell has left no trace in the PDF."""
    texts = [""] * len(columns)
    for cell in cells:
        gaps = [max(column[0].left - cell[0].right, cell[0].left - column[0].right) for column in columns]
        texts[gaps.index(min(gaps))] += _text(cell)
    return texts


def _outline_blank_text(page: Any) -> None:
    """PDFium skips text that draws nothing, as a lone character does if neither the PDF nor this computer has its font.

    An outline gives it a width, so that it is read. Only the page in memory changes.
    """
    for text in page.get_objects(filter=[raw.FPDF_PAGEOBJ_TEXT]):
        if raw.FPDFFont_GetIsEmbedded(raw.FPDFTextObj_GetFont(text)):
            continue
        left, _bottom, right, _top = text.get_bounds()
        if right - left < NO_WIDTH:
            raw.FPDFTextObj_SetTextRenderMode(text, raw.FPDF_TEXTRENDERMODE_STROKE)
            raw.FPDFPageObj_SetStrokeWidth(text, 1)
            text.transform(PdfMatrix())  # moves nothing, but has PDFium measure it again


def page_lines(page: Any) -> list[Line]:
    """The lines of one of pypdfium2's pages. A row alone is no table, and a page that is turned has none."""
    _outline_blank_text(page)
    pieces = _pieces(page.get_textpage())
    rows = [] if page.get_rotation() else list(_rows(pieces))
    in_tables = {row.start: row for pair in zip(rows, rows[1:]) if _follows(*pair) for row in pair}
    lines: list[Line] = []
    at = 0
    columns: list[list[Piece]] = []  # those of the table's fullest row so far
    while at < len(pieces):
        piece = pieces[at]
        if at in in_tables:
            at, cells = in_tables[at].stop, in_tables[at].cells
            columns = max(cells, columns, key=len)
            texts = _under(columns, cells) if len(cells) < len(columns) else [_text(cell) for cell in cells]
            lines.append(Line(f"| {' | '.join(texts)} |", 0))
            continue
        if piece.starts_line or columns:
            lines.append(Line(piece.text, piece.size))
        else:
            lines[-1] = replace(lines[-1], text=f"{lines[-1].text} {piece.text}")
        at, columns = at + 1, []
    return [replace(line, text=line.text.strip()) for line in lines if line.text.strip()]
