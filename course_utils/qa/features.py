"""Labelled windows for training."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

import numpy as np

from course_utils.data import Example
from course_utils.errors import CourseError
from course_utils.qa.tokens import Tokenizer
from course_utils.qa.windows import NO_ANSWER, Reading, Window, make_windows, pad_windows


@dataclass(frozen=True)
class Feature:
    """A window with the first and last token of its answer; both are 0 for "no answer"."""

    window: Window
    start: int
    end: int


@contextmanager
def naming(example: Example) -> Iterator[None]:
    """Add the question's id to an error, so that it can be found in a file of thousands."""
    try:
        yield
    except CourseError as error:
        raise CourseError("Question {id}: {error}", id=example.id, error=error) from None


def make_features(
    examples: Sequence[Example], tokenizer: Tokenizer, reading: Reading, unanswerable: float = 0.0, seed: int = 0
) -> list[Feature]:
    """Training windows. An unanswerable question teaches "no answer"; others without a span are left out.

    A packed window is made to hold its answer. So that the model also learns to say "no answer", a share
    `unanswerable` of the questions come a second time: on another passage, or on their own without the answer.
    """
    tokenize = cache(tokenizer)  # several questions share each passage
    rng = random.Random(seed)
    features = []
    for example in examples:
        if example.start < 0 and not example.unanswerable:
            continue
        question, passage, span = tokenizer(example.question), tokenize(example.context), (example.start, example.end)
        with naming(example):
            windows = make_windows(tokenizer, question, passage, reading, keep=None if example.unanswerable else span)
            if example.unanswerable:
                features += [Feature(window, *NO_ANSWER) for window in windows]
                continue
            features += [Feature(window, *window.label(*span)) for window in windows]
            if reading.packed and rng.random() < unanswerable:
                other = tokenize(rng.choice(examples).context) if rng.random() < 0.5 else passage
                (window,) = make_windows(tokenizer, question, other, reading, drop=span if other is passage else None)
                shown = "".join(other.text[start:end] for start, end in other.offsets[window.positions])
                if shown and "".join(example.answers[0].split()) not in shown:
                    features.append(Feature(window, *NO_ANSWER))
    return features


def collate(features: Sequence[Feature], pad_id: int = 0, width: int | None = None) -> tuple[np.ndarray, ...]:
    """`input_ids` and `token_type_ids` of shape (batch, width), then `start` and `end` of shape (batch,); all int64."""
    labels = np.array([(feature.start, feature.end) for feature in features], dtype=np.int64)
    return (*pad_windows([feature.window for feature in features], pad_id, width), *labels.T.copy())
