"""The Chinese edition: the English notebook's code and outputs, under Chinese prose.

Each Chinese Markdown cell records the hash of the English cell that it was written for. Cells are matched by that
hash, so English cells can be moved or renumbered freely, and an edit to one shows which Chinese is out of date.
"""

from __future__ import annotations

import hashlib
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from course_utils.exercises.cells import GENERATED_TAG, HEADING_TAG, HEADINGS, fill_exercises
from course_utils.study.notebooks import tags

HASH_KEY = "translation_of"


@dataclass(frozen=True)
class Translation:
    """Chinese text, and the hash of the English that it was written for."""

    hash: str
    text: str


def english_hash(cell: Any) -> str:
    """What identifies an English cell's text."""
    return hashlib.sha256(cell.source.strip().encode("utf-8")).hexdigest()[:10]


def prose(notebook: Any) -> list[Any]:
    """The Markdown cells that a translator writes. The exercise section comes from the message catalogue."""
    markdown = (cell for cell in notebook.cells if cell.cell_type == "markdown" and cell.source.strip())
    return [cell for cell in markdown if not {GENERATED_TAG, HEADING_TAG} & set(tags(cell))]


def translations(chinese: Any) -> list[Translation]:
    """The translated cells of a Chinese notebook, in order."""
    return [Translation(cell.metadata[HASH_KEY], cell.source) for cell in prose(chinese) if HASH_KEY in cell.metadata]


def match(hashes: list[str], known: list[Translation]) -> list[Translation | None]:
    """For each English cell: its translation, or the outdated one that stood nearest, or None.

    Outdated Chinese is dropped only when every English cell has a current translation.
    """
    current = {item.hash: item for item in known}
    matched = [current.get(key) for key in hashes]
    waiting = [index for index, item in enumerate(matched) if item is None]
    last = -1
    for item in known:
        if item.hash in hashes:
            last = hashes.index(item.hash)
        elif waiting:
            free = [index for index in waiting if index > last and matched[index] is None]
            last = free[0] if free else min(waiting, key=lambda index: abs(index - last))
            earlier = matched[last]
            matched[last] = Translation(earlier.hash, f"{earlier.text}\n\n{item.text}") if earlier else item
    return matched


def refill_exercises(notebook: Any, lesson: str, lang: str) -> None:
    """Make the exercise section anew, if the lesson has one."""
    if any(HEADING_TAG in tags(cell) or cell.source.strip() in HEADINGS for cell in notebook.cells):
        fill_exercises(notebook, lesson, lang)


def build_chinese(english: Any, lesson: str, known: list[Translation]) -> Any:
    """The Chinese notebook. A cell that has no translation yet stays in English."""
    notebook = deepcopy(english)
    cells = prose(notebook)
    for cell, item in zip(cells, match([english_hash(cell) for cell in cells], known)):
        if item:
            cell.source, cell.metadata[HASH_KEY] = item.text, item.hash
    for cell in notebook.cells:
        if HEADING_TAG in tags(cell):
            cell.source = HEADINGS[1]
    refill_exercises(notebook, lesson, "zh")
    return notebook


def faults(english: Any, chinese: Any, lesson: str) -> list[str]:
    """Each way in which a Chinese notebook has fallen behind the English one."""

    def code(notebook: Any, part: str) -> list[Any]:
        return [cell[part] for cell in notebook.cells if cell.cell_type == "code"]

    def layout(notebook: Any) -> list[tuple[str, list[str]]]:
        return [(cell.source, tags(cell)) for cell in notebook.cells]

    known, cells = translations(chinese), prose(english)
    found = []
    for cell, item in zip(cells, match([english_hash(cell) for cell in cells], known)):
        if item is None or item.hash != english_hash(cell):
            state = "no Chinese" if item is None else "the English changed after its Chinese was written"
            found.append(f"{state}: {' '.join(cell.source.split())[:60]}")
    if code(english, "source") != code(chinese, "source"):
        found.append("the code differs from the English edition's")
    elif code(english, "outputs") != code(chinese, "outputs"):
        found.append("the outputs differ from the English edition's")
    elif not found and layout(chinese) != layout(build_chinese(english, lesson, known)):
        found.append("the cells' order or tags, or the exercise section, are out of date")
    return found
