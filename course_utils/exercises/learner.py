"""The two calls that a learner's cells make."""

from __future__ import annotations

import linecache
import sys
from collections.abc import Callable
from typing import Any

from course_utils.errors import CourseError
from course_utils.exercises.definitions import Exercise, Question, find
from course_utils.exercises.judging import NOT_ATTEMPTED, PASSED, Trial, Verdict, judge_choice
from course_utils.messages import _
from course_utils.study.progress import record_attempt


def _announce(key: str, name: str, verdict: Verdict) -> None:
    print(verdict.report(name))
    if verdict.status != NOT_ATTEMPTED:
        try:
            record_attempt(key, verdict.status == PASSED)
        except CourseError as error:
            print(_("Your progress was not saved: {error}", error=error))


def check(key: str, answer: Callable[..., Any]) -> None:
    """Run `answer` on edge cases and fresh random inputs, and say how it compares with the solution."""
    exercise = find(key, Exercise)
    # A planted bug runs without an error, so only the calling cell's text shows that nobody has touched it.
    if exercise.is_untouched("".join(linecache.getlines(sys._getframe(1).f_code.co_filename))):
        verdict = Verdict(NOT_ATTEMPTED)
    else:
        trial = Trial(exercise)
        verdict = trial.judge(trial.run(answer))
    _announce(key, exercise.id, verdict)


def quiz(key: str, choice: str) -> None:
    """Say whether the option with the letter `choice` is right, and why."""
    question = find(key, Question)
    _announce(key, question.id, judge_choice(question, choice))
