"""Question answering around any function that gives logits, whichever library computes them."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import numpy as np

from course_utils.data import Document, Example
from course_utils.data.documents import MAX_CHARACTERS
from course_utils.data.plain import usual_characters
from course_utils.errors import CourseError
from course_utils.messages import _
from course_utils.qa.answers import Answer, sentence_around
from course_utils.qa.decoding import Span, best_spans
from course_utils.qa.doubt import is_unsupported
from course_utils.qa.excerpts import Excerpt, make_excerpt
from course_utils.qa.features import naming
from course_utils.qa.library import Library
from course_utils.qa.metrics import Scores, evaluate
from course_utils.qa.tokens import Tokenizer
from course_utils.qa.windows import Reading, Window, each_window, pad_windows

# input_ids and token_type_ids (batch, width) -> start and end logits (batch, width)
LogitsFunction = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
# The model card, data/reader/README.md, says how these were chosen.
DOUBT_BELOW = 0.02
WINDOWS = 2  # the passages that are read for one answer hold at most as many tokens as so many full windows
LEAST_FIT = 0.5  # a passage is read only if its BM25 score is at least this share of the best passage's
FIT_WEIGHT = 10.0  # what that share is worth, in logits, when the answers of two passages are compared


@dataclass(frozen=True)
class Look:
    """One window on a passage. `fit` is the passage's BM25 score, as a share of the best one's."""

    excerpt: Excerpt
    window: Window
    fit: float


@dataclass(frozen=True)
class Candidate:
    """A span of an excerpt, and how it ranks among those of all windows."""

    excerpt: Excerpt
    span: Span
    rank: float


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


@dataclass(frozen=True)
class Reader:
    """Answers questions with slices of the given text."""

    logits: LogitsFunction
    tokenizer: Tokenizer
    reading: Reading = Reading()
    doubt_below: float = DOUBT_BELOW  # with 0, no answer is doubtful
    batch_size: int = 8

    def ask(self, document: str | Library, question: str) -> Answer:
        """The best answer to one question, from a text or a library of documents."""
        return self.top_answers(document, question, 1)[0]

    def top_answers(self, document: str | Library, question: str, count: int = 3) -> list[Answer]:
        """Up to `count` answers, the best first. No two overlap, or say the same in one document."""
        if count < 1:
            raise CourseError("Ask for at least one answer.")
        check_question(question)
        library = document if isinstance(document, Library) else _library_of(document)
        found = self._read(self._looks(library, question, count), count)
        return self._answers(library, question, [candidate for some in found for candidate in some], count)

    def answer_all(self, examples: Sequence[Example], progress: bool = False) -> list[Answer]:
        """An answer for each example, in order."""
        library_of = lru_cache(maxsize=None)(_library_of.__wrapped__)
        queue = []
        for number, example in enumerate(examples):
            with naming(example):
                queue += [(number, look) for look in self._looks(library_of(example.context), example.question, 1)]
        queue.sort(key=lambda item: -len(item[1].window))  # longest first, so that a batch needs almost no padding

        found = self._read((look for _number, look in queue), 1)
        if progress:
            from tqdm import tqdm

            found = tqdm(found, _("Reading"), len(queue), unit=_("window"), file=sys.stderr)
        candidates: list[list[Candidate]] = [[] for _example in examples]
        for some, (number, _look) in zip(found, queue):
            candidates[number] += some
        return [self._answers(library_of(e.context), e.question, some, 1)[0] for e, some in zip(examples, candidates)]

    def predict(self, examples: Sequence[Example], progress: bool = False) -> dict[str, str]:
        """`{id: answer}`, the form that scorers take. If any question is unanswerable, doubtful answers are empty."""
        may_decline = any(example.unanswerable for example in examples)
        answers = zip(examples, self.answer_all(examples, progress))
        return {example.id: "" if may_decline and answer.doubtful else answer.text for example, answer in answers}

    def evaluate(self, examples: Sequence[Example], progress: bool = False) -> Scores:
        """EM and F1 on labelled examples."""
        return evaluate(examples, self.predict(examples, progress))

    def _looks(self, library: Library, question: str, count: int) -> Iterator[Look]:
        """A packed window on each of the likeliest passages; or else sliding windows over everything."""
        asked = self.tokenizer(usual_characters(question))
        if self.reading.packed:
            excerpts = ((make_excerpt(document, passage), fit) for document, passage, fit in library.ranked(question))
        else:
            excerpts = ((make_excerpt(document), 1.0) for document in library.documents)
        budget, spent = (WINDOWS + count - 1) * self.reading.length, 0
        for excerpt, fit in excerpts:
            if spent and fit < LEAST_FIT:
                break
            tokens = self.tokenizer(excerpt.text)
            if not (excerpt.groups[tokens.offsets[:, 0]] >= 0).any():  # only markup, or invisible characters
                continue
            for window in each_window(self.tokenizer, asked, tokens, self.reading):
                spent += len(window)
                if self.reading.packed and spent > budget:
                    return
                yield Look(excerpt, window, fit)
        if not spent:
            raise CourseError("The passage is empty.")

    def _read(self, looks: Iterator[Look], count: int) -> Iterable[list[Candidate]]:
        """The best spans of each window."""
        settings = count, self.reading.max_answer, self.reading.brevity
        while batch := list(islice(looks, self.batch_size)):
            logits = self.logits(*pad_windows([look.window for look in batch], self.tokenizer.pad_id))
            for look, starts, ends in zip(batch, *logits):
                spans = best_spans(look.window, starts, ends, *settings, groups=look.excerpt.groups, apart=True)
                yield [Candidate(look.excerpt, span, span.logit + FIT_WEIGHT * look.fit) for span in spans]

    def _answers(self, library: Library, question: str, candidates: list[Candidate], count: int) -> list[Answer]:
        """The best candidates, as slices of their documents."""
        answers: list[tuple[Document, Answer]] = []
        for candidate in sorted(candidates, key=lambda each: -each.rank):
            document, offsets, span = candidate.excerpt.document, candidate.excerpt.offsets, candidate.span
            start, end = int(offsets[span.start]), int(offsets[span.end - 1]) + 1
            text = document.text[start:end]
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
        return looks_further and is_unsupported(candidate.span, question, candidate.excerpt.text)
