"""Notebook files, and the tags and notes that the course looks for in them."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from course_utils.errors import CourseError
from course_utils.files import read_text, write_file
from course_utils.messages import LANGUAGES, N_, translate

RESULT_TAG, NOTES_TAG = "result", "notes"
NOTES_HEADING = N_("### My notes")
NOTES_INVITATION = N_("*Double-click here, and write what you learnt or what puzzled you. Your check-in quotes it.*")
SHIPPED_ID = re.compile(r"cell-\d+|notes|(prompt|answer)-\w+")  # JupyterLab gives a new cell a random id
AFTER_NOTES = ("## Summary", "## 小结")  # where the notes end, if ids don't tell


def parse_notebook(text: str) -> dict[str, Any]:
    """A notebook as plain JSON, with each cell's source as one string.

    nbformat takes longer to import than all of `course progress` takes, and refuses a whole file for one odd cell.
    """
    notebook = json.loads(text, strict=False)
    cells = []
    for cell in notebook["cells"]:
        try:
            cell["source"] = "".join(cell["source"]).replace("\r\n", "\n")
            cell["metadata"] = dict(cell.get("metadata") or {})
        except (KeyError, TypeError, ValueError):
            continue
        cells.append(cell)
    return {**notebook, "cells": cells}


def read_notebook(file: Path) -> Any:
    """A notebook in format 4."""
    import nbformat

    text = read_text(file)
    try:
        return nbformat.reads(text, as_version=4)
    except (ValueError, AttributeError, KeyError, TypeError, nbformat.ValidationError):
        raise CourseError("{file} is damaged, or is not a notebook.", file=file) from None


def printed_lines(text: str) -> list[str]:
    """Printed text as a terminal leaves it: without colours, and with only the last state of a progress bar."""
    text = re.sub(r"\x1b\[[\d;?]*[A-Za-z]", "", text)
    return [line.rstrip("\r").rpartition("\r")[2] for line in text.strip("\r\n").split("\n")]


def notebook_bytes(notebook: Any) -> bytes:
    """A notebook's file, as Jupyter writes it."""
    import nbformat

    return (nbformat.writes(notebook) + "\n").encode("utf-8")


def write_notebook(file: Path, notebook: Any) -> None:
    """Write a notebook, all or nothing."""
    write_file(file, notebook_bytes(notebook))


def clear_outputs(notebook: Any) -> Any:
    """Drop the outputs and execution counts, in place, and return the notebook."""
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    return notebook


def tags(cell: Any) -> list[str]:
    """A cell's tags."""
    listed = cell.get("metadata", {}).get("tags")
    return [str(tag) for tag in listed] if isinstance(listed, list) else []


def added_cells(cells: list[Any]) -> list[Any]:
    """The cells that did not come with the lesson. Where an editor has dropped our ids, none can be told."""
    added = [cell for cell in cells if not SHIPPED_ID.fullmatch(cell.get("id", ""))]
    return added if any(cell.get("id", "").startswith("cell-") for cell in cells) else []


def notes_cells(cells: list[Any]) -> list[Any]:
    """The notes cell, any other with its heading, what the learner has added below them, and text at the very end."""
    headings = "|".join(translate(NOTES_HEADING, lang).lstrip("# ") for lang in LANGUAGES)
    added = {id(cell) for cell in added_cells(cells)}
    last_of_ours = max((index for index, cell in enumerate(cells) if id(cell) not in added), default=0)
    found, within = [], False
    for index, cell in enumerate(cells):
        is_text = cell["cell_type"] == "markdown"
        if NOTES_TAG in tags(cell) or (is_text and re.match(rf"\s*#+\s*({headings})", cell["source"], re.I)):
            within = True
        elif id(cell) not in added and (added or cell["source"].startswith(AFTER_NOTES)):
            within = False
        if within or (is_text and index > last_of_ours):
            found.append(cell)
    return found


def without_our_words(notes: str) -> str:
    """What the learner wrote in a notes cell, without our heading and invitation."""
    for lang in LANGUAGES:
        notes = notes.replace(translate(NOTES_INVITATION, lang), "")
        notes = re.sub(rf"(?m)^{translate(NOTES_HEADING, lang)} *$", "", notes)
    return notes.strip("\n").rstrip()
