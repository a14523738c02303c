"""Question answering around any function that gives logits, whichever library computes them."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Union

from course_utils.data import Document, Example
from course_utils.data.documents import MAX_CHARACTERS
from course_utils.errors import CourseError
from course_utils.messages import _
from course_utils.qa.answers import Answer, sentence_around, whole_address
from course_utils.qa.doubt import is_unsupported
from course_utils.qa.features import naming
from course_utils.qa.library import Library
from course_utils.qa.metrics import Scores, evaluate
from course_utils.qa.searching import Candidate, LogitsFunction, Look, Search, further_looks, looks_for
from course_utils.qa.tokens import Tokenizer
from course_utils.qa.windows import Reading

Source = Union[str, Document, Sequence[Document], Library]
DOUBT_BELOW = 0.02  # the model card, data/reader/README.md, says how it was chosen
BATCHES_AT_ONCE = 8  # questions go in groups of so many batches, so that their second windows fill batches too


def check_question(question: str) -> None:
    """Refuse what is empty or too long, before any work is spent on it."""
    if not question.strip():
        raise CourseError("The question is empty.")
    if (count := len(question)) > MAX_CHARACTERS:
        raise CourseError(
            "The question has {count:,} characters; the limit is {limit:,}.", count=count, limit=MAX_CHARACTERS
        )


@lru_cache(maxsize=1)  # questions on one text come together, and a long text is too large to hoard
def _library_of(text: str) -> Library:
    return Library([Document(text)])


def _as_library(source: Source) -> Library:
    if isinstance(source, str):
        return _library_of(source)
    return source if isinstance(source, Library) else Library([source] if isinstance(source, Document) else source)


@dataclass(frozen=True)
class Reader:
    """Answers questions with slices of the given text."""

    logits: LogitsFunction
    tokenizer: Tokenizer
    reading: Reading = Reading()
    doubt_below: float = DOUBT_BELOW  # with 0, no answer is doubtful
    batch_size: int = 8

    def ask(self, document: Source, question: str) -> Answer:
        """The best answer to one question, from a text or a library of documents."""
        return self.top_answers(document, question, 1)[0]

    def top_answers(self, document: Source, question: str, count: int = 3) -> list[Answer]:
        """Up to `count` answers, the best first. No two overlap, or say the same in one document."""
        if count < 1:
            raise CourseError("Ask for at least one answer.")
        check_question(question)
        library = _as_library(document)
        looks = looks_for(library, question, self.tokenizer, self.reading, count)
        return self._answer_each([(library, question, looks)], count)[0]

    def answer_all(self, examples: Sequence[Example], progress: bool = False) -> list[Answer]:
        """An answer for each example, in order."""
        from tqdm import tqdm

        library_of = lru_cache(maxsize=None)(_library_of.__wrapped__)
        asked = []
        for example in examples:
            with naming(example):
                library, question = library_of(example.context), example.question
                asked.append((library, question, list(looks_for(library, question, self.tokenizer, self.reading, 1))))
        # Longest first, so that a batch needs almost no padding.
        order = sorted(range(len(examples)), key=lambda number: -len(asked[number][2][0].window))
        at_once = BATCHES_AT_ONCE * self.batch_size

        answers: dict[int, list[Answer]] = {}
        with tqdm(
            desc=_("Reading"), total=len(examples), unit=_("question"), disable=not progress, file=sys.stderr
        ) as bar:
            for first in range(0, len(order), at_once):
                numbers = order[first : first + at_once]
                answers.update(zip(numbers, self._answer_each([asked[number] for number in numbers], 1)))
                bar.update(len(numbers))
        return [answers[number][0] for number in range(len(examples))]

    def predict(self, examples: Sequence[Example], progress: bool = False) -> dict[str, str]:
        """`{id: answer}`, the form that scorers take. If any question is unanswerable, doubtful answers are empty."""
        may_decline = any(example.unanswerable for example in examples)
        answers = zip(examples, self.answer_all(examples, progress))
        return {example.id: "" if may_decline and answer.doubtful else answer.text for example, answer in answers}

    def evaluate(self, examples: Sequence[Example], progress: bool = False) -> Scores:
        """EM and F1 on labelled examples."""
        return evaluate(examples, self.predict(examples, progress))

    def _answer_each(self, asked: Sequence[tuple[Library, str, Iterable[Look]]], count: int) -> list[list[Answer]]:
        """Read each question's looks, and then further passages if those leave only doubt."""
        search = Search(self.logits, self.reading, count, self.batch_size, self.tokenizer.pad_id)
        libraries, questions, looks = zip(*asked)
        found = search.candidates(looks)
        further: list[Iterable[Look]] = []
        for library, question, candidates in zip(libraries, questions, found):
            reads_on = self.reading.packed and all(self._doubts(candidate, question) for candidate in candidates)
            further.append(
                further_looks(library, question, self.tokenizer, self.reading, candidates) if reads_on else ()
            )
        found = [first + more for first, more in zip(found, search.candidates(further))]
        return [self._answers(*each, count) for each in zip(libraries, questions, found)]

    def _answers(self, library: Library, question: str, candidates: list[Candidate], count: int) -> list[Answer]:
        """The best candidates, as slices of their documents. Among passages, one without doubt comes first."""
        answers: list[tuple[Document, Answer]] = []
        for candidate in sorted(
            candidates, key=lambda each: (self.reading.packed and self._doubts(each, question), -each.rank)
        ):
            document, offsets, span = candidate.excerpt.document, candidate.excerpt.offsets, candidate.span
            start, end = whole_address(document.plain, int(offsets[span.start]), int(offsets[span.end - 1]) + 1)
            text = document.text[start:end]
            if answers and not any(map(str.isalnum, text)):  # a stray punctuation mark is no further answer
                continue
            earlier = (answer for source, answer in answers if source is document)
            if any(answer.text == text or (start < answer.end and answer.start < end) for answer in earlier):
                continue
            place = document.file, document.page_at(start), library.heading_at(document, start)
            doubtful = self._doubts(candidate, question)
            sentence, at = sentence_around(document, start, end)
            answers.append((document, Answer(text, start, end, span.probability, doubtful, sentence, at, *place)))
            if len(answers) == count:
                break
        return [answer for _document, answer in answers]

    def _doubts(self, candidate: Candidate, question: str) -> bool:
        """Sliding windows are for texts that share no words with the question, so there only the score counts."""
        if candidate.span.probability < self.doubt_below:
            return True
        looks_further = self.reading.packed and self.doubt_below > 0
        return looks_further and is_unsupported(candidate.span, question, candidate.excerpt)
