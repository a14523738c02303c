"""Undoing what layout did to a text: wrapped lines, and characters that only look like the usual ones.

One character always replaces one, so an offset in the plain text is an offset in the original.
"""

from __future__ import annotations

import re
import string
import unicodedata
from collections.abc import Iterator
from functools import cache

import numpy as np

NOTHING = "\u200b"  # a zero-width space, which BERT's tokenizer drops
LINE = re.compile(r"[^\n]+")
CHAPTER = re.compile(r"第[\d一二三四五六七八九十百零]+(?P<unit>[编篇部章节節])")
BULLET = re.compile(r"[-*+]\s|[•·●○■◆▪①-⑳]|[(（]?[\d一二三四五六七八九十]{1,3}(?:[)）、]|[.．](?!\d))")
BLOCK_START = re.compile(rf"\u3000|\t|[#|>]|```|{CHAPTER.pattern}\s|第\w{{1,6}}条\s|{BULLET.pattern}")
ENTRY = re.compile(
    r"\s*(?:(?:[^\W\d]|[()（）]){1,10}[:：]|\d[\d:：/.年月日~—-]{2,20}\s)"
)  # 岗位：… or 08:30 …, as in a form or a timetable
FINISHED = re.compile(r"[。！？!?：:；;.…][”’」』）)\"]{0,3}$")
PUNCTUATION = re.compile(r"[。！？!?，；;：:]|[,.](?!\d)")
NARROWEST, WIDEST = 20, 200  # columns at which a text may be wrapped; a Chinese character takes two
NEARLY_FULL, UNWRAPPED = 0.85, (np.inf, np.inf)
# In a PDF, the bullets of Word are private characters of the fonts Symbol and Wingdings.
SYMBOL_BULLETS = "\uf06c\uf06e\uf075\uf076\uf0a7\uf0b2\uf0b7\uf0d8\uf0fc"
# Unicode gives these radicals no equivalent, though fonts draw them with the glyph of a common character.
RADICALS = (
    "⺠民⻁虎⻄西⻅见⻆角⻉贝⻋车⻓长⻔门⻘青⻙韦⻚页⻛风⻜飞⻝食⻢马⻣骨⻤鬼⻥鱼⻦鸟⻧卤⻨麦⻩黄⻬齐⻮齿⻰龙⻳龟⼾户"
)


@cache
def _look_alikes() -> tuple[re.Pattern[str], dict[str, str]]:
    radicals_and_variants = map(chr, [*range(0x2E80, 0x2FD6), *range(0xF900, 0xFADA)])
    full_width = (chr(ord(character) + 0xFEE0) for character in string.ascii_letters + string.digits)
    usual = {odd: unicodedata.normalize("NFKC", odd) for odd in (*radicals_and_variants, *full_width)}
    usual.update(zip(RADICALS[::2], RADICALS[1::2]))
    usual.update(dict.fromkeys(SYMBOL_BULLETS, "•"))
    return re.compile(f"[{''.join(usual)}]"), usual


def usual_characters(text: str) -> str:
    """With 工 for the radical ⼯, which PDFs often give in its place, and 2012 for ２０１２."""
    pattern, usual = _look_alikes()
    return pattern.sub(lambda match: usual[match[0]], text)


def _columns(line: str) -> int:
    return 2 * len(line) - len(line.encode("ascii", "ignore"))


def _fullness(line: str, full: tuple[float, float]) -> float:
    """1 for a full line. Some programs wrap by columns, and others by characters."""
    return max(_columns(line) / full[0], min(len(line) / full[1], 1))


def _full_line(text: str) -> tuple[float, float]:
    """Its columns and characters; infinite unless most lines of that size stop in the middle of a sentence."""

    def lines() -> Iterator[str]:
        return (line[0].rstrip() for line in LINE.finditer(text))

    columns, characters = (np.fromiter(map(size, lines()), int) for size in (_columns, len))
    if len(columns) < 3 or 10 * len(re.findall(r"[。！？]|[.!?]\s", text)) < len(columns):  # a list, and no prose
        return UNWRAPPED
    width, length = np.percentile([columns, characters], 85, axis=1, method="higher").tolist()
    if not NARROWEST <= width <= WIDEST:
        return UNWRAPPED
    unfinished = [not FINISHED.search(line) for line in lines() if _fullness(line, (width, length)) >= NEARLY_FULL]
    return (width, length) if sum(unfinished) >= max(2, len(unfinished) / 2) else UNWRAPPED


def _runs_on(line: str, following: str, full: tuple[float, float]) -> bool:
    """Whether a line ends only because it was full."""
    width, fullness = _columns(line), _fullness(line, full)
    if not 0 < width <= WIDEST or not following.strip():
        return False
    if (
        line.lstrip().startswith(("#", "|"))
        or "\t" in line.strip() + following.strip()
        or BLOCK_START.match(following.lstrip(" "))
    ):
        return False
    if ENTRY.match(line) and ENTRY.match(following):
        return False
    if FINISHED.search(line):  # a short line with no punctuation would be a heading
        return fullness >= 0.97 and (bool(PUNCTUATION.search(following)) or _fullness(following, full) >= NEARLY_FULL)
    in_a_sentence = re.search("[，。]", line) and re.search("[，。]", following) and width >= 1.5 * NARROWEST
    return fullness >= NEARLY_FULL or bool(in_a_sentence and _columns(following) <= 1.2 * width)


def plain_text(text: str) -> str:
    """The text with its usual characters, and with a line feed only where its writer ended the line."""
    text = usual_characters(text)
    if "\n" not in text:
        return text
    full = _full_line(text)

    def ending(match: re.Match[str]) -> str:
        line, following = match[1].rstrip(), match[2]
        if not _runs_on(line, following, full):
            return match[0]
        between_words = (
            line[-1].isascii() and following[0].isascii() and not re.match(r"[\d.]\d|-", line[-1] + following)
        )
        return match[1].replace("\r", NOTHING) + (" " if between_words else NOTHING)

    return re.sub(r"(?m)^(.*)\n(?=(.*))", ending, text)
