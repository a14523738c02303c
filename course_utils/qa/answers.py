"""An answer, with what a person needs to check it: its sentence, its place and its score."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from html import escape

from course_utils.data import Document
from course_utils.data.sentences import SENTENCE_END
from course_utils.display import marked
from course_utils.messages import _

AROUND = 150  # how far the sentence around an answer may reach on each side
# Of a site or a mailbox, by name or by number; also a file's name. A list's "1." is no part of it.
ADDRESS = re.compile(r"\b(?:\d{1,3}(?:\.\d{1,3}){3}|(?!\d\d?\.)[\w-]+(?:[.@][\w-]+)*\.[a-z]{2,})\b", re.ASCII)


@dataclass(frozen=True)
class Answer:
    """`text` is exactly `document[start:end]`. `score` is its probability, from 0 to 1."""

    text: str
    start: int
    end: int
    score: float
    doubtful: bool  # the document probably does not answer the question
    sentence: str
    sentence_start: int
    file: str | None = field(default=None, repr=False)
    page: int | None = field(default=None, repr=False)  # in a PDF, counted from 1
    heading: str | None = field(default=None, repr=False)  # the nearest one above

    @property
    def place(self) -> str:
        """The file, the page and the heading, as far as they are known."""
        page = _("page {page}", page=self.page) if self.page else None
        return " · ".join(part for part in (self.file, page, self.heading) if part)

    def __str__(self) -> str:
        return _("{answer} (doubtful)", answer=self.text) if self.doubtful else self.text

    def _repr_html_(self) -> str:
        shown = marked(self.sentence, self.start - self.sentence_start, self.end - self.sentence_start)
        facts = [escape(self.place), f"[{self.start}:{self.end}]", _("score {score:.2f}", score=self.score)]
        if self.doubtful:
            facts.append("<b>" + _("doubtful") + "</b>")
        return f'{shown}<small class="tex2jax_ignore mathjax_ignore">{" · ".join(filter(None, facts))}</small>'


def whole_address(text: str, start: int, end: int) -> tuple[int, int]:
    """A slice, widened where it cuts through an address. A part of one looks right, and leads elsewhere."""
    for match in ADDRESS.finditer(text, max(start - AROUND, 0), end + AROUND):
        if match.start() < end and start < match.end():
            start, end = min(start, match.start()), max(end, match.end())
    return start, end


def sentence_around(document: Document, start: int, end: int) -> tuple[str, int]:
    """The sentence that holds a slice, however its lines are wrapped, and where it starts."""
    earliest = max(start - AROUND, 0)
    first = max((match.end() for match in SENTENCE_END.finditer(document.plain, earliest, start)), default=earliest)
    closing = SENTENCE_END.search(document.plain, end - 1, end + AROUND)
    sentence = document.text[first : closing.end() if closing else end + AROUND]
    return sentence.strip(), first + len(sentence) - len(sentence.lstrip())
