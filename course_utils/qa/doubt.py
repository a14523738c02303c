"""Signs, besides a low score, that a passage does not answer a question. The model card says how well they work."""

from __future__ import annotations

import re

from course_utils.qa.decoding import Span
from course_utils.qa.library import words

NO_ANSWER_ODDS = 0.5  # "no answer" is at least this many times as likely as the answer
LEAST_SHARED = 0.4  # of the question's words
ASKING = re.compile(
    "[为為]?[什甚][么麼]|怎[么麼]?[样樣]?|如何|多[少长長久大高远遠重]|哪[一里裡个個些年位种種]?|[谁誰几幾何的是了有在吗嗎呢]"
)


def is_off_subject(question: str, passage: str) -> bool:
    """Whether the passage has few of the question's words, and no two in a row. Words that only ask don't count."""
    phrases = [words(phrase) for phrase in ASKING.split(question)]
    asked = [word for phrase in phrases for word in phrase]
    pairs = {pair for phrase in phrases for pair in zip(phrase, phrase[1:])}
    written = words(passage)
    shared = sum(word in written for word in asked)
    return bool(pairs) and pairs.isdisjoint(zip(written, written[1:])) and shared < LEAST_SHARED * len(asked)


def is_unsupported(span: Span, question: str, passage: str) -> bool:
    """Whether the model would nearly as soon give no answer, or the passage is about something else."""
    return span.no_answer > NO_ANSWER_ODDS * span.probability or is_off_subject(question, passage)
