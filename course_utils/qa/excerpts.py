"""A passage as the model reads it. It learnt from prose, so headings, lists and rows are put as prose."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Union

import numpy as np

from course_utils.data.documents import Document
from course_utils.qa.passages import FILLED_LINE, Passage, Range, cells

Part = Union[Range, str]  # a slice of the document, or punctuation to put between two
HEADINGS = 3  # how many of the nearest headings are read
MARKUP = re.compile(
    r"~~[^~\n]+~~|\*\*|`+|^(?:#+|[-*+>•●])(?=\s)|!?\[(?=[^\[\]\n]*\]\()|\]\([^()\s]*\)|\|", re.MULTILINE
)


@dataclass(frozen=True, eq=False)
class Excerpt:
    """`text[i]` stands for `document.text[offsets[i]]`. An answer must begin and end within one of the `groups`."""

    document: Document
    text: str
    offsets: np.ndarray  # (characters,)
    groups: np.ndarray  # (characters,) a number for each heading, cell or body; -1 for what was put in
    passage: Passage | None = None


def _groups(text: str, passage: Passage) -> Iterator[list[Part]]:
    for heading in passage.headings[-HEADINGS:]:
        yield [heading, "："]
    if passage.header:
        pairs = zip(cells(text, *passage.header), cells(text, passage.start, passage.end))
        filled = [(name, value) for name, value in pairs if text[slice(*value)].strip()]
        for number, (name, value) in enumerate(filled, 1):
            yield [name, "是"]
            yield [value, "。" if number == len(filled) else "，"]
        return
    body: list[Part] = []
    for line in FILLED_LINE.finditer(text, passage.start, passage.end):
        if line[0].startswith("|") and len(row := cells(text, *line.span())) % 2 == 0:  # names and their values
            yield body
            for name, value in zip(row[::2], row[1::2]):
                yield [name, "："]
                yield [value, "。"]
            body = []
            continue
        is_unpunctuated = (last := line[0].rstrip("*")[-1:]).isalnum() or last in "|%"
        body += [line.span(), "；\n" if is_unpunctuated else "\n"]
    yield body[:-1]


def make_excerpt(document: Document, passage: Passage | None = None) -> Excerpt:
    """A passage under its headings; or, with no passage, the whole document as it stands."""
    if passage is None:
        size = len(document.text)
        return Excerpt(document, document.plain, np.arange(size), np.zeros(size, np.int8))
    text, offsets, groups = "", [], []
    for number, parts in enumerate(_groups(document.plain, passage)):
        for part in parts:
            if isinstance(part, str):
                text += part
                offsets += [-1] * len(part)
                groups += [-1] * len(part)
            else:
                text += MARKUP.sub(lambda match: " " * len(match[0]), document.plain[slice(*part)])
                offsets += range(*part)
                groups += [number] * (part[1] - part[0])
    return Excerpt(document, text, np.array(offsets, int), np.array(groups, int), passage)
