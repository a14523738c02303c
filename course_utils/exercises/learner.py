"""The two calls that a learner's cells make."""

from __future__ import annotations

import linecache
import sys
from collections.abc import Callable
from typing import Any

from course_utils import runtime
from course_utils.errors import CourseError
from course_utils.exercises.definitions import Exercise, Question, find, load_sheet
from course_utils.exercises.judging import FAILED, NOT_ATTEMPTED, PASSED, Trial, Verdict, judge_choice
from course_utils.messages import _
from course_utils.study.progress import is_recording, record_attempt


def _display(key: str, item: Exercise | Question, verdict: Verdict, text: str) -> None:
    from IPython.display import display

    from course_utils.exercises.showing import as_html

    name = item.id
    if isinstance(item, Question):
        name = _("Question {number}", number=load_sheet(key.partition(".")[0]).questions.index(item) + 1)
    forms = {"text/html": as_html(item, name, verdict), "text/plain": text}
    display(forms, metadata={"course": {"key": key, "status": verdict.status}}, raw=True)


def _announce(key: str, item: Exercise | Question, verdict: Verdict) -> None:
    text = verdict.report(item.id)
    if verdict.status == FAILED and isinstance(item, Exercise):
        text += "\n  " + _("The worked answer: `course solution {key}`", key=key)
    if runtime.notebook_shell() and is_recording():  # what `course run` stores is plain, and holds no answer
        _display(key, item, verdict, text)
    else:
        print(text)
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
    _announce(key, exercise, verdict)


def quiz(key: str, choice: str) -> None:
    """Say whether the option with the letter `choice` is right, and why."""
    question = find(key, Question)
    _announce(key, question, judge_choice(question, choice))
