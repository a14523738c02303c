"""From answers to verdicts. Solutions run and outcomes are judged here, outside the workers."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any

from tqdm import tqdm

from course_utils import runtime
from course_utils.cli.grading import worker
from course_utils.cli.grading.replays import Answer, Replay, is_untouched
from course_utils.cli.grading.shell import MISSING
from course_utils.cli.grading.supervisor import CRASHED, Log, Setup, Supervisor, new_supervisor
from course_utils.exercises.calling import Raised, TookTooLong, load_frameworks
from course_utils.exercises.definitions import Exercise, Question, tidy
from course_utils.exercises.judging import FAILED, NOT_ATTEMPTED, PASSED, Trial, Verdict, describe, judge_choice
from course_utils.exercises.values import encode
from course_utils.messages import N_, _

ENDINGS = {
    worker.TIME: N_("The code ran past its time limit. Is there an endless loop?"),
    worker.MEMORY: N_("The code used more memory than is allowed."),
    worker.PROCESSES: N_("The code started more processes than are allowed."),
    CRASHED: N_("The code ended or crashed Python before it gave its results."),
}
QUESTION_SECONDS = 2
MAX_RUNS = 3  # of one replay, each without the cell that ended the run before


@dataclass(frozen=True)
class Mark:
    """A verdict, and what else a replay showed."""

    verdict: Verdict
    letters: tuple[str, ...] = ()  # the different answers that a question was given
    lacks_name: bool = False
    hit_limit: bool = False


def _judged(trial: Trial, results: list[Any]) -> Verdict:
    try:
        return trial.judge(results)
    except (RecursionError, ValueError, OverflowError):
        return Verdict(FAILED, _("The result can't be compared with the solution's."))


def _mark(answer: Answer, log: Log, trial: Trial | None, any_letter: bool) -> Mark:
    """As in the notebook, an answer that passes once has passed. Otherwise the last attempt is the one explained."""
    item, lesson = answer.item, answer.alone.key.partition(".")[0]
    verdicts, letters = [], {}
    for source, results in log.attempts:
        if trial is not None:
            verdict = _judged(trial, results)
        elif isinstance(item, Question):
            verdict = judge_choice(item, results[0] if results else None)
            if verdict.status != NOT_ATTEMPTED:
                letters[verdict] = str(results[0]).strip()[:10]
        # A planted bug that nobody has touched fails too, but it is no attempt.
        if verdict.status == PASSED or (verdict.status == FAILED and not is_untouched(source, item, lesson)):
            verdicts.append(verdict)
    own = answer.alone.cells
    endings = [Verdict(FAILED, _(ENDINGS[ending])) for source, ending in log.endings if source in own]
    errors = [error for source, error in log.errors if source in own and error.kind != "NotImplementedError"]
    raised = [one for _source, results in log.attempts for one in results if isinstance(one, Raised)]
    # If the last attempt lacks a name, the statement that failed to set it explains more.
    last = log.attempts[-1][1] if log.attempts else []
    is_unset = any(isinstance(one, Raised) and one.kind in MISSING for one in last)
    causes = [error for error in errors if is_unset and error.kind not in MISSING]
    may_count = verdicts if trial or any_letter else verdicts[-1:]
    ranked = [
        *(verdict for verdict in may_count if verdict.status == PASSED),
        *endings,
        *(Verdict(FAILED, describe(error)) for error in causes),
        *reversed(verdicts),
        *(Verdict(FAILED, describe(error)) for error in errors),
        Verdict(NOT_ATTEMPTED),
    ]
    kinds = {error.kind for error in (*errors, *raised)}
    hit_limit = bool(endings) or TookTooLong.__name__ in kinds
    return Mark(ranked[0], tuple(letters.values()), not kinds.isdisjoint(MISSING), hit_limit)


def _is_in_doubt(answer: Answer, mark: Mark) -> bool:
    """Whether running all the student's cells could turn this into a pass."""
    if answer.shown == FAILED:  # the notebook agrees
        return False
    if answer.shown == PASSED or mark.lacks_name:
        return True
    if mark.verdict.status == NOT_ATTEMPTED:
        return bool(answer.whole.modules)  # `%run` may have replaced the stub
    return answer.has_helpers and not mark.letters and not mark.hit_limit


def _imports(exercise: Exercise) -> Iterator[str]:
    """The imports in what students are given. The solution's own could give it away."""
    for node in ast.parse(f"{exercise.stub_code}\n{tidy(exercise.call)}").body:
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            yield ast.unparse(node)


def _job(replay: Replay, trial: Trial | None, frameworks: Sequence[str]) -> dict[str, Any]:
    job: dict[str, Any] = {
        "key": replay.key,
        "lenders": replay.lenders,
        "modules": [(path, content.decode("latin-1")) for path, content in replay.modules],
        "twice": replay.is_whole,
    }
    if trial is None:
        return {**job, "cases": None, "seconds": QUESTION_SECONDS, "frameworks": ()}
    exercise, cases = trial.exercise, [encode(case) for case in trial.cases]
    job["frameworks"] = frameworks if replay.is_whole else exercise.frameworks
    return {**job, "cases": cases, "seconds": exercise.seconds, "call": tidy(exercise.call)}


def _replayed(supervisor: Supervisor, job: dict[str, Any], cells: Sequence[str]) -> Log:
    """Run a job. If a cell ends it, run it again without that cell and the slow ones, which may be mere experiments."""
    whole = Log()
    for _run in range(MAX_RUNS):
        if not cells:
            break
        log = supervisor.run({**job, "cells": cells})
        whole = Log(whole.attempts + log.attempts, whole.errors + log.errors, whole.endings + log.endings)
        if not log.endings:
            break
        slow = [source for source, error in log.errors if error.kind == TookTooLong.__name__]
        cells = [source for source in cells if source != log.endings[0][0] and source not in slow]
    return whole


def mark_all(answers: Sequence[Answer], sandbox: Sequence[str], memory: int, any_letter: bool) -> list[Mark]:
    """A mark for each answer. Each runs in a process of its own, within `memory` bytes.

    With `any_letter`, a question is right if any of the letters given is. Otherwise the last one counts.
    """
    marks = [Mark(Verdict(NOT_ATTEMPTED))] * len(answers)
    wanted = [n for n, answer in enumerate(answers) if not answer.is_blank]
    if not wanted:
        return marks
    items = {answers[n].alone.key: answers[n].item for n in wanted}
    exercises = {key: item for key, item in items.items() if isinstance(item, Exercise)}
    frameworks = sorted({name for exercise in exercises.values() for name in exercise.frameworks})
    imports = sorted({line for exercise in exercises.values() for line in _imports(exercise)})
    count = min(runtime.threads(), len(wanted), 4)  # each holds a copy of the frameworks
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

        def run(replay: Replay) -> Log:
            supervisor = idle.get()
            try:
                return _replayed(supervisor, _job(replay, trials.get(replay.key), frameworks), replay.cells)
            finally:
                idle.put(supervisor)

        def mark_by(replays: dict[int, Replay]) -> None:
            sharing: dict[Replay, list[int]] = {}  # half the class gives the same letter
            for n, replay in replays.items():
                if marks[n].verdict.status != PASSED:
                    sharing.setdefault(replay, []).append(n)
            logs = tqdm(pool.map(run, sharing), _("Grading"), len(sharing), leave=False, disable=None)
            for (replay, numbers), log in zip(sharing.items(), logs):
                for n in numbers:
                    mark = _mark(answers[n], log, trials.get(replay.key), any_letter)
                    if mark.verdict.status != NOT_ATTEMPTED:
                        marks[n] = mark

        mark_by({n: answers[n].alone for n in wanted})
        mark_by({n: answers[n].borrowing for n in wanted if marks[n].lacks_name})
        mark_by({n: answers[n].whole for n in wanted if _is_in_doubt(answers[n], marks[n])})
    return marks
