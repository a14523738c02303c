"""The two calls that a learner's cells make."""

from __future__ import annotations

import linecache
import sys
from collections.abc import Callable
from typing import Any

from course_utils.exercises.definitions import Exercise, Question, find


def check(key: str, answer: Callable[..., Any]) -> None:
    """Run `answer` on edge cases and fresh random inputs, and say how it compares with the solution."""
    from course_utils.exercises.judging import NOT_ATTEMPTED, Trial, Verdict

    exercise = find(key, Exercise)
    if exercise.is_untouched("".join(linecache.getlines(sys._getframe(1).f_code.co_filename))):
        verdict = Verdict(NOT_ATTEMPTED)
    else:
        trial = Trial(exercise)
        verdict = trial.judge(trial.run(answer))
    print(verdict.report(exercise.id))


def quiz(key: str, choice: str) -> None:
    """Say whether the option with the letter `choice` is right, and why."""
    from course_utils.exercises.judging import judge_choice

    question = find(key, Question)
    print(judge_choice(question, choice).report(question.id))
