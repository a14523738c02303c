"""Question answering around any function that gives logits, whichever framework computes them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import numpy as np
from tqdm import tqdm

from course_utils.data import Example
from course_utils.data.sentences import SENTENCE_END
from course_utils.display import marked
from course_utils.errors import CourseError
from course_utils.messages import _
from course_utils.qa.decoding import Span, best_spans
from course_utils.qa.features import naming
from course_utils.qa.metrics import Scores, evaluate
from course_utils.qa.tokens import Tokenizer
from course_utils.qa.windows import Reading, Window, each_window, make_windows, pad_windows

# input_ids and token_type_ids (batch, width) -> start and end logits (batch, width)
LogitsFunction = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
MAX_CHARACTERS = 5_000_000
DOUBT_BELOW = 0.02  # see "Doubtful answers" in data/reader/README.md
AROUND = 150  # how far the sentence around an answer may reach on each side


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

    def __str__(self) -> str:
        return _("{answer} (doubtful)", answer=self.text) if self.doubtful else self.text

    def _repr_html_(self) -> str:
        shown = marked(self.sentence, self.start - self.sentence_start, self.end - self.sentence_start)
        facts = [f"[{self.start}:{self.end}]", _("score {score:.2f}", score=self.score)]
        if self.doubtful:
            facts.append("<b>" + _("doubtful") + "</b>")
        return f"{shown}<small>{' · '.join(facts)}</small>"


def check_texts(document: str, question: str) -> None:
    """Refuse what is empty or too long, before any work is spent on it."""
    if not document.strip():
        raise CourseError("The passage is empty.")
    if not question.strip():
        raise CourseError("The question is empty.")
    limit = MAX_CHARACTERS
    if (count := len(document)) > limit:
        raise CourseError(
            "The passage has {count:,} characters; the limit is {limit:,}. Split it.", count=count, limit=limit
        )
    if (count := len(question)) > limit:
        raise CourseError("The question has {count:,} characters; the limit is {limit:,}.", count=count, limit=limit)


def _sentence(document: str, start: int, end: int) -> tuple[str, int]:
    earliest = max(start - AROUND, 0)
    first = max((match.end() for match in SENTENCE_END.finditer(document, earliest, start)), default=earliest)
    closing = SENTENCE_END.search(document, end - 1, end + AROUND)
    sentence = document[first : closing.end() if closing else end + AROUND]
    return sentence.strip(), first + len(sentence) - len(sentence.lstrip())


@dataclass(frozen=True)
class Reader:
    """Answers questions with slices of the given text."""

    logits: LogitsFunction
    tokenizer: Tokenizer
    reading: Reading = Reading()
    doubt_below: float = DOUBT_BELOW
    batch_size: int = 8

    def ask(self, document: str, question: str) -> Answer:
        """The best answer to one question."""
        check_texts(document, question)
        windows = each_window(self.tokenizer, self.tokenizer(question), self.tokenizer(document), self.reading)
        return self._answer(document, self._spans(windows))

    def answer_all(self, examples: Sequence[Example], progress: bool = False) -> list[Answer]:
        """An answer for each example, in order."""
        tokenize = lru_cache(maxsize=None)(self.tokenizer)
        groups = []
        for example in examples:
            with naming(example):
                question, passage = self.tokenizer(example.question), tokenize(example.context)
                groups.append(make_windows(self.tokenizer, question, passage, self.reading))

        # Longest first, so that a batch needs almost no padding.
        queue = sorted(((i, w) for i, group in enumerate(groups) for w in group), key=lambda item: -len(item[1]))
        found = self._spans(window for _owner, window in queue)
        spans: list[list[Span]] = [[] for _unused in groups]
        for at, span in enumerate(tqdm(found, _("Reading"), len(queue), unit=_("window"), disable=not progress)):
            owner = queue[at][0]
            spans[owner].append(span)
        return [self._answer(group[0].passage.text, candidates) for group, candidates in zip(groups, spans)]

    def predict(self, examples: Sequence[Example], progress: bool = False) -> dict[str, str]:
        """`{id: answer}`, the form that scorers take. If any question is unanswerable, doubtful answers are empty."""
        may_decline = any(example.unanswerable for example in examples)
        answers = zip(examples, self.answer_all(examples, progress))
        return {example.id: "" if may_decline and answer.doubtful else answer.text for example, answer in answers}

    def evaluate(self, examples: Sequence[Example], progress: bool = False) -> Scores:
        """EM and F1 on labelled examples."""
        return evaluate(examples, self.predict(examples, progress))

    def _spans(self, windows: Iterator[Window]) -> Iterator[Span]:
        """The best span of each window."""
        while batch := list(islice(windows, self.batch_size)):
            logits = self.logits(*pad_windows(batch, self.tokenizer.pad_id))
            for window, starts, ends in zip(batch, *logits):
                yield best_spans(window, starts, ends, 1, self.reading.max_answer, self.reading.brevity)[0]

    def _answer(self, document: str, candidates: Iterable[Span]) -> Answer:
        best = max(candidates, key=lambda span: span.logit)
        start, end, score = best.start, best.end, best.probability
        around = _sentence(document, start, end)
        return Answer(document[start:end], start, end, score, score < self.doubt_below, *around)
