"""Which lessons there are, and which file holds each, in the course or in a workspace."""

from __future__ import annotations

import json
import re
from pathlib import Path

from course_utils import paths
from course_utils.errors import CourseError
from course_utils.messages import LANGUAGES, _

# Every way in which a lesson reaches the base model.
MODEL_CALLS = re.compile(r"\b(load_reader|open_reader|weights\.load_checkpoint|base_model_folder|Base\.at)\(")


def edition_folder(lang: str = "en", root: Path | None = None) -> Path:
    """Where one language's notebooks are, under a workspace or else among the shipped ones."""
    root = root or paths.bundled("notebooks")
    return root if lang == "en" else root / lang


def lesson_files(lang: str = "en", root: Path | None = None) -> dict[str, Path]:
    """Lesson number ("07") -> notebook, in order. The other edition stands in for a lesson that `lang` lacks."""
    files = {}
    # Only the shipped names count: a learner's "07_x-Copy1.ipynb" is not lesson 07.
    for shipped in sorted(edition_folder().glob("[0-9][0-9]_*.ipynb")):
        candidates = (edition_folder(edition, root) / shipped.name for edition in (lang, *LANGUAGES))
        if found := next((file for file in candidates if file.is_file()), None):
            files[shipped.name[:2]] = found
    return files


def lesson_number(text: str) -> str:
    """The two digits of the lesson that the user means by "7", "07" or "07_variable_length_batches.ipynb"."""
    digits, known = Path(text).name.split("_")[0], list(lesson_files())
    number = f"{int(digits):02d}" if digits.isdecimal() and len(digits) < 4 else ""
    if number not in known:
        raise CourseError(
            _("There is no lesson {lesson}. Choose from: {known}.").format(lesson=text, known=" ".join(known))
        )
    return number


def lesson_file(text: str, lang: str = "en", root: Path | None = None) -> Path:
    """The notebook of one lesson."""
    number, files = lesson_number(text), lesson_files(lang, root)
    if number not in files:
        message = _("{folder} has no lesson {lesson}. `course start` copies the lessons there.")
        raise CourseError(message.format(folder=root, lesson=number))
    return files[number]


def language_of(file: Path) -> str:
    """The edition that a notebook from `lesson_files` belongs to."""
    return file.parent.name if file.parent.name in LANGUAGES else "en"


def lessons_needing_the_model() -> list[str]:
    """The numbers of the lessons that load bert-base-chinese, by itself or under the reader."""

    def code(file: Path) -> str:
        cells = json.loads(file.read_text(encoding="utf-8"))["cells"]
        return "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")

    return [number for number, file in lesson_files().items() if MODEL_CALLS.search(code(file))]
