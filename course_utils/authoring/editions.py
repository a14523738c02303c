"""The Chinese edition: an English notebook and its diagrams, put through that lesson's PO file.

The logic is written once, in the English notebook. The outputs are those of the Chinese notebook's own run.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt

from course_utils.authoring import catalogue, code_texts, diagrams
from course_utils.exercises.cells import GENERATED_TAG, HEADING_TAG, HEADINGS, fill_exercises
from course_utils.messages import _
from course_utils.study import lessons
from course_utils.study.notebooks import clear_outputs, read_notebook, tags


def chinese_file(english: Path) -> Path:
    """Where a lesson's Chinese notebook is."""
    return lessons.edition_folder("zh") / english.name


def po_file(english: Path) -> Path:
    """Where a lesson's translations are."""
    return chinese_file(english).with_suffix(".po")


def written_cells(notebook: Any) -> list[Any]:
    """The cells that an author writes. The exercise section comes from the sheet and the message catalogue."""
    return [cell for cell in notebook.cells if cell.source.strip() and not {GENERATED_TAG, HEADING_TAG} & {*tags(cell)}]


def english_texts(english: Path, known: Mapping[str, str]) -> Iterator[str]:
    """All that a lesson's PO file lists: prose, comments, strings and the diagrams' labels.

    A string of one word is listed only once a translator has added it, and so it is `known`.
    """
    for cell in written_cells(read_notebook(english)):
        if cell.cell_type == "markdown":
            yield cell.source
        else:
            yield from (
                text for text in code_texts.texts(cell.source) if code_texts.needs_chinese(text) or text in known
            )
    yield from (label for label in diagrams.labels(lessons.number_of(english)) if re.search("[A-Za-z]{2}", label))


def refill_exercises(notebook: Any, lesson: str, lang: str) -> None:
    """Make the exercise section anew, if the lesson has one."""
    if any(HEADING_TAG in tags(cell) or cell.source.strip() in HEADINGS for cell in notebook.cells):
        fill_exercises(notebook, lesson, lang)


def keep_outputs(notebook: Any, earlier: Any) -> None:
    """Give each code cell the outputs that the same program has in an earlier version of the notebook."""
    ran = [cell for cell in earlier.cells if cell.cell_type == "code"]
    programs = [code_texts.program(cell.source) for cell in ran]
    for cell in notebook.cells:
        if cell.cell_type == "code" and (program := code_texts.program(cell.source)) in programs:
            index = programs.index(program)
            cell.outputs, cell.execution_count = ran[index].outputs, ran[index].execution_count
            del ran[index], programs[index]


def build_chinese(english: Path) -> Any:
    """The Chinese notebook. What has no translation yet stays in English."""
    chinese = catalogue.read(po_file(english))
    notebook = clear_outputs(read_notebook(english))
    for cell in written_cells(notebook):
        cell.source = _in_chinese(cell, chinese)
    for cell in notebook.cells:
        if HEADING_TAG in tags(cell):
            cell.source = HEADINGS[1]
    refill_exercises(notebook, lessons.number_of(english), "zh")
    if chinese_file(english).is_file():
        keep_outputs(notebook, read_notebook(chinese_file(english)))
    return notebook


def _in_chinese(cell: Any, chinese: Mapping[str, str]) -> str:
    if cell.cell_type == "code":
        return code_texts.translated(cell.source, chinese)
    text = chinese.get(cell.source) or cell.source
    text = re.sub(r"\]\(\.\./docs/([\w-]+\.md)\)", _link_to_chinese_page, text)
    return text.replace("](../", "](../../")  # these notebooks are one folder deeper


def _link_to_chinese_page(link: re.Match[str]) -> str:
    has_edition = (lessons.edition_folder().parent / "docs" / "zh" / link[1]).is_file()
    return f"](../docs/zh/{link[1]})" if has_edition else link[0]


def _outline(text: str) -> list[str]:
    """The levels of a cell's headings, and its pictures."""
    tokens = MarkdownIt().parse(text)
    pictures = [str(part.attrs["src"]) for token in tokens for part in token.children or [] if part.type == "image"]
    return [token.tag for token in tokens if token.type == "heading_open"] + pictures


def _shows_stars(text: str) -> bool:
    """Whether a `**` would show. Markdown does not end bold text between punctuation and a Chinese character."""
    parts = (part for token in MarkdownIt().parse(text) for part in token.children or [])
    return any(part.type == "text" and "**" in part.content for part in parts)


def faults(english: Path) -> Iterator[str]:
    """Each way in which a lesson's Chinese edition has fallen behind the English one."""
    chinese = catalogue.read(po_file(english))
    for text in dict.fromkeys(english_texts(english, chinese)):
        if not chinese.get(text):
            yield _("No Chinese, or marked fuzzy: {text!r}", text=text[:80])
    for cell in written_cells(read_notebook(english)):
        start, text = cell.source[:60], _in_chinese(cell, chinese)
        if cell.cell_type == "code":
            if code_texts.logic(cell.source) != code_texts.logic(text):
                yield _("The translation changes the logic: {text!r}", text=start)
        elif _outline(cell.source) != _outline(text):
            yield _("The headings or pictures differ from the English: {text!r}", text=start)
        elif _shows_stars(text):
            yield _("The stars would show. Keep punctuation outside them: {text!r}", text=start)
    if not chinese_file(english).is_file() or read_notebook(chinese_file(english)) != build_chinese(english):
        yield _("The Chinese notebook is not what its PO file gives.")
