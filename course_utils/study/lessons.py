"""Which lessons there are, and which file holds each, in the course or in a workspace."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from course_utils import files
from course_utils.errors import CourseError
from course_utils.messages import LANGUAGES, N_
from course_utils.study.notebooks import parse_notebook

PARTS = (  # each part's name, colour and first lesson
    (N_("I. Networks in MindSpore"), "blue", "00"),
    (N_("II. Text in PaddleNLP"), "purple", "05"),
    (N_("III. Migration"), "green", "11"),
)


def edition_folder(lang: str = "en", root: Path | None = None) -> Path:
    """Where one language's notebooks are, under a workspace or else among the shipped ones."""
    root = root or files.bundled("notebooks")
    return root if lang == "en" else root / lang


def number_of(file: Path) -> str:
    """A lesson's number, from its notebook's name."""
    return file.name.partition("_")[0]


def padded(number: str) -> str:
    """A lesson's number as files have it: "7" is "07", and "7B" is "07b"."""
    parts = re.fullmatch(r"0*(\d{1,2})([a-z]?)", unicodedata.normalize("NFKC", number).lower(), re.ASCII)
    return parts[1].zfill(2) + parts[2] if parts else number


def lesson_files(lang: str = "en", root: Path | None = None) -> dict[str, Path]:
    """Lesson number ("07") -> notebook, in order. The other edition stands in for a lesson that `lang` lacks."""
    notebooks = {}
    # Only the shipped names count: a learner's "07_x-Copy1.ipynb" is not lesson 07.
    for shipped in sorted(edition_folder().glob("[0-9][0-9]*_*.ipynb")):
        candidates = (edition_folder(edition, root) / shipped.name for edition in (lang, *LANGUAGES))
        if found := next((file for file in candidates if file.is_file()), None):
            notebooks[number_of(shipped)] = found
    return notebooks


def parts() -> list[tuple[str, str, list[str]]]:
    """Each part's name, colour and lesson numbers."""
    numbers, ends = list(lesson_files()), [*(first for _name, _colour, first in PARTS[1:]), "99"]
    return [(name, colour, [n for n in numbers if first <= n < end]) for (name, colour, first), end in zip(PARTS, ends)]


def lesson_number(text: str) -> str:
    """The number of the lesson that the user means by "7", "7B", "07b" or "07b_sequence_models.ipynb"."""
    number, known = padded(number_of(Path(text))), list(lesson_files())
    if number not in known:
        raise CourseError("There is no lesson {lesson}. Choose from: {known}.", lesson=text, known=" ".join(known))
    return number


def lesson_file(text: str, lang: str = "en", root: Path | None = None) -> Path:
    """The notebook of one lesson."""
    number, notebooks = lesson_number(text), lesson_files(lang, root)
    if number not in notebooks:
        raise CourseError(
            "{folder} has no lesson {lesson}. `course start` copies the lessons there.", folder=root, lesson=number
        )
    return notebooks[number]


def language_of(file: Path) -> str:
    """The edition that a notebook from `lesson_files` belongs to."""
    return file.parent.name if file.parent.name in LANGUAGES else "en"


@dataclass(frozen=True)
class Lesson:
    """A shipped lesson's title, and what its notebook declares under `course` in its metadata."""

    title: str
    exercises: Sequence[str] = ()
    questions: Sequence[str] = ()
    needs_model: bool = False


def describe(file: Path) -> Lesson:
    """What a shipped notebook says of itself."""
    notebook = parse_notebook(file.read_text(encoding="utf-8"))
    heading = notebook["cells"][0]["source"].partition("\n")[0]
    declared = notebook["metadata"].get("course", {})
    return Lesson(
        title=heading.lstrip("# ").removeprefix(number_of(file)).lstrip(" ·"),
        exercises=declared.get("exercises", ()),
        questions=declared.get("questions", ()),
        needs_model=declared.get("needs_model", False),
    )


def lessons_needing_the_model() -> list[str]:
    """The numbers of the lessons that load bert-base-chinese, by itself or under the reader."""
    return [number for number, file in lesson_files().items() if describe(file).needs_model]
