"""From submissions to verdicts. Solutions run and scores are given here, outside the workers."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache
from queue import SimpleQueue
from typing import Any

from tqdm import tqdm

from course_utils import runtime
from course_utils.cli.grading import worker
from course_utils.cli.grading.answers import find_answer, find_choice, recognise
from course_utils.cli.grading.submissions import Notebook, Submission, submitted_notebook
from course_utils.cli.grading.supervisor import CRASHED, Setup, Supervisor, new_supervisor
from course_utils.exercises.calling import load_frameworks
from course_utils.exercises.cells import answer_cell_id
from course_utils.exercises.definitions import Exercise, Sheet, tidy
from course_utils.exercises.judging import FAILED, NOT_ATTEMPTED, PASSED, Trial, Verdict, judge_choice
from course_utils.exercises.values import encode
from course_utils.messages import N_, _
from course_utils.study.lessons import lesson_files

ENDINGS = {
    worker.TIME: N_("The code ran past its time limit. Is there an endless loop?"),
    worker.MEMORY: N_("The code used more memory than is allowed."),
    worker.PROCESSES: N_("The code started more processes than are allowed."),
    CRASHED: N_("The code ended or crashed Python before it gave its results."),
}


@dataclass
class Grade:
    """One student's result for one lesson. With no lesson, it only carries the problems."""

    student: str
    lesson: str = ""
    file: str = ""
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    @property
    def score(self) -> int:
        """A point for each exercise or question passed."""
        return sum(verdict.status == PASSED for verdict in self.verdicts.values())


@dataclass(frozen=True)
class Task:
    """An answer that has yet to be run."""

    grade: Grade
    exercise: Exercise
    statements: Sequence[str]


@cache
def _lesson_cells(lesson: str, names: tuple[str, ...]) -> frozenset[str]:
    """The code of the lesson itself, which may define a name that an exercise uses too."""
    file, answers = lesson_files().get(lesson), set(map(answer_cell_id, names))
    cells = submitted_notebook("", file.read_bytes()).cells if file else []
    return frozenset(cell.source for cell in cells if not cell.labels & answers)


def _read_off(student: str, notebook: Notebook, sheet: Sheet) -> tuple[Grade, list[Task]]:
    """The verdicts that need no code run, and the tasks for the others."""
    grade = Grade(student, sheet.lesson, notebook.name, dict.fromkeys(sheet.items, Verdict(NOT_ATTEMPTED)))
    tasks = []
    for exercise in sheet.exercises:
        answer = find_answer(notebook, exercise, sheet.lesson, _lesson_cells(sheet.lesson, tuple(sheet.items)))
        if answer and answer.error:
            grade.verdicts[exercise.id] = Verdict(FAILED, answer.error)
        elif answer:
            grade.verdicts[exercise.id] = Verdict(FAILED)
            tasks.append(Task(grade, exercise, answer.statements))
    for question in sheet.questions:
        grade.verdicts[question.id] = judge_choice(question, find_choice(notebook, question, sheet.lesson))
    return grade, tasks


def _attempts(entry: tuple[Grade, list[Task]]) -> int:
    return sum(verdict.status != NOT_ATTEMPTED for verdict in entry[0].verdicts.values())


def _sort_out(submission: Submission, sheets: Sequence[Sheet]) -> list[tuple[Grade, list[Task]]]:
    """One entry for each lesson that the student handed in, and at least one."""
    problems = list(submission.problems)
    copies: dict[str, list[tuple[Grade, list[Task]]]] = {}
    for notebook in submission.notebooks:
        if sheet := recognise(notebook, sheets):
            copies.setdefault(sheet.lesson, []).append(_read_off(submission.student, notebook, sheet))
        else:
            problems.append(_("{file} holds none of the exercises being graded.", file=notebook.name))
    entries = []
    for _lesson, found in sorted(copies.items()):
        entries.append(max(reversed(found), key=_attempts))
        if sum(_attempts(entry) > 0 for entry in found) > 1:
            entries[-1][0].problems.append(_("Of several notebooks for this lesson, the fullest was graded."))
    entries = entries or [(Grade(submission.student), [])]
    entries[0][0].problems += problems
    return entries


def _imports(exercise: Exercise) -> Iterator[str]:
    """The imports in what students are given. The solution's own could give it away."""
    for node in ast.parse(f"{exercise.stub_code}\n{tidy(exercise.call)}").body:
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            yield ast.unparse(node)


def _verdict(trial: Trial, results: list[Any] | str) -> Verdict:
    if isinstance(results, str):
        return Verdict(FAILED, _(ENDINGS[results]))
    try:
        return trial.judge(results)
    except (RecursionError, ValueError, OverflowError):
        return Verdict(FAILED, _("The result can't be compared with the solution's."))


def _run(tasks: Sequence[Task], sandbox: Sequence[str], memory: int) -> None:
    exercises = {(task.grade.lesson, task.exercise.id): task.exercise for task in tasks}
    frameworks = sorted({name for exercise in exercises.values() for name in exercise.frameworks})
    imports = sorted({line for exercise in exercises.values() for line in _imports(exercise)})
    count = min(runtime.threads(), len(tasks), 4)  # each holds a copy of the frameworks
    idle: SimpleQueue[Supervisor] = SimpleQueue()
    with ExitStack() as stack:
        pool = ThreadPoolExecutor(count)
        stack.callback(pool.shutdown, cancel_futures=True)
        for _index in range(count):
            supervisor = new_supervisor(Setup(sandbox, frameworks, imports, memory))
            stack.callback(supervisor.close)
            idle.put(supervisor)
        load_frameworks(frameworks)
        # Drawn now, so nobody could know them, and once, so that the whole class meets the same.
        trials = {key: Trial(exercise) for key, exercise in exercises.items()}

        def run(task: Task) -> list[Any] | str:
            exercise, supervisor = task.exercise, idle.get()
            cases = [encode(case) for case in trials[task.grade.lesson, exercise.id].cases]
            job = {"name": exercise.id, "call": tidy(exercise.call), "seconds": exercise.seconds, "cases": cases}
            try:
                return supervisor.run({**job, "statements": task.statements})
            finally:
                idle.put(supervisor)

        finished = tqdm(pool.map(run, tasks), _("Grading"), len(tasks), leave=False, disable=None)
        for task, results in zip(tasks, finished):
            task.grade.verdicts[task.exercise.id] = _verdict(trials[task.grade.lesson, task.exercise.id], results)


def grade_all(
    submissions: Sequence[Submission], sheets: Sequence[Sheet], sandbox: Sequence[str], memory: int = 2**30
) -> list[Grade]:
    """A grade for each student and lesson. Each answer runs in a process of its own, within `memory` bytes."""
    entries = [entry for submission in submissions for entry in _sort_out(submission, sheets)]
    if tasks := [task for _grade, tasks in entries for task in tasks]:
        _run(tasks, sandbox, memory)
    return [grade for grade, _tasks in entries]
