"""Cutting a document into passages: a paragraph, a list or a table's row, each with the headings above it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, tee
from typing import NamedTuple

from course_utils.data.plain import BULLET, CHAPTER, PUNCTUATION
from course_utils.data.sentences import SENTENCE_END

Range = tuple[int, int]  # the start and end of a slice of the document
LONGEST, PIECE = 1000, 600  # a paragraph of more characters is cut into pieces
SHORT = 300  # short lines are gathered up to this many characters, which is about one window
LONGEST_HEADING, LONGEST_MARKED = 30, 80  # characters, without and with a # before it
FILLED_LINE = re.compile(r"\S(?:[^\n]*\S)?")
RULE = re.compile(r"[-=*_|: ]{3,}")  # Markdown's, under a table's header or across the page
UNDERLINE = re.compile(r"[ \t\r]*\n *(={3,}|-{3,})[ \t\r]*(?:\n|$)")  # Markdown's other way to mark a heading
MARKED_HEADING = re.compile(r"(#{1,6})\s+")
SECTION_NUMBER = re.compile(
    r"[一二三四五六七八九十]+、|第\w{1,6}条\s|\d+(?:\.\d+)+\s|(?P<bracketed>[(（][一二三四五六七八九十]+[)）])"
)
REFERS_BACK = re.compile(r"[它他她其该該此这這]|(?:It|He|She|They|This)\b")
QUESTION = re.compile(r"[？?][*_]*$")  # perhaps in bold
SPEAKER = re.compile(r"[^，。]{0,40}\d:\d\d(?::\d\d)?[)）\]]?")  # the line above a message in a chat
FIELD = re.compile(  # how the names in a form end
    r"(?:[人名别号话址间期由因位历贯族型]|部门|职务|职称|地点|专业|面貌|方式|意见|名称|邮箱|手机|年月)\W*$"
)
TITLE, UNNUMBERED = 0, 20  # the levels above and below all others


@dataclass(frozen=True)
class Passage:
    """What is read in one window, with no other passage beside it."""

    start: int
    end: int
    headings: tuple[Range, ...] = ()  # the outermost first
    header: Range | None = None  # of a table's row: the row that names the columns


class Line(NamedTuple):
    """A line that is not blank, without the spaces around it."""

    start: int
    end: int
    text: str
    after_blank: bool
    is_code: bool
    underline: str = ""  # "=" or "-"


def _lines(text: str) -> Iterator[Line]:
    last_end, is_code = 0, False
    for match in FILLED_LINE.finditer(text):
        is_code ^= match[0].startswith("```")
        if not RULE.fullmatch(match[0]):
            after_blank, below = text.count("\n", last_end, match.start()) > 1, UNDERLINE.match(text, match.end())
            yield Line(*match.span(), match[0], after_blank, is_code, below[1][0] if below else "")
        last_end = match.end()


def cells(text: str, start: int, end: int) -> list[Range]:
    """The cells of a table's row, between bars, tabs or, as in a Chinese PDF, spaces. Other lines have none."""
    line = text[start:end]
    if "|" in line:
        cell = r"(?:^(?!\|)|(?<=\|)(?!$))[^|]*"
    elif "\t" in line:
        cell = r"(?:^|(?<=\t))[^\t]*"
    elif " " in line and not line.isascii() and not PUNCTUATION.search(line) and not BULLET.match(line):
        cell = r"\S+"
    else:
        return []
    return [(start + match.start(), start + match.end()) for match in re.finditer(cell, line)]


def _columns(text: str, line: Line | None) -> int:
    if line is None or line.is_code or len(line.text) > LONGEST or MARKED_HEADING.match(line.text):
        return 0
    return len(cells(text, line.start, line.end))


def _is_form(line: Line, following: Line) -> bool:
    """Whether names and values take turns, as in | 品名 | 茶 | 数量 | 3 |. A number shows it, or the usual names."""
    first, second = (
        [one.text[slice(*cell)] for cell in cells(one.text, 0, len(one.text))] for one in (line, following)
    )
    names, values = first[::2] + second[::2], first[1::2]
    if len(first) % 2 or re.search(r"\d", "".join(names)):
        return False
    are_fields = all(map(FIELD.search, second[::2])) and not all(map(FIELD.search, values))
    return are_fields or bool(re.search(r"\d", "".join(values)))


def _is_header(text: str, line: Line, following: Line) -> bool:
    """Two columns may as well be names and their values, so there it takes Markdown's rule to mark a header."""
    is_ruled = "-" in text[line.end : following.start]
    columns = _columns(text, line)
    is_table = not following.after_blank and _columns(text, following) == columns
    return is_table and columns >= (2 if is_ruled else 3) and (is_ruled or not _is_form(line, following))


def _is_bare(line: Line) -> bool:
    """Whether it is a few words with no punctuation, as a heading is, or an item of a list."""
    return len(line.text) <= LONGEST_HEADING and not PUNCTUATION.search(line.text)


def _level(line: Line) -> int | None:
    """The level of a heading that has a #, an underline or a number. The smaller, the more it covers."""
    if line.is_code:
        return None
    if marks := MARKED_HEADING.match(line.text):
        return len(marks[1]) if len(line.text) <= LONGEST_MARKED else None
    if not _is_bare(line):
        return None
    if line.underline and not line.text.startswith(("|", "- ", "* ", "```")):
        return 1 if line.underline == "=" else 2
    if chapter := CHAPTER.match(line.text):
        return {"章": 8, "节": 9, "節": 9}.get(chapter["unit"], 7)
    if number := SECTION_NUMBER.match(line.text):
        return 11 if number["bracketed"] else 10 + number[0].count(".")
    return None


def _heading_level(previous: Line | None, line: Line, following: Line | None) -> int | None:
    """As `_level`, but a bare line that stands above prose is a heading too. None for any other line."""
    if (level := _level(line)) is not None:
        return level
    if previous is None and following and line.text.startswith("【") and not SENTENCE_END.search(line.text):
        return TITLE if len(line.text) <= LONGEST_MARKED else None  # as a post or a notice has it
    if following is None or line.is_code or not _is_bare(line) or BULLET.match(line.text) or "|" in line.text:
        return None
    if previous is None and (_level(following) is not None or (_is_bare(following) and following.after_blank)):
        return TITLE
    in_a_list = (
        previous and not line.after_blank and _level(previous) is None and not SENTENCE_END.search(previous.text)
    )
    is_table = len(cells(following.text, 0, len(following.text))) >= 3
    has_body = is_table or not _is_bare(following) or BULLET.match(following.text)
    return UNNUMBERED if has_body and not in_a_list else None


def _without_marks(heading: Line) -> Range:
    """Its words, without the # or ** around them."""
    start = heading.end - len(heading.text.lstrip("#* "))
    return start, max(start, heading.start + len(re.sub(r"\s+#+$|\*+$", "", heading.text)))


def _belongs_with(passage: Passage, previous: Line, line: Line) -> bool:
    """Whether a line goes on with the passage that `previous` ends. A paragraph of several sentences stands alone."""
    size = line.end - passage.start
    asks = QUESTION.search(previous.text) and len(previous.text) <= LONGEST_MARKED  # as in a list of questions
    if asks or previous.text.rstrip("*_").endswith(("：", ":")) or (BULLET.match(line.text) and not line.after_blank):
        return size <= LONGEST
    if size > SHORT:
        return False
    if SPEAKER.fullmatch(line.text):  # one message answers another
        return True
    is_paragraph = all(len(SENTENCE_END.findall(each.text)) > 1 for each in (previous, line))
    return bool(REFERS_BACK.match(line.text)) or not (line.after_blank or is_paragraph)


def _pieces(text: str, passage: Passage) -> Iterator[Passage]:
    """A passage, cut where a sentence ends if it is too long."""
    start = passage.start
    while passage.end - start > LONGEST:
        found = SENTENCE_END.search(text, start + PIECE, start + LONGEST)
        found = found or re.compile(r"[\s，,；;]").search(text, start + PIECE, start + LONGEST)
        end = found.end() if found else start + PIECE
        yield replace(passage, start=start, end=end)
        start = end
    if start < passage.end:
        yield replace(passage, start=start)


def find_passages(text: str) -> list[Passage]:
    """The passages of a plain text, in their order. Every line with words is in one, or is a heading of one."""
    passages: list[Passage] = []
    headings: dict[int, Range] = {}  # those above the line, by level
    header, width = None, 0  # of the table that the line is in
    lone_heading, is_open = None, False  # a heading with nothing under it yet; whether the last passage may grow
    before, lines, after = tee(_lines(text), 3)
    next(after, None)
    for previous, line, following in zip(chain([None], before), lines, chain(after, [None])):
        if header and _columns(text, line) == width and not line.after_blank and line.text != text[slice(*header)]:
            passages.append(Passage(line.start, line.end, tuple(headings.values()), header))
            lone_heading, is_open = None, False
            continue
        header = None
        if following and _is_header(text, line, following):
            header, width = (line.start, line.end), _columns(text, line)
        elif (level := _heading_level(previous, line, following)) is not None:
            if level < UNNUMBERED and UNNUMBERED in headings and not text[: headings[UNNUMBERED][0]].strip():
                headings = {TITLE: headings[UNNUMBERED]}  # the first line has turned out to have no equal
            if lone_heading and level <= max(headings):  # as in a table of contents
                passages.append(lone_heading)
            headings = {outer: heading for outer, heading in headings.items() if outer < level}
            lone_heading, is_open = Passage(line.start, line.end, tuple(headings.values())), False
            headings[level] = _without_marks(line)
        elif is_open and previous and _belongs_with(passages[-1], previous, line):
            passages[-1] = replace(passages[-1], end=line.end)
        else:
            passages.append(Passage(line.start, line.end, tuple(headings.values())))
            lone_heading, is_open = None, True
    if lone_heading:
        passages.append(lone_heading)
    return [piece for passage in passages or [Passage(0, len(text))] for piece in _pieces(text, passage)]
