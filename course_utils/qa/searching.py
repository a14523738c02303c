"""Which windows the model reads for a question, and how their spans rank. The model card has each constant's reason."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from course_utils.data.plain import usual_characters
from course_utils.errors import CourseError
from course_utils.qa.decoding import Span, best_spans
from course_utils.qa.excerpts import Excerpt, make_excerpt
from course_utils.qa.library import Library
from course_utils.qa.tokens import Tokenizer
from course_utils.qa.windows import Reading, Window, each_window, pad_windows

# input_ids and token_type_ids (batch, width) -> start and end logits (batch, width)
LogitsFunction = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
WINDOWS = 2  # the passages that are read for one answer hold at most as many tokens as so many full windows
LEAST_FIT = 0.5  # a passage is read only if its BM25 score is at least this share of the best passage's
FIT_WEIGHT = 6.0  # what that share is worth, in log probability, when the answers of two passages are compared
FURTHER = 3  # passages that are read as well if every answer so far is doubtful
WORTH_A_GLANCE = 1.5  # a window gets a glance only if it is so many times as long
SURE = 0.01  # a glance settles a question if it gives "no answer" less probability than this


@dataclass(frozen=True)
class Look:
    """One window on a passage. If it is only a glance, `whole` is the window to read should that not do."""

    excerpt: Excerpt
    fit: float  # the passage's BM25 score, as a share of the best one's
    window: Window
    whole: Window | None = None


@dataclass(frozen=True)
class Candidate:
    """A span of an excerpt, and how it ranks among those of all windows."""

    excerpt: Excerpt
    span: Span
    rank: float
    glanced: bool


def _looks_at(excerpt: Excerpt, fit: float, question: str, tokenizer: Tokenizer, reading: Reading) -> Iterator[Look]:
    """One packed window, or all the sliding ones. None if the excerpt has only markup or invisible characters."""
    asked, tokens = tokenizer(usual_characters(question)), tokenizer(excerpt.text)
    if not (excerpt.groups[tokens.offsets[:, 0]] >= 0).any():
        return
    may_glance = reading.packed and reading.glance > 2 * len(asked) + 16  # the question leaves room for a sentence
    for window in each_window(tokenizer, asked, tokens, reading):
        if may_glance and len(window) > WORTH_A_GLANCE * reading.glance:
            (glance,) = each_window(tokenizer, asked, tokens, replace(reading, length=reading.glance))
            yield Look(excerpt, fit, glance, window)
        else:
            yield Look(excerpt, fit, window)


def looks_for(library: Library, question: str, tokenizer: Tokenizer, reading: Reading, count: int) -> Iterator[Look]:
    """A packed window on each of the likeliest passages; or else sliding windows over everything."""
    if reading.packed:
        excerpts = ((make_excerpt(document, passage), fit) for document, passage, fit in library.ranked(question))
    else:
        excerpts = ((make_excerpt(document), 1.0) for document in library.documents)
    budget, spent = (WINDOWS + count - 1) * reading.length, 0
    for excerpt, fit in excerpts:
        if spent and fit < LEAST_FIT:
            break
        for look in _looks_at(excerpt, fit, question, tokenizer, reading):
            spent += len(look.whole or look.window)
            if reading.packed and spent > budget:
                return
            yield look
    if not spent:
        raise CourseError("The passage is empty.")


def further_looks(
    library: Library, question: str, tokenizer: Tokenizer, reading: Reading, found: Sequence[Candidate]
) -> Iterator[Look]:
    """A few more passages than those already read. One that words things otherwise may be near the best ones."""
    read = {(candidate.excerpt.document, candidate.excerpt.passage) for candidate in found}
    unread = (ranked for ranked in library.ranked(question, by_document=True) if ranked[:2] not in read)
    for document, passage, fit in islice(unread, FURTHER):
        yield from _looks_at(make_excerpt(document, passage), fit, question, tokenizer, reading)


@dataclass(frozen=True)
class Search:
    """A model that looks for the best `count` spans of each window."""

    logits: LogitsFunction
    reading: Reading
    count: int
    batch_size: int
    pad_id: int

    def candidates(self, questions: Sequence[Iterable[Look]]) -> list[list[Candidate]]:
        """For each question, the candidates of its looks. Whole windows are read only where a glance left doubt."""
        found: list[list[Candidate]] = [[] for _question in questions]
        glances = self._read(((number, look) for number, looks in enumerate(questions) for look in looks), found)
        settled = set()
        for number, candidates in enumerate(found):
            best = max(candidates, key=lambda candidate: candidate.rank, default=None)
            found[number] = [candidate for candidate in candidates if not candidate.glanced]
            if best and best.span.no_answer < SURE:
                found[number].append(replace(best, rank=math.inf))  # so the first of several answers is this one too
                settled.add(number)
        again = [(number, look) for number, look in glances if number not in settled or self.count > 1]
        self._read(iter(sorted(again, key=lambda pair: -len(pair[1].window))), found)
        return found

    def _rank(self, span: Span, look: Look) -> float:
        """Sliding windows are of one text, and are compared by their logits, as is usual."""
        if not self.reading.packed:
            return span.logit
        return math.log(max(span.probability, sys.float_info.min)) + FIT_WEIGHT * look.fit

    def _read(self, looks: Iterator[tuple[int, Look]], found: list[list[Candidate]]) -> list[tuple[int, Look]]:
        """Add each look's spans to those of the question with its number. Return the whole look for each glance."""
        settings = self.count, self.reading.max_answer, self.reading.brevity
        wholes = []
        while batch := list(islice(looks, self.batch_size)):
            logits = self.logits(*pad_windows([look.window for _number, look in batch], self.pad_id))
            for (number, look), starts, ends in zip(batch, *logits):
                for span in best_spans(look.window, starts, ends, *settings, groups=look.excerpt.groups, apart=True):
                    rank = self._rank(span, look)
                    found[number].append(Candidate(look.excerpt, span, rank, look.whole is not None))
                if look.whole is not None:
                    wholes.append((number, Look(look.excerpt, look.fit, look.whole)))
        return wholes
