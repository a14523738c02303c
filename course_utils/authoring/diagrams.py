"""A lesson's diagrams in both languages, from `notebooks/diagrams/lesson_NN.py`, and its place on the course map."""

from __future__ import annotations

import runpy
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from course_utils.authoring.drawing import Canvas
from course_utils.messages import LANGUAGES, N_, translate
from course_utils.study import lessons


def _sources(number: str) -> dict[str, Callable[[Canvas], None]]:
    """The functions that the lesson's file lists in `DIAGRAMS`, by name."""
    file = lessons.edition_folder() / "diagrams" / f"lesson_{number}.py"
    return {draw.__name__: draw for draw in runpy.run_path(str(file))["DIAGRAMS"]} if file.is_file() else {}


def labels(number: str) -> list[str]:
    """Every text in a lesson's diagrams."""
    found = []

    def note(label: str) -> str:
        found.append(label)
        return label

    for draw in _sources(number).values():
        draw(Canvas(note))
    return found


def course_map(canvas: Canvas, here: str) -> None:
    """Every lesson's number, in its part, with one marked."""
    numbers, gap = list(lessons.lesson_files()), 18
    width = min((730 - 2 * gap) / len(numbers), 40)
    left = 15.0
    for title, colour, part in lessons.parts():
        canvas.text(left, 20, title, colour, size=14, align="start", bold=True)
        colours = ["yellow" if number == here else colour for number in part]
        for number, cell in zip(part, canvas.row(left, 48, part, colours, width=width, size=13)):
            if number == here:
                canvas.arrow((cell.x, 82), cell.bottom, colour="yellow")
                canvas.text(min(max(cell.x, 55), 705), 93, N_("you are here"), "yellow", size=14, bold=True)
        left += len(part) * width + gap


def pictures(number: str, chinese: Mapping[str, str]) -> dict[Path, str]:
    """Each SVG file of a lesson, with its content. `chinese` is from the lesson's PO file."""
    found = {}
    for lang in LANGUAGES:
        folder, words = lessons.edition_folder(lang) / "images", chinese if lang == "zh" else {}
        for name, draw in _sources(number).items():
            canvas = Canvas(partial(_label, words))
            draw(canvas)
            found[folder / f"{number}_{name}.svg"] = canvas.svg()
        canvas = Canvas(partial(translate, lang=lang))
        course_map(canvas, number)
        found[folder / f"{number}_map.svg"] = canvas.svg()
    return found


def _label(words: Mapping[str, str], english: str) -> str:
    return words.get(english) or english
