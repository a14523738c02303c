"""What an exercise and a concept question are, and where a lesson's are found."""

from __future__ import annotations

import ast
import re
import runpy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from string import ascii_uppercase
from textwrap import dedent
from typing import Any

from course_utils.errors import CourseError
from course_utils.files import bundled
from course_utils.messages import N_, _

BUILT_IN = bundled("notebooks") / "exercises"
LESSON_NUMBER = re.compile(r"[0-9]{2}[a-z]?")  # a lesson that goes between two has a letter


def tidy(code: str) -> str:
    """An indented triple-quoted string as source code."""
    return dedent(code).strip("\n").rstrip()


@dataclass(frozen=True)
class Mistake:
    """A plausible wrong answer: the solution with `old` replaced by `new`, or else the whole of `code`."""

    hint: str
    old: str = ""
    new: str = ""
    code: str = ""

    def applied_to(self, solution: str) -> str:
        """The source of the wrong answer."""
        if self.code:
            return tidy(self.code)
        if solution.count(self.old) != 1:
            message = N_("{old!r} must occur once in the solution, not {count} times.")
            raise CourseError(message, old=self.old, count=solution.count(self.old))
        return solution.replace(self.old, self.new)


@dataclass(frozen=True)
class Exercise:
    """A coding exercise. docs/writing-lessons.md explains each field."""

    id: str
    title: str
    prompt: str
    stub: str | Mistake
    solution: str
    explanation: str
    inputs: Callable[[Any, int], tuple[Any, ...]]
    edge_cases: Sequence[tuple[Any, ...]] | Callable[[], Sequence[tuple[Any, ...]]]
    mistakes: Sequence[Mistake]
    hint: str = ""
    frameworks: tuple[str, ...] = ()
    call: str = ""
    judge_by: Callable[..., Any] | None = None
    exact_dtype: bool = False
    tolerance: float = 1e-5
    sizes: Sequence[int] = (1, 1, 2, 2, 3, 3, 4, 5, 6, 8, 10, 12)
    seconds: float = 5

    @property
    def solution_code(self) -> str:
        """The reference answer's source."""
        return tidy(self.solution)

    @property
    def stub_code(self) -> str:
        """The source that the learner starts from."""
        return self.stub.applied_to(self.solution_code) if isinstance(self.stub, Mistake) else tidy(self.stub)

    @property
    def known_mistakes(self) -> list[Mistake]:
        """The wrong answers that have a hint, a planted bug among them."""
        return [self.stub, *self.mistakes] if isinstance(self.stub, Mistake) else list(self.mistakes)

    @property
    def raised_on_purpose(self) -> set[str]:
        """The kinds of error that the solution's own `raise` statements name."""
        errors = [node.exc for node in ast.walk(ast.parse(self.solution_code)) if isinstance(node, ast.Raise)]
        classes = [error.func if isinstance(error, ast.Call) else error for error in errors if error]
        return {ast.unparse(name).rpartition(".")[2] for name in classes}

    def is_untouched(self, cell: str) -> bool:
        """Whether `cell` still holds the stub, whatever its comments, imports and top-level calls."""

        def substance(code: str) -> list[str]:
            skipped = (ast.Import, ast.ImportFrom, ast.Expr)
            return [ast.dump(node) for node in ast.parse(code).body if not isinstance(node, skipped)]

        try:
            return substance(cell) == substance(self.stub_code)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return False


@dataclass(frozen=True)
class Option:
    """One answer to a question, and why it is right or wrong."""

    text: str
    why: str
    is_right: bool


def right(text: str, why: str) -> Option:
    """The option to choose."""
    return Option(text, why, True)


def wrong(text: str, why: str) -> Option:
    """A tempting option, and what is wrong with it."""
    return Option(text, why, False)


@dataclass(frozen=True)
class Question:
    """A concept question with one right option."""

    id: str
    prompt: str
    options: Sequence[Option]

    @property
    def lettered(self) -> dict[str, Option]:
        """The options under A, B, C and so on."""
        return dict(zip(ascii_uppercase, self.options))


@dataclass(frozen=True)
class Sheet:
    """One lesson's exercises and questions."""

    lesson: str
    exercises: Sequence[Exercise] = ()
    questions: Sequence[Question] = ()

    @property
    def items(self) -> dict[str, Exercise | Question]:
        """Both kinds by id, in the notebook's order."""
        both: list[Exercise | Question] = [*self.exercises, *self.questions]
        return {item.id: item for item in both}


def lessons_with_exercises(folder: Path = BUILT_IN) -> list[str]:
    """The numbers of the lessons that have a `lesson_NN.py` in `folder`."""
    numbers = (file.stem.removeprefix("lesson_") for file in folder.glob("lesson_*.py"))
    return sorted(number for number in numbers if LESSON_NUMBER.fullmatch(number))


def _faults(sheet: Sheet) -> list[str]:
    faults = [
        _("the id {id!r} is not a Python name", id=name)
        for name in sheet.items
        if not re.fullmatch(r"\w{1,50}", name, re.A)
    ]
    if len(sheet.items) < len(sheet.exercises) + len(sheet.questions):
        faults.append(_("two items have the same id"))
    for question in sheet.questions:
        if sum(option.is_right for option in question.options) != 1:
            faults.append(_("{id} needs exactly one right option", id=question.id))
    return faults


@cache
def load_sheet(lesson: str, folder: Path = BUILT_IN) -> Sheet:
    """The `EXERCISES` and `QUESTIONS` of `folder/lesson_NN.py`. Without that file, the sheet is empty."""
    file = folder / f"lesson_{lesson}.py"
    if not file.is_file():
        return Sheet(lesson)
    try:
        names = runpy.run_path(str(file))
        sheet = Sheet(lesson, names.get("EXERCISES", ()), names.get("QUESTIONS", ()))
        faults = _faults(sheet)
    except Exception as error:
        raise CourseError(
            "{file} can't be loaded: {kind}: {error}", file=file, kind=type(error).__name__, error=error
        ) from error
    if faults:
        raise CourseError(f"{file}: {'; '.join(faults)}.")
    return sheet


def find(key: str, kind: type) -> Any:
    """The course's exercise or question with a key such as "00.count_words"."""
    lesson, _dot, name = key.partition(".")
    item = load_sheet(lesson).items.get(name) if LESSON_NUMBER.fullmatch(lesson) else None
    if not isinstance(item, kind):
        raise CourseError("The course has no {key}. Leave the first argument as it was.", key=repr(key))
    return item
