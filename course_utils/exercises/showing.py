"""A verdict as a notebook shows it: coloured, with help folded beneath it.

JupyterLab strips scripts, style sheets and CSS variables from an untrusted notebook. So the folds are `<details>`, the
styles are inline, and the colours are tints over whatever ground the theme has.
"""

from __future__ import annotations

import re
from html import escape

from course_utils.exercises.definitions import Exercise, Question
from course_utils.exercises.judging import FAILED, HEADINGS, NOT_ATTEMPTED, PASSED, Verdict
from course_utils.exercises.outline import outline
from course_utils.messages import _

COLOURS = {PASSED: "22, 163, 74", FAILED: "239, 68, 68", NOT_ATTEMPTED: "128, 128, 128"}  # red, green, blue
BOX = "border-left: 6px solid rgb({0}); background-color: rgba({0}, 0.13); padding: 8px 12px"  # not a message
CODE = "padding: 6px; background-color: rgba(128, 128, 128, 0.12); white-space: pre; overflow: auto"  # not a message


def _prose(text: str) -> str:
    """A paragraph. Of Markdown, hints and explanations use only `code`."""
    html = re.sub("`([^`]+)`", r"<code>\1</code>", escape(text))
    return f'<p style="margin: 4px 0">{html}</p>'


def _code(text: str) -> str:
    return f'<pre style="margin: 6px 0; {CODE}">{escape(text)}</pre>'


def _fold(title: str, content: str) -> str:
    summary = f'<summary style="cursor: pointer"><b>{escape(title)}</b></summary>'
    return f'<details style="margin-top: 6px">{summary}{content}</details>'


def _help_with_exercise(exercise: Exercise, verdict: Verdict) -> str:
    """Each fold lies inside the one before, so that the least help comes first."""
    general = _(exercise.hint)
    if verdict.status == NOT_ATTEMPTED:
        return _fold(_("A hint"), _prose(general))
    answer = _fold(_("The worked answer"), _code(exercise.solution_code) + _prose(_(exercise.explanation)))
    stronger = "" if verdict.hint == general else _prose(general)
    stronger += _prose(_("One answer has this outline. Fill in each `___`.")) + _code(outline(exercise))
    return _fold(_("A hint"), _prose(verdict.hint) + _fold(_("A stronger hint"), stronger + answer))


def _help_with_question(question: Question) -> str:
    letter, option = next(pair for pair in question.lettered.items() if pair[1].is_right)
    return _fold(_("The right answer"), _prose(f"{letter}. {_(option.text)}") + _prose(_(option.why)))


def as_html(item: Exercise | Question, name: str, verdict: Verdict) -> str:
    """The verdict on an exercise or a question, under `name`."""
    parts = [f"<b>{escape(_(HEADINGS[verdict.status], name=name))}</b>"]
    has_values = isinstance(item, Exercise) and verdict.status == FAILED
    if verdict.details:
        parts.append(_code(verdict.details) if has_values else _prose(verdict.details))
    if verdict.status != PASSED and isinstance(item, Exercise):
        parts.append(_help_with_exercise(item, verdict))
    elif verdict.status == FAILED and isinstance(item, Question):
        parts.append(_help_with_question(item))
    style = BOX.format(COLOURS[verdict.status])
    return f'<div class="tex2jax_ignore mathjax_ignore" style="{style}">{"".join(parts)}</div>'
