"""A Word file as Markdown: its headings, paragraphs, lists and tables."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import docx
from docx.opc.constants import RELATIONSHIP_TYPE

from course_utils.errors import CourseError

MAX_XML = 60 * 2**20  # bytes; parsed, it takes about fifteen times as much memory
LEVELS = {"Title": 1, **{f"Heading {level}": level + 1 for level in range(1, 6)}}  # not a message


def _text(paragraph: Any) -> str:
    """With tracked insertions, fields and text boxes, which python-docx's own `text` leaves out."""
    hidden = "ancestor::w:del or ancestor::w:moveFrom or ancestor::*[local-name()='Fallback']"  # not a message
    return "".join(run.text for run in paragraph.xpath(f".//w:r[not({hidden})]")).strip()  # not a message


def _value(element: Any, path: str) -> str:
    """The `w:val` of what an XPath leads to, or nothing."""
    return str(element.xpath(f"string({path}/@w:val)"))


class Lists:
    """Word does not store the number of a list's item. It counts, and so must we."""

    def __init__(self, word: Any) -> None:
        self.styles = {style.style_id: style.element for style in word.styles}
        parts = [link.target_part for link in word.part.rels.values() if link.reltype == RELATIONSHIP_TYPE.NUMBERING]
        self.definitions = parts[0].element if parts else None
        self.counts: dict[int, dict[int, int]] = {}  # by list, and by depth in it

    def marker(self, paragraph: Any) -> str:
        """What stands before the next paragraph, such as "- ", "2. " or "第3条 ". Nothing if it is in no list."""
        holders = [paragraph, self.styles.get(paragraph.style, paragraph)]
        name, depth = (
            int(next(filter(None, (_value(holder, f"w:pPr/w:numPr/w:{tag}") for holder in holders)), 0))
            for tag in ("numId", "ilvl")
        )
        if not name or self.definitions is None:
            return ""
        kind = _value(self.definitions, f"w:num[@w:numId={name}]/w:abstractNumId") or -1
        level = f"w:abstractNum[@w:abstractNumId={int(kind)}]/w:lvl[@w:ilvl={depth}]"
        form, pattern, start = (_value(self.definitions, f"{level}/w:{tag}") for tag in ("numFmt", "lvlText", "start"))
        if form in ("bullet", ""):
            return "- "
        counts = {outer: count for outer, count in self.counts.get(name, {}).items() if outer <= depth}
        counts[depth] = counts.get(depth, int(start or 1) - 1) + 1
        self.counts[name] = counts
        return re.sub(r"%(\d)", lambda match: str(counts.get(int(match[1]) - 1, 1)), pattern) + " "


def _table_lines(table: Any) -> Iterator[str]:
    """A title across the top becomes a line of its own, and a header of two rows becomes one."""
    rows: list[list[str]] = []
    for row in table.tr_lst:
        cells: list[str] = []
        for cell in row.tc_lst:  # a merged cell's text holds for each row and column that it covers
            text = " ".join(" ".join(map(_text, cell.xpath(".//w:p"))).replace("|", "｜").split())
            is_merged = cell.vMerge == "continue" and rows and len(cells) < len(rows[-1])
            cells += [rows[-1][len(cells)] if is_merged else text] * min(cell.grid_span, 63)
        rows.append(cells)
    spans = [len(row.tc_lst) for row in table.tr_lst]  # the cells of each row, with a merged one counted once
    while rows and spans[0] == 1:
        yield rows.pop(0)[0]
        spans.pop(0)
    if len(rows) > 2 and spans[0] < spans[1] == len(rows[0]) == spans[2]:
        rows[:2] = [["".join(dict.fromkeys(names)) for names in zip(*rows[:2])]]
    for cells in rows:
        yield f"| {' | '.join(cells)} |"


def _lines(parent: Any, heading_levels: dict[str, int], lists: Lists) -> Iterator[str]:
    """Paragraphs and tables in their order."""
    for element in parent:
        kind = element.tag.rpartition("}")[2]
        if kind == "p":
            marker, text = lists.marker(element), _text(element)
            if text and (level := heading_levels.get(element.style)):
                yield f"\n{'#' * level} {marker}{text}"
            elif text:
                yield f"{marker}{text}" if marker else f"\n{text}"
        elif kind == "tbl":
            yield ""
            yield from _table_lines(element)
        elif kind in ("sdt", "sdtContent"):  # a content control
            yield from _lines(element, heading_levels, lists)


def read_word(file: Path) -> str:
    """The text of a .docx file."""
    try:
        with zipfile.ZipFile(file) as archive:
            size = sum(part.file_size for part in archive.infolist() if part.filename.endswith(".xml"))
        if size <= MAX_XML:
            word = docx.Document(str(file))
            heading_levels = {style.style_id: LEVELS[style.name] for style in word.styles if style.name in LEVELS}
            return "\n".join(_lines(word.element.body, heading_levels, Lists(word))).strip()
    except PermissionError:
        raise
    except Exception:  # a damaged archive or its XML can raise nearly anything
        raise CourseError("{file} is damaged, locked with a password, or not a Word file.", file=file) from None
    raise CourseError("{file} holds too much to be read at once. Split it.", file=file)
