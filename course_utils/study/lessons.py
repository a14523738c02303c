"""Which lessons there are, and which file holds each, in the course or in a workspace."""

from __future__ import annotations

from pathlib import Path

from course_utils import paths
from course_utils.errors import CourseError

LANGUAGES = ("en", "zh")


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
        raise CourseError(f"There is no lesson {text}. Choose from: {' '.join(known)}.")
    return number


def lesson_file(text: str, lang: str = "en", root: Path | None = None) -> Path:
    """The notebook of one lesson."""
    number, files = lesson_number(text), lesson_files(lang, root)
    if number not in files:
        raise CourseError(f"{root} has no lesson {number}. `course start` copies the lessons there.")
    return files[number]


def language_of(file: Path) -> str:
    """The edition that a notebook from `lesson_files` belongs to."""
    return file.parent.name if file.parent.name in LANGUAGES else "en"
