"""Where the learner stands in each lesson, from the workspace's record and notebooks."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from course_utils.messages import language
from course_utils.study import lessons
from course_utils.study.notebooks import RESULT_TAG, parse_notebook, tags
from course_utils.study.progress import Progress


@dataclass(frozen=True)
class Standing:
    """One lesson. `own_run` is the saved notebook whose results the learner has produced."""

    lesson: str
    title: str
    own_run: Path | None
    exercises: dict[str, bool]
    questions: dict[str, bool]

    @property
    def open_items(self) -> list[str]:
        """The exercises and questions that are not passed yet."""
        return [name for name, passed in {**self.exercises, **self.questions}.items() if not passed]

    @property
    def is_done(self) -> bool:
        """Whether the lesson has been run, and everything in it passed."""
        return self.own_run is not None and not self.open_items


def tally(items: dict[str, bool]) -> str:
    """Passed out of all, as in "2/3"."""
    return f"{sum(items.values())}/{len(items)}" if items else "-"


def result_cells(cells: list[Any]) -> list[Any]:
    """The cells that hold a lesson's headline results."""
    return [cell for cell in cells if cell["cell_type"] == "code" and RESULT_TAG in tags(cell)]


def own_results(cells: list[Any], progress: Progress) -> list[Any]:
    """The result cells, if each shows the learner's own run. A spare copy of one that was never run does no harm."""
    shown = [cell for cell in result_cells(cells) if cell["outputs"] and progress.run_of(cell)]
    sources = {cell["source"] for cell in shown}
    return shown if all(cell["source"] in sources for cell in result_cells(cells)) else []


def _is_own_run(file: Path, progress: Progress) -> bool:
    if not progress.runs:
        return False
    try:
        notebook = parse_notebook(file.read_text(encoding="utf-8-sig"))
        return bool(own_results(notebook["cells"], progress))
    except (OSError, ValueError, KeyError, TypeError, AttributeError):  # missing or damaged
        return False


def standings(workspace: Path, progress: Progress) -> dict[str, Standing]:
    """Every lesson by its number, with its title in the current language."""
    found = {}
    for number, shipped in lessons.lesson_files(language()).items():
        lesson = lessons.describe(shipped)
        copies = (lessons.edition_folder(lang, workspace) / shipped.name for lang in (language(), *lessons.LANGUAGES))
        found[number] = Standing(
            lesson=number,
            title=lesson.title,
            own_run=next((file for file in dict.fromkeys(copies) if _is_own_run(file, progress)), None),
            exercises={name: f"{number}.{name}" in progress.passed for name in lesson.exercises},
            questions={name: f"{number}.{name}" in progress.passed for name in lesson.questions},
        )
    return found
