"""Where the learner stands in each lesson, from the workspace's record and notebooks."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from course_utils.messages import LANGUAGES, N_, _, language
from course_utils.study import lessons
from course_utils.study.notebooks import RESULT_TAG, parse_notebook, tags
from course_utils.study.progress import Progress

PUT_ASIDE = re.compile(r"\.old\d*\.ipynb$")  # what starting over calls the copy that it keeps


@dataclass(frozen=True)
class Standing:
    """One lesson.

    `file` is the notebook to go on in, and `own_run` the saved one whose results the learner has produced. Where they
    have begun and there is no such run, `obstacle` says why.
    """

    lesson: str
    title: str
    file: Path
    own_run: Path | None
    obstacle: str
    exercises: dict[str, bool]
    questions: dict[str, bool]

    @property
    def open_items(self) -> list[str]:
        """The exercises and questions that are not passed yet, by the numbers that the notebook gives them."""
        exercises = [
            _("exercise {number} ({name})", number=number, name=name)
            for number, (name, passed) in enumerate(self.exercises.items(), 1)
            if not passed
        ]
        numbers = [number for number, passed in enumerate(self.questions.values(), 1) if not passed]
        return exercises + [_("question {number}", number=number) for number in numbers]

    @property
    def is_done(self) -> bool:
        """Whether the lesson has been run, and everything in it passed."""
        return self.own_run is not None and not self.open_items

    @property
    def next_step(self) -> str:
        """What to do in a lesson that is not done."""
        if self.own_run:
            return _("Next: in lesson {lesson}, solve {items}.", lesson=self.lesson, items=listed(self.open_items))
        return _("Next: run lesson {lesson}, {title}, and save it.", lesson=self.lesson, title=self.title)


@dataclass(frozen=True)
class Copy:
    """A notebook in the workspace, under any name. A damaged one has no cells."""

    file: Path
    lesson: str
    cells: list[Any]
    saved: float


def listed(names: list[str]) -> str:
    """Names, with the language's comma between them."""
    return ("、" if language() == "zh" else ", ").join(names)


def tally(items: dict[str, bool]) -> str:
    """Passed out of all, as in "2/3"."""
    return f"{sum(items.values())}/{len(items)}" if items else "-"


def result_cells(cells: list[Any]) -> list[Any]:
    """The cells that hold a lesson's headline results."""
    return [cell for cell in cells if cell.get("cell_type") == "code" and RESULT_TAG in tags(cell)]


def own_results(cells: list[Any], progress: Progress) -> list[Any]:
    """The result cells, if each shows the learner's own run. A spare copy of one that was never run does no harm."""
    shown = [cell for cell in result_cells(cells) if cell.get("outputs") and progress.run_of(cell)]
    sources = {cell["source"] for cell in shown}
    return shown if all(cell["source"] in sources for cell in result_cells(cells)) else []


def _read_copy(file: Path) -> Copy:
    cells, lesson = [], lessons.number_of(file)
    try:
        notebook = parse_notebook(file.read_text(encoding="utf-8-sig"))
        cells, lesson = notebook["cells"], str(notebook["metadata"]["course"]["lesson"])
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        pass  # then its name says which lesson it is
    return Copy(file, lesson, cells, file.stat().st_mtime)


def _copies(workspace: Path, progress: Progress) -> list[Copy]:
    """The notebooks beside the lessons, and any other that the learner has worked in, the last saved first."""
    if not (progress.runs or progress.places):
        return []
    folders = [lessons.edition_folder(lang, workspace) for lang in LANGUAGES]
    files = {file for folder in folders for file in folder.glob("*.ipynb")}
    files |= {workspace / place.path for place in progress.places}
    return sorted((_read_copy(file) for file in files if file.is_file()), key=lambda copy: -copy.saved)


def _obstacle(copy: Copy, progress: Progress) -> str:
    """Why a notebook does not count as run, with `{file}` for its name. Nothing, if it has not been begun."""
    if not copy.cells:
        return N_("{file} is damaged, or is not a notebook.")
    results = result_cells(copy.cells)
    missing = [cell for cell in results if not (cell.get("outputs") and progress.run_of(cell))]
    if missing and all(progress.last_ran(cell["source"]) > copy.saved for cell in missing):
        return N_("You ran {file}, but have not saved it since.")
    if not any(cell.get("execution_count") for cell in copy.cells):
        return ""
    if not results:
        return N_("The cell with the lesson's result is gone from {file}. Start the lesson over on the home page.")
    if all(cell.get("outputs") for cell in missing):
        return N_("A result cell of {file} was changed after it ran, or ran elsewhere. Run it again, and save.")
    return N_("{file} has not been run as far as its results. Run the rest, and save.")


def _run_or_obstacle(copies: list[Copy], workspace: Path, progress: Progress) -> tuple[Path | None, str]:
    current = [copy for copy in copies if not PUT_ASIDE.search(copy.file.name)]
    for copy in current:
        if own_results(copy.cells, progress):
            return copy.file, ""
    for copy in current:
        if message := _obstacle(copy, progress):
            return None, _(message, file=copy.file.relative_to(workspace).as_posix())
    if len(current) < len(copies):
        return None, _("You have started this lesson over, and the old copy does not count.")
    return None, ""


def standings(workspace: Path, progress: Progress) -> dict[str, Standing]:
    """Every lesson by its number, with its title in the current language."""
    found, everything = {}, _copies(workspace, progress)
    delivered = lessons.lesson_files(language(), workspace)
    visited = [workspace / place.path for place in progress.places if not PUT_ASIDE.search(place.path)]
    for number, shipped in lessons.lesson_files(language()).items():
        lesson = lessons.describe(shipped)
        copies = [copy for copy in everything if copy.lesson == number]
        own_run, obstacle = _run_or_obstacle(copies, workspace, progress)
        last_used = next((file for file in visited if any(copy.file == file for copy in copies)), own_run)
        usual = delivered.get(number, lessons.edition_folder(language(), workspace) / shipped.name)
        found[number] = Standing(
            lesson=number,
            title=lesson.title,
            file=last_used if last_used and lessons.language_of(last_used) == language() else usual,
            own_run=own_run,
            obstacle=obstacle,
            exercises={name: f"{number}.{name}" in progress.passed for name in lesson.exercises},
            questions={name: f"{number}.{name}" in progress.passed for name in lesson.questions},
        )
    return found
