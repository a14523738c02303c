"""Comparing an answer's outcomes with the solution's, and saying what differs."""

from __future__ import annotations

import inspect
import json
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from textwrap import indent
from typing import Any

import numpy as np

from course_utils.errors import CourseError
from course_utils.exercises.calling import Raised, TookTooLong, define, load_frameworks, outcomes
from course_utils.exercises.definitions import Exercise, Question, tidy
from course_utils.exercises.values import encode, plain, same, show
from course_utils.messages import N_, _

PASSED, FAILED, NOT_ATTEMPTED = "passed", "failed", "not attempted"  # not a message
HEADINGS = {
    PASSED: N_("✓ {name}: passed."),
    FAILED: N_("✗ {name}: not right yet."),
    NOT_ATTEMPTED: N_("○ {name}: not attempted."),
}


@dataclass(frozen=True)
class Verdict:
    """How an answer fared, in the current language."""

    status: str
    details: str = ""
    hint: str = ""

    def report(self, name: str) -> str:
        """The lines that the learner reads."""
        hint = _("Hint: {hint}", hint=self.hint) if self.hint else ""
        return "\n".join([_(HEADINGS[self.status], name=name), *(indent(t, "  ") for t in (self.details, hint) if t)])


def describe(outcome: Any) -> str:
    """A result or an error, in words."""
    if not isinstance(outcome, Raised):
        return show(outcome)
    if outcome.kind == TookTooLong.__name__:
        return _("no result in the time allowed. Is there an endless loop?")
    error = f"{outcome.kind}: {outcome.message}".rstrip(": ")
    return _("raises {error}", error=error)


def _shape_in_words(expected: Any, actual: Any) -> str:
    """How a result's shape differs from the solution's, or why its shapes did not fit. Otherwise empty."""
    if isinstance(actual, Raised):
        if re.search("shape|broadcast|matmul|dimension", actual.message, re.IGNORECASE):
            return _("An operation got arrays whose shapes don't fit together. Print each one's `.shape` before it.")
        return ""
    if isinstance(expected, (list, tuple)) and isinstance(actual, (list, tuple)):
        return next(filter(None, map(_shape_in_words, expected, actual)), "")
    arrays = (np.ndarray, np.generic)
    if not (isinstance(expected, arrays) and isinstance(actual, arrays)) or expected.shape == actual.shape:
        return ""
    if actual.ndim > expected.ndim:
        text = N_("The shape should be {wanted}, and yours is {got}: it has an axis too many.")
    elif actual.ndim < expected.ndim:
        text = N_("The shape should be {wanted}, and yours is {got}: an axis is missing.")
    elif sorted(actual.shape) == sorted(expected.shape):
        text = N_("The shape should be {wanted}, and yours is {got}: the same sizes, in another order.")
    else:
        text = N_("The shape should be {wanted}, and yours is {got}: an axis has the wrong length.")
    return _(text, wanted=expected.shape, got=actual.shape)


def _labelled(label: str, text: str) -> str:
    return f"{label}\n{indent(text, '  ')}" if "\n" in text else f"{label} {text}"


class Trial:
    """One draw of an exercise's inputs, smallest first, on which any number of answers can be judged."""

    def __init__(self, exercise: Exercise, seed: int | None = None) -> None:
        rng = np.random.default_rng(seed)
        self.exercise = exercise
        load_frameworks(exercise.frameworks)
        edges = exercise.edge_cases() if callable(exercise.edge_cases) else exercise.edge_cases
        drawn = [plain(case) for case in (*edges, *(exercise.inputs(rng, n) for n in exercise.sizes))]
        if not all(isinstance(case, tuple) for case in drawn):
            raise CourseError("{id}: every input must be a tuple of arguments, such as (x,).", id=exercise.id)
        self.cases = sorted(drawn, key=lambda case: len(json.dumps(encode(case))))
        self.expected = self._judged(self.run(define(exercise.solution_code, exercise.id)))
        for outcome in self.expected:
            if isinstance(outcome, Raised) and outcome.kind not in exercise.raised_on_purpose:
                raise CourseError(
                    "{id}: the solution itself gives {outcome}", id=exercise.id, outcome=describe(outcome)
                )

    def run(self, answer: Callable[..., Any]) -> list[Any]:
        """The outcomes of `answer`, called in this process."""
        return outcomes(answer, tidy(self.exercise.call), self.cases, self.exercise.seconds)

    def _judged(self, results: Sequence[Any]) -> list[Any]:
        def view(result: Any, case: tuple[Any, ...]) -> Any:
            if self.exercise.judge_by is None or isinstance(result, Raised):
                return result
            try:
                return plain(self.exercise.judge_by(result, *case))
            except Exception:  # a result of quite another form
                return Raised("TypeError", _("a result of the wrong form: {result}", result=show(result, 200)))

        return [view(result, case) for result, case in zip(results, self.cases)]

    def _agree(self, first: Any, second: Any) -> bool:
        if isinstance(first, Raised) or isinstance(second, Raised):
            return isinstance(first, Raised) and isinstance(second, Raised) and first.kind == second.kind
        return same(first, second, self.exercise.tolerance, self.exercise.exact_dtype)

    @cached_property
    def _mistakes(self) -> list[tuple[str, list[Any]]]:
        exercise = self.exercise
        return [
            (mistake.hint, self._judged(self.run(define(mistake.applied_to(exercise.solution_code), exercise.id))))
            for mistake in exercise.known_mistakes
        ]

    def _hint(self, actual: Sequence[Any], failing: int) -> str:
        """The hint of the known mistake that fails as `actual` does, and most resembles it elsewhere."""
        ranked = []
        for hint, theirs in self._mistakes:
            agreed = [self._agree(one, other) for one, other in zip(theirs, actual)]
            if any(agreed[failing : failing + 1]):
                same_words = isinstance(actual[failing], Raised) and theirs[failing] == actual[failing]
                # Unrelated slips raise the same kinds of error, so an error alone proves little.
                if same_words or not all(isinstance(outcome, Raised) for outcome in actual):
                    ranked.append(((sum(agreed), same_words), hint))
        if ranked:
            return _(max(ranked, key=lambda entry: entry[0])[1])
        if all(outcome is None for outcome in actual):
            return _("Your function returns None. Is `return` missing?")
        return _(self.exercise.hint)

    def _arguments(self, case: tuple[Any, ...]) -> str:
        exercise = self.exercise
        if exercise.call:
            function = partial(define(tidy(exercise.call), "call"), None)  # its first argument is the answer
        else:
            function = define(exercise.solution_code, exercise.id)
        named = inspect.signature(function).bind(*case).arguments.items()
        return "\n".join(_labelled(f"{name} =", show(value)) for name, value in named)

    def judge(self, results: Sequence[Any]) -> Verdict:
        """The verdict on an answer that gave `results` for `cases`."""
        actual = self._judged(results)
        if actual and all(isinstance(outcome, Raised) and outcome.kind == "NotImplementedError" for outcome in actual):
            return Verdict(NOT_ATTEMPTED)
        actual += [Raised(TookTooLong.__name__)] * (len(self.cases) - len(actual))
        for index, (expected, got) in enumerate(zip(self.expected, actual)):
            if not self._agree(expected, got):
                lines = [
                    _("The smallest input that fails:"),
                    indent(self._arguments(self.cases[index]), "  "),
                    _labelled(_("Expected:"), describe(expected)),
                    _labelled(_("Actual:"), describe(got)),
                    _shape_in_words(expected, got),
                ]
                return Verdict(FAILED, "\n".join(filter(None, lines)), self._hint(actual, index))
        return Verdict(PASSED, _("Right on all {count} inputs.", count=len(self.cases)))

    def judge_code(self, code: str) -> Verdict:
        """The verdict on source code that we trust, run in this process."""
        return self.judge(self.run(define(code, self.exercise.id)))

    def verify(self) -> None:
        """Raise unless the solution passes, the stub does not, and each known mistake fails with its own hint."""
        exercise = self.exercise
        if (verdict := self.judge_code(exercise.solution_code)).status != PASSED:
            raise CourseError(
                "The solution disagrees with itself. Is it random?\n{report}", report=verdict.report(exercise.id)
            )
        if self.judge_code(exercise.stub_code).status == PASSED:
            raise CourseError("{id}: the stub passes.", id=exercise.id)
        for mistake in exercise.known_mistakes:
            verdict = self.judge_code(mistake.applied_to(exercise.solution_code))
            if (verdict.status, verdict.hint) != (FAILED, _(mistake.hint)):
                message = N_("No input singles out the mistake {hint!r}:\n{report}")
                raise CourseError(message, hint=mistake.hint, report=verdict.report(exercise.id))


def judge_choice(question: Question, choice: object) -> Verdict:
    """The verdict on a chosen letter."""
    letter = unicodedata.normalize("NFKC", str(choice)).strip(" .。)(").upper()  # a Chinese keyboard types Ａ and ？
    if choice is None or letter in ("", "?"):
        return Verdict(NOT_ATTEMPTED)
    if letter not in question.lettered:
        return Verdict(FAILED, _("Answer with one of {letters}.", letters=", ".join(question.lettered)))
    option = question.lettered[letter]
    return Verdict(PASSED if option.is_right else FAILED, _(option.why))
