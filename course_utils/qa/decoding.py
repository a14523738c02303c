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


def best_spans(
    window: Window,
    start_logits: np.ndarray,
    end_logits: np.ndarray,
    count: int = 1,
    max_answer: int = 64,
    brevity: float = 0.0,
) -> list[Span]:
    """The best `count` spans that lie in the passage, run forwards and cross no gap. Logits: (window or wider,)."""
    size = len(window.positions)
    allowed = np.r_[0, window.first : window.first + size]  # [CLS], then the passage
    starts, ends = (np.asarray(logits, dtype=np.float64)[allowed] for logits in (start_logits, end_logits))
    total = np.logaddexp.reduce(starts) + np.logaddexp.reduce(ends)

    first = np.arange(size)[:, None]
    extra = np.arange(min(max_answer, size))[None, :]
    last = np.minimum(first + extra, size - 1)
    unbroken = (first + extra < size) & (window.positions[last] - window.positions[first] == extra)
    rows, columns = np.nonzero(unbroken)
    plain = starts[1 + rows] + ends[1 + rows + columns]
    logits = plain - brevity * np.log1p(columns)
    # Brevity moves probability between spans. It gives none to "no answer".
    total += np.logaddexp.reduce(logits) - np.logaddexp.reduce(plain)
    return [
        Span(
            *window.characters(window.first + rows[i], window.first + rows[i] + columns[i]),
            logit=float(logits[i]),
            probability=float(np.exp(logits[i] - total)),
        )
        for i in np.argsort(-logits, kind="stable")[:count]
    ]
