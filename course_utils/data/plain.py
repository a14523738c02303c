"""Undoing what layout did to a text: wrapped lines, and characters that only look like the usual ones.

One character always replaces one, so an offset in the plain text is an offset in the original.
"""

from __future__ import annotations

import re
import string
import unicodedata
from functools import cache

import numpy as np

NOTHING = "\u200b"  # a zero-width space, which BERT's tokenizer drops
LINE = re.compile(r"[^\n]+")
CHAPTER = re.compile(r"第[\d一二三四五六七八九十百零]+(?P<unit>[编篇部章节節])")
BULLET = re.compile(r"[-*+]\s|[•·●○■◆▪①-⑳]|[(（]?[\d一二三四五六七八九十]{1,3}(?:[)）、]|[.．](?!\d))")
BLOCK_START = re.compile(rf"\u3000|\t|[#|>]|```|{CHAPTER.pattern}\s|第\w{{1,6}}条\s|{BULLET.pattern}")
FINISHED = re.compile(r"[。！？!?：:；;.…][”’」』）)\"]*\s*$")
PUNCTUATION = re.compile(r"[。！？!?，；;：:]|[,.](?!\d)")
NARROWEST, WIDEST = 20, 200  # columns at which a text may be wrapped; a Chinese character takes two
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
    return re.compile(f"[{''.join(usual)}]"), usual


def usual_characters(text: str) -> str:
    """With 工 for the radical ⼯, which PDFs often give in its place, and 2012 for ２０１２."""
    pattern, usual = _look_alikes()
    return pattern.sub(lambda match: usual[match[0]], text)


def _columns(line: str) -> int:
    return 2 * len(line) - len(line.encode("ascii", "ignore"))


def _wrap_width(text: str) -> float:
    """The width of a full line; infinite unless most lines of that width stop in the middle of a sentence."""
    widths = np.fromiter((_columns(line[0].rstrip()) for line in LINE.finditer(text)), int)
    if len(widths) < 3 or 10 * len(re.findall(r"[。！？]|[.!?]\s", text)) < len(widths):  # a list, and no prose
        return np.inf
    width = float(np.percentile(widths, 85, method="higher"))
    if not NARROWEST <= width <= WIDEST:
        return np.inf
    finished = np.fromiter((bool(FINISHED.search(line[0][-8:])) for line in LINE.finditer(text)), bool)
    unfinished = ~finished[widths >= 0.85 * width]
    return width if unfinished.sum() >= 2 and unfinished.mean() >= 0.5 else np.inf


def _runs_on(line: str, following: str, wrap_width: float) -> bool:
    """Whether a line ends only because it was full."""
    width = _columns(line)
    if not NARROWEST <= width <= WIDEST or not following.strip():
        return False
    if BLOCK_START.match(following.lstrip(" ")) or line.lstrip().startswith(("#", "|")) or "\t" in line.strip():
        return False
    if FINISHED.search(line):
        return width >= wrap_width - 2 and bool(PUNCTUATION.search(following))
    in_a_sentence = re.search("[，。]", line) and re.search("[，。]", following) and width >= 1.5 * NARROWEST
    return width >= 0.85 * wrap_width or bool(in_a_sentence and _columns(following) <= 1.2 * width)


def plain_text(text: str) -> str:
    """The text with its usual characters, and with a line feed only where its writer ended the line."""
    text = usual_characters(text)
    if "\n" not in text:
        return text
    wrap_width = _wrap_width(text)

    def ending(match: re.Match[str]) -> str:
        line, following = match[1].rstrip(), match[2]
        if not _runs_on(line, following, wrap_width):
            return match[0]
        between_words = line[-1].isascii() and following[0].isascii() and not re.match(r"[\d.]\d", line[-1] + following)
        return match[1].replace("\r", NOTHING) + (" " if between_words else NOTHING)

    return re.sub(r"(?m)^(.*)\n(?=(.*))", ending, text)
