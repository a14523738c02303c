"""Signs, besides a low score, that a passage does not answer a question. The model card says how well they work."""

from __future__ import annotations

import re
from pathlib import PurePath

from course_utils.data.plain import NOTHING, usual_characters
from course_utils.qa.decoding import Span
from course_utils.qa.excerpts import Excerpt

NO_ANSWER_ODDS = 0.2  # "no answer" is at least this many times as likely as the answer


def _numbers(text: str) -> set[str]:
    """Without leading zeros, and without what may stand between the digits of one number."""
    digits = re.sub(rf"{NOTHING}|(?<=\d),(?=\d{{3}})", "", usual_characters(text))
    return {number.lstrip("0") for number in re.findall(r"\d+", digits)}


def has_other_numbers(question: str, excerpt: Excerpt) -> bool:
    """Whether the question names a number and the passage only others. To the model, E5 looks much like E1."""
    written = _numbers(excerpt.text)
    return bool(written and _numbers(question) - written - _numbers(PurePath(excerpt.document.file or "").name))


def is_unsupported(span: Span, question: str, excerpt: Excerpt) -> bool:
    """Whether the model finds "no answer" a real possibility, or the passage is about another year, model or row."""
    return span.no_answer > NO_ANSWER_ODDS * span.probability or has_other_numbers(question, excerpt)
