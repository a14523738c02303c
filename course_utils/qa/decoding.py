"""From a window's logits to slices of the passage."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from course_utils.qa.windows import Window


@dataclass(frozen=True)
class Span:
    """A candidate answer, `passage[start:end]`."""

    start: int
    end: int
    logit: float  # start logit plus end logit, less the charge for length; comparable between windows
    probability: float  # within its window, where "no answer" takes a share too
    no_answer: float = 0.0  # that share


def best_spans(
    window: Window,
    start_logits: np.ndarray,
    end_logits: np.ndarray,
    count: int = 1,
    max_answer: int = 64,
    brevity: float = 0.0,
    *,
    groups: np.ndarray | None = None,
    apart: bool = False,
) -> list[Span]:
    """The best `count` spans that lie in the passage, run forwards and cross no gap. Logits: (window or wider,).

    With `groups`, a number for each character of the passage, a span begins and ends in one group, and not in -1.
    With `apart`, no span overlaps a better one.
    """
    size = len(window.positions)
    allowed = np.r_[0, window.first : window.first + size]  # [CLS], then the passage
    starts, ends = (np.asarray(logits, dtype=np.float64)[allowed] for logits in (start_logits, end_logits))
    total = np.logaddexp.reduce(starts) + np.logaddexp.reduce(ends)
    no_answer = float(np.exp(starts[0] + ends[0] - total))

    first = np.arange(size)[:, None]
    extra = np.arange(min(max_answer, size))[None, :]
    last = np.minimum(first + extra, size - 1)
    unbroken = (first + extra < size) & (window.positions[last] - window.positions[first] == extra)
    rows, columns = np.nonzero(unbroken)
    plain = starts[1 + rows] + ends[1 + rows + columns]
    logits = plain - brevity * np.log1p(columns)
    # Brevity moves probability between spans. It gives none to "no answer".
    total += np.logaddexp.reduce(logits) - np.logaddexp.reduce(plain)

    offsets = window.passage.offsets[window.positions]
    begins, stops = offsets[rows, 0], offsets[rows + columns, 1]  # in characters
    is_open = np.ones(len(rows), bool)
    if groups is not None:
        is_open = (groups[begins] == groups[stops - 1]) & (groups[begins] >= 0)
    spans: list[Span] = []
    while len(spans) < count and is_open.any():
        best = np.flatnonzero(is_open)[logits[is_open].argmax()]
        probability = float(np.exp(logits[best] - total))
        spans.append(Span(int(begins[best]), int(stops[best]), float(logits[best]), probability, no_answer))
        is_open[best] = False
        if apart:
            is_open &= (stops <= begins[best]) | (begins >= stops[best])
    return spans
