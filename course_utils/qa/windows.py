"""What the model reads: `[CLS] question [SEP] part of the passage [SEP]`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from course_utils.batching import pad
from course_utils.errors import CourseError
from course_utils.qa.packing import LONGEST_SENTENCE, lookup, pack, sentence_bounds, sentence_scores
from course_utils.qa.tokens import Tokenizer, Tokens

QUESTION, PASSAGE, SHARED_TOKEN, SHARED_PAIR = range(4)  # the token types
NO_ANSWER = (0, 0)  # both ends on [CLS]
LEAST_ROOM = 8


@dataclass(frozen=True)
class Reading:
    """How a passage is put before the model."""

    length: int = 320  # tokens in a window, with the question
    packed: bool = True  # one window of the best sentences; otherwise windows slide over everything
    stride: int = 128  # the step between sliding windows
    match_types: bool = True  # mark the passage tokens that occur in the question
    max_answer: int = 64  # tokens
    brevity: float = 0.0  # favour short answers: divide a span's probability by its tokens to this power
    # Tokens in a shorter window that is tried first; 0 for none. Not in the repr, which names a training run.
    glance: int = field(default=0, repr=False)

    def __post_init__(self) -> None:
        if min(self.length, self.stride, self.max_answer) < 1:
            raise CourseError("The window length, the stride and the longest answer must be at least 1.")
        if not np.isfinite(self.brevity):
            raise CourseError("Brevity must be a number, such as 0 or 1.")
        if self.glance < 0:
            raise CourseError("A glance is a number of tokens, or 0 for none.")


@dataclass(frozen=True, eq=False)
class Window:
    """One model input. From `first` on it holds the passage tokens numbered in `positions`."""

    input_ids: np.ndarray  # (length,)
    token_type_ids: np.ndarray  # (length,)
    first: int
    positions: np.ndarray  # (passage tokens held,) rising, with gaps where sentences were left out
    passage: Tokens

    def __len__(self) -> int:
        return len(self.input_ids)

    def characters(self, start: int, end: int) -> tuple[int, int]:
        """The slice of the passage that window tokens `start` to `end`, inclusive, cover."""
        offsets = self.passage.offsets
        return int(offsets[self.positions[start - self.first], 0]), int(offsets[self.positions[end - self.first], 1])

    def label(self, start: int, end: int) -> tuple[int, int]:
        """The first and last window token of `passage.text[start:end]`, or NO_ANSWER unless all of it is here."""
        first, stop = token_span(self.passage, start, end)
        low, high = self.positions.searchsorted((first, stop))
        if start < 0 or stop <= first or high - low != stop - first:
            return NO_ANSWER
        return self.first + int(low), self.first + int(high) - 1


def token_span(passage: Tokens, start: int, end: int) -> tuple[int, int]:
    """The tokens that overlap characters `start:end`, as a half-open range."""
    return int(passage.offsets[:, 1].searchsorted(start, side="right")), int(passage.offsets[:, 0].searchsorted(end))


def _among(items: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Whether each item is wanted. It goes part by part, as `lookup` makes several arrays as long as its input."""
    parts = np.array_split(items, len(items) // 2**16 + 1)
    return np.concatenate([lookup(part, wanted) >= 0 for part in parts])


def match_types(question: Tokens, passage: Tokens) -> np.ndarray:
    """(passage tokens,) SHARED_PAIR, SHARED_TOKEN or plain PASSAGE."""
    types = np.where(_among(passage.keys, question.keys), SHARED_TOKEN, PASSAGE)
    pairs = _among(passage.pairs, question.pairs)
    types[:-1][pairs] = types[1:][pairs] = SHARED_PAIR
    return types


def _room(question: Tokens, passage: Tokens, length: int) -> int:
    if not len(passage):
        raise CourseError("The passage is empty.")
    if not len(question):
        raise CourseError("The question is empty.")
    room = length - len(question) - 3
    if room < min(LEAST_ROOM, len(passage)):
        raise CourseError(
            "The question ({count} tokens) fills the window of {length} and leaves no room for the "
            "passage. Shorten the question or lengthen the window.",
            count=len(question),
            length=length,
        )
    return room


def make_windows(
    tokenizer: Tokenizer,
    question: Tokens,
    passage: Tokens,
    reading: Reading,
    *,
    keep: tuple[int, int] | None = None,
    drop: tuple[int, int] | None = None,
) -> list[Window]:
    """The windows for one question. For training, packing can `keep` or `drop` the sentences at a character range."""
    return list(each_window(tokenizer, question, passage, reading, keep, drop))


def each_window(
    tokenizer: Tokenizer,
    question: Tokens,
    passage: Tokens,
    reading: Reading,
    keep: tuple[int, int] | None = None,
    drop: tuple[int, int] | None = None,
) -> Iterator[Window]:
    """Those windows one at a time, since all of a long document's would fill the memory."""
    room = _room(question, passage, reading.length)
    parts: Iterable[np.ndarray]
    if reading.packed:
        bounds = sentence_bounds(passage, min(LONGEST_SENTENCE, room))
        scores = sentence_scores(question, passage, bounds)
        for span, score in ((keep, np.inf), (drop, -1)):
            if span:
                first, stop = token_span(passage, *span)
                scores[(bounds[1:] > first) & (bounds[:-1] < stop)] = score
        parts = [pack(scores, bounds, room)]
    else:
        step = min(reading.stride, max(room // 2, 1))  # windows always overlap, or an answer on an edge would be lost
        starts = range(0, max(len(passage) - room, 0) + step, step)
        parts = (np.arange(start, min(start + room, len(passage))) for start in starts)
    types = match_types(question, passage) if reading.match_types else np.full(len(passage), PASSAGE)
    head = np.concatenate([[tokenizer.cls_id], question.ids, [tokenizer.sep_id]])
    for part in parts:
        yield Window(
            input_ids=np.concatenate([head, passage.ids[part], [tokenizer.sep_id]]),
            token_type_ids=np.concatenate([np.full(len(head), QUESTION), types[part], [PASSAGE]]),
            first=len(head),
            positions=part,
            passage=passage,
        )


def pad_windows(windows: Sequence[Window], pad_id: int = 0, width: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """`input_ids` and `token_type_ids`, int64 of shape (windows, width); by default as wide as the longest."""
    ids = pad([window.input_ids for window in windows], pad_id, width=width)
    types = pad([window.token_type_ids for window in windows], 0, width=width)
    return ids, types
