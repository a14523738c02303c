"""A notebook file as one HTML file, with its pictures, styles and script inside."""

from __future__ import annotations

import base64
import hashlib
import re
from dataclasses import dataclass
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

from jinja2 import Template
from pygments.formatters import HtmlFormatter

from course_utils.cli.slides.cells import Deck
from course_utils.errors import CourseError
from course_utils.exercises.definitions import Sheet, load_sheet
from course_utils.messages import N_, _, translate
from course_utils.study import lessons
from course_utils.study.notebooks import read_notebook, tags
from course_utils.study.rendering import cleaned

KEYS = N_("→ next · N notes · S notes in a window · F full screen · Esc all slides")
NEXT = N_("Next")


@dataclass(frozen=True)
class Page:
    """The file's text, and what the teacher should know about it."""

    html: str
    notices: list[str]


def _language(notebook: Any) -> str:
    """By its prose. The English lessons quote some Chinese, and the Chinese ones are full of English names."""
    prose = "".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    return "zh" if len(re.findall("[\u4e00-\u9fff]", prose)) > len(re.findall("[A-Za-z]+", prose)) / 2 else "en"


def _code_cells(notebook: Any) -> list[Any]:
    written = (cell for cell in notebook.cells if cell.source.strip() and "generated" not in tags(cell))
    return [cell for cell in written if cell.cell_type == "code"]


def _borrow_outputs(notebook: Any, shipped: Any) -> None:
    """A workspace's copy begins blank. The shipped outputs are true of it up to the first change in its code."""
    for cell, original in zip(_code_cells(notebook), _code_cells(shipped)):
        if cell.source.strip() != original.source.strip():
            break
        if not cell.get("execution_count") and not cell.get("outputs"):
            cell.outputs, cell.execution_count = original.outputs, original.execution_count


def _read(notebook: Any, file: Path) -> Deck:
    lang, number = _language(notebook), str(notebook.metadata.get("course", {}).get("lesson"))
    deck = Deck(lang, Sheet(number), [file.parent])
    if shipped := lessons.lesson_files(lang).get(number):
        deck = Deck(lang, load_sheet(number), [file.parent, shipped.parent])
        _borrow_outputs(notebook, read_notebook(shipped))
    deck.outline.heading = escape(file.stem)  # until the first heading
    for cell in notebook.cells:
        deck.take(cell)
    deck.end_section()
    if count := sum(not cell.get("execution_count") and not cell.get("outputs") for cell in _code_cells(notebook)):
        deck.notices.append(_("Cells not run: {count}. To show their outputs, run the notebook and save.", count=count))
    return deck


def make_slides(file: Path) -> Page:
    """The slides of a lesson, of a copy of one, or of any other notebook. Nothing in it is run."""
    try:
        deck = _read(read_notebook(file), file)
    except (AssertionError, AttributeError, TypeError, ValueError):  # nbformat lets a malformed cell through
        raise CourseError("{file} is damaged, or is not a notebook.", file=file) from None
    slides = deck.outline.slides
    if not slides:
        raise CourseError("{file} has nothing to put on a slide.", file=file)
    template, styles, script = (
        Path(__file__).with_name(f"deck.{kind}").read_text(encoding="utf-8") for kind in ("html", "css", "js")
    )
    word = partial(translate, lang=deck.lang)
    html = Template(template).render(
        title=cleaned(slides[0].heading).get_text(),
        lang="zh-CN" if deck.lang == "zh" else "en",
        slides=slides,
        keys=word(KEYS),
        next=word(NEXT),
        styles=HtmlFormatter(style="xcode").get_token_style_defs(".code"),
        layout=styles,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return Page(html, deck.notices)
