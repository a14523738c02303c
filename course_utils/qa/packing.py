"""Choosing the sentences of a passage that are most likely to hold the answer."""

from __future__ import annotations

import re
from array import array
from functools import lru_cache

import numpy as np

from course_utils.data.sentences import SENTENCE_END
from course_utils.qa.tokens import Tokens

CLAUSE_END = re.compile(r"[，；;,]")
LONGEST_SENTENCE = 96  # tokens
BLOCK = 4096  # sentences scored at once
# An answer often follows the sentence that names its subject, and sometimes precedes it.
FROM_PREVIOUS, FROM_NEXT = 0.35, 0.2


def _cuts(passage: Tokens, pattern: re.Pattern[str]) -> np.ndarray:
    ends = np.fromiter((match.end() for match in pattern.finditer(passage.text)), np.int64)
    return np.searchsorted(passage.offsets[:, 0], ends)


@lru_cache(maxsize=1)  # questions on one passage come together, and a long passage is too large to hoard
def sentence_bounds(passage: Tokens, longest: int = LONGEST_SENTENCE) -> np.ndarray:
    """(sentences + 1,) token positions, from 0 to the end. A long sentence is cut, at a comma if it has one."""
    commas = _cuts(passage, CLAUSE_END)
    bounds = array("q", [0])  # a list of millions would take five times the memory
    for end in map(int, np.append(_cuts(passage, SENTENCE_END), len(passage))):
        while end - bounds[-1] > longest:
            limit = bounds[-1] + longest
            last = np.searchsorted(commas, limit, side="right") - 1
            bounds.append(int(commas[last]) if last >= 0 and commas[last] > bounds[-1] else limit)
        if end > bounds[-1]:
            bounds.append(end)
    return np.array(bounds)


def lookup(items: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """For each item, a number below `len(wanted)` that equal items share, or -1 if it is not wanted."""
    if not len(wanted):
        return np.full(len(items), -1)
    ordered = np.sort(wanted)
    place = np.minimum(ordered.searchsorted(items), len(ordered) - 1)
    return np.where(ordered[place] == items, place, -1)


def _holds(items: np.ndarray, wanted: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """(sentences, wanted) whether each of the sentences within `bounds` holds each wanted item."""
    count = len(bounds) - 1
    sentence = np.repeat(np.arange(count), np.diff(bounds))
    term = lookup(items[bounds[0] : bounds[-1]], wanted)
    at = np.flatnonzero(term >= 0)
    holds = np.zeros((count, len(wanted)), dtype=bool)
    holds[sentence[at], term[at]] = True
    return holds


def sentence_scores(question: Tokens, passage: Tokens, bounds: np.ndarray) -> np.ndarray:
    """(sentences,) how much each shares with the question. A token or pair counts for more the rarer it is."""
    count = len(bounds) - 1
    own = np.zeros(count)
    for items, wanted in ((passage.keys, question.keys), (passage.pairs, question.pairs)):
        blocks = range(0, count, BLOCK)
        holders = sum(_holds(items, wanted, bounds[at : at + BLOCK + 1]).sum(axis=0) for at in blocks)
        weights = np.log1p(count / np.maximum(holders, 1)) ** 2
        for at in blocks:
            own[at : at + BLOCK] += _holds(items, wanted, bounds[at : at + BLOCK + 1]) @ weights
    scores = own.copy()
    scores[1:] += FROM_PREVIOUS * own[:-1]
    scores[:-1] += FROM_NEXT * own[1:]
    return scores


def pack(scores: np.ndarray, bounds: np.ndarray, room: int) -> np.ndarray:
    """Token positions of the best sentences that fit in `room`, in their original order. Negative scores stay out."""
    keep = np.zeros(len(scores), dtype=bool)
    sizes = np.diff(bounds)
    order = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores >= 0)]
    for sentence, size in zip(order, sizes[order]):
        if size <= room:
            keep[sentence] = True
            room -= size
    return np.flatnonzero(np.repeat(keep, sizes))
