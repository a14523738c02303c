"""The slides of a lesson's exercises and questions. The words are the notebook's, and the answers the sheet's."""

from __future__ import annotations

from bs4 import Tag

from course_utils.cli.slides.exhibits import Part
from course_utils.cli.slides.markup import blocks, inline
from course_utils.exercises.definitions import Question
from course_utils.messages import translate


def _words(element: Tag) -> str:
    return "".join(element.get_text().split())


def _written(markdown: str, lang: str) -> str:
    return "".join(map(_words, blocks(translate(markdown, lang))))


def options(listed: Tag, prompt: list[Tag], question: Question, lang: str) -> Part | None:
    """A question's options, each with its verdict and reason to reveal.

    There are none if the teacher has reworded the question or its right option, since the key may then be wrong.
    """
    known = {_written(option.text, lang): option for option in question.options}
    items = listed.find_all("li")
    chosen = [known.get(_words(item).partition(".")[2]) for item in items]  # after its letter
    is_same = "".join(map(_words, prompt)) == _written(question.prompt, lang)
    if not is_same or not any(option and option.is_right for option in chosen):
        return None
    rows = []
    for item, option in zip(items, chosen):
        verdict = "right" if option and option.is_right else "wrong"
        why = inline(translate(option.why, lang)) if option else ""
        rows.append(f'<li class="{verdict}">{item.decode_contents()}<div class="answer">{why}</div></li>')
    return Part("options", f"<ul>{''.join(rows)}</ul>")
