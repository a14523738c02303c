"""Which of a notebook's cells to run again for each exercise or question. Nothing is executed here.

There are three replays, each run only if the one before leaves a doubt. The cells that name the exercise nearly always
hold the whole answer, so they go first, alone. Next, they may borrow names from other cells. Last, all the student's
cells run. The lesson's own cells, which may train for minutes, only ever lend names.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

from course_utils.cli.grading.submissions import Cell, Notebook, submitted_notebook
from course_utils.exercises.cells import ANSWER_TAG, answer_cell_id, question_source
from course_utils.exercises.definitions import Exercise, Question, Sheet
from course_utils.exercises.judging import PASSED
from course_utils.study.lessons import lesson_files

MAX_PARSED_CHARACTERS = 100_000  # a longer cell is parsed only in the sandbox
LESSON_CELL_ID = re.compile(r"cell-\d+")  # in every version of the course, whatever a student has since edited
KEY = re.compile(r"""["'“‘](\d\d[a-z]?)\.(\w+)["'”’]""")
CHINESE_PUNCTUATION = str.maketrans("“”‘’，（）", "\"\"'',()")


@dataclass(frozen=True)
class Replay:
    """Cells to run, in order, for the item with `key`. Equal replays, of whichever students, give equal results."""

    key: str
    cells: tuple[str, ...]
    modules: tuple[tuple[str, bytes], ...]
    lenders: tuple[str, ...] = ()  # cells that run only as far as is needed to give a name its value
    is_whole: bool = False


@dataclass(frozen=True)
class Answer:
    """One exercise or question in one notebook. `shown` is the verdict that the notebook stores, if any."""

    item: Exercise | Question
    alone: Replay
    borrowing: Replay
    whole: Replay
    shown: str | None
    is_blank: bool
    has_helpers: bool  # whether the student has added cells or modules


@lru_cache(maxsize=8192)  # most cells are the same in every student's copy
def _words(source: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", source, re.ASCII))


def _checks(cells: Sequence[Cell], sheets: Sequence[Sheet]) -> list[Sheet]:
    """The sheets for which the cells hold a key, such as "02.encode"."""
    keys = {key for cell in cells for key in KEY.findall(cell.source)}
    return [sheet for sheet in sheets if any((sheet.lesson, name) in keys for name in sheet.items)]


def sheets_in(notebook: Notebook, sheets: Sequence[Sheet]) -> list[Sheet]:
    """The lessons that a notebook checks; failing that, the one that its metadata, cells or names point to."""
    cells = notebook.cells
    if checked := _checks(cells, sheets):
        return checked
    defined = {name for cell in cells for name in re.findall(r"(?m)^(?:def +|class +)?(\w+) *[(:=]", cell.source)}

    def evidence(sheet: Sheet) -> tuple[int, bool, int]:
        labelled = sum(any(answer_cell_id(name) in cell.labels for cell in cells) for name in sheet.items)
        if notebook.stamp and notebook.stamp != sheet.lesson and labelled < 2:  # two lessons may share a name
            return 0, False, 0
        return labelled, notebook.stamp == sheet.lesson, len(defined & sheet.items.keys())

    best = max(sheets, key=evidence)
    return [best] if any(evidence(best)) else []


@cache
def _shipped(lesson: str) -> frozenset[str]:
    """The lesson's own code in both editions, by which its cells are known if a tool has dropped their ids."""
    files = [lesson_files(lang).get(lesson) for lang in ("en", "zh")]
    cells = [cell for file in files if file for cell in submitted_notebook(file.read_bytes()).cells]
    return frozenset(cell.source for cell in cells if ANSWER_TAG not in cell.labels)


def students_cells(notebook: Notebook, sheet: Sheet) -> list[Cell]:
    """The cells that are not the lesson's own. One into which a student has put a check has become theirs."""

    def is_ours(cell: Cell) -> bool:
        is_shipped = any(map(LESSON_CELL_ID.fullmatch, cell.labels)) or cell.source in _shipped(sheet.lesson)
        return is_shipped and ANSWER_TAG not in cell.labels and not _checks([cell], [sheet])

    return [cell for cell in notebook.cells if cell.source.strip() and not is_ours(cell)]


def is_untouched(source: str, item: Exercise | Question, lesson: str) -> bool:
    """Whether a cell is as it was handed out."""
    if isinstance(item, Question):
        return source.strip() in (question_source(lesson, item, checked=checked) for checked in (True, False))
    return len(source) <= MAX_PARSED_CHARACTERS and item.is_untouched(source)


def _sources(cells: Sequence[Cell], item: Exercise | Question) -> tuple[str, ...]:
    """The cells' code. A question's letter counts even in the quotes that a Chinese keyboard types."""

    def mended(source: str) -> str:
        lines = source.split("\n")
        return "\n".join(line.translate(CHINESE_PUNCTUATION) if item.id in line else line for line in lines)

    is_question = isinstance(item, Question)
    return tuple(mended(cell.source) if is_question and item.id in cell.source else cell.source for cell in cells)


def answers_in(notebook: Notebook, sheet: Sheet, modules: Sequence[tuple[str, bytes]]) -> dict[str, Answer]:
    """What to run for each of a sheet's exercises and questions."""
    # In the order in which they last ran, and then those that have not run, from the top.
    own = sorted(students_cells(notebook, sheet), key=lambda cell: (cell.count == 0, cell.count))
    naming = {
        name: [cell for cell in own if name in _words(cell.source) or answer_cell_id(name) in cell.labels]
        for name in sheet.items
    }
    stubs = {
        name: [cell for cell in cells if is_untouched(cell.source, sheet.items[name], sheet.lesson)]
        for name, cells in naming.items()
    }
    untouched = {cell for cells in stubs.values() for cell in cells}
    has_helpers = bool(modules) or any(ANSWER_TAG not in cell.labels for cell in own)
    theirs = set(own)
    lessons = [cell for cell in notebook.cells if cell not in theirs]
    files, answers = tuple(modules), {}
    for name, item in sheet.items.items():
        key, shown = f"{sheet.lesson}.{name}", notebook.shown.get(name)
        named = set(naming[name])
        others = [cell for cell in own if cell not in named]
        # Other exercises' stubs may load a framework for nothing, so they too only lend names.
        idle = [cell for cell in others if cell in untouched]
        running = [cell for cell in own if cell in named or cell not in untouched]
        alone = Replay(key, _sources(naming[name], item), files)
        borrowing = Replay(key, alone.cells, files, _sources([*lessons, *others], item))
        whole = Replay(key, _sources(running, item), files, _sources([*lessons, *idle], item), is_whole=True)
        is_in_module = any(name.encode() in content for _path, content in modules)
        is_blank = naming[name] == stubs[name] and shown != PASSED and not is_in_module
        answers[name] = Answer(item, alone, borrowing, whole, shown, is_blank, has_helpers)
    return answers
