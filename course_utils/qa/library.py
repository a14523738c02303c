"""Documents, indexed once, so that the passages for a question are found without going through them again."""

from __future__ import annotations

import re
from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from pathlib import PurePath

import numpy as np

from course_utils.data.documents import Document, check_length
from course_utils.data.plain import NOTHING, usual_characters
from course_utils.errors import CourseError
from course_utils.qa.passages import Passage, find_passages

WORD = re.compile(r"[a-z]+|[0-9]+|[^\W_]")  # a Chinese character counts as a word
SATURATION, LENGTH_WEIGHT = 1.2, 0.75  # BM25's k1 and b, at their usual values
TEXT_BITS = 24  # an entry of the index is a term's hash, and in these lowest bits the number of a text that has it
COMMON_CHARACTERS = range(0x4E00, 0xA000)  # Unicode's main block of Chinese


@cache
def _simplified_forms() -> dict[int, str]:
    """学 for 學. Each character is converted alone, so that it has one form whatever stands beside it."""
    import opencc

    converted = opencc.OpenCC("t2s").convert("\n".join(map(chr, COMMON_CHARACTERS)))
    return dict(zip(COMMON_CHARACTERS, converted.split("\n")))


def words(text: str) -> list[str]:
    """In lower case, with their usual, simplified characters, and without punctuation."""
    return WORD.findall(usual_characters(text).translate(_simplified_forms()).replace(NOTHING, "").lower())


def terms(text: str) -> np.ndarray:
    """A hash of each word, and of each two neighbouring words, with the lowest bits clear."""
    hashes = np.fromiter(map(hash, words(text)), np.int64)
    return np.concatenate([hashes, hashes[:-1] * 1_000_003 + hashes[1:]]) >> TEXT_BITS << TEXT_BITS


class Index:
    """BM25 over passages. A passage also has the terms of its labels: its file's name, headings and table header."""

    def __init__(self, texts: Iterator[tuple[str, list[str]]], count: int) -> None:
        entries, self.lengths = array("q"), np.zeros(count)
        labels: dict[str, int] = {}  # they are numbered after the passages, and each is indexed once
        links = array("q")
        for number, (text, its_labels) in enumerate(texts):
            own = terms(text)
            self.lengths[number] = len(own)
            entries.frombytes((own | number).tobytes())
            for label in its_labels:
                if label not in labels:
                    labels[label] = count + len(labels)
                    entries.frombytes((terms(label) | labels[label]).tobytes())
                links.extend((number, labels[label]))
        self.entries = np.sort(np.array(entries))
        self.labelled, self.labels = np.array(links).reshape(-1, 2).T
        self.texts = count + len(labels)

    def _counts(self, term: int) -> tuple[np.ndarray, np.ndarray]:
        """(passages,) how often each has the term in its own text, and how often in its labels."""
        first, stop = self.entries.searchsorted([term, term | (2**TEXT_BITS - 1)])
        counts = np.bincount(self.entries[first:stop] - term, minlength=self.texts)
        passages = len(self.lengths)
        return counts[:passages], np.bincount(self.labelled, counts[self.labels], passages)

    def scores(self, question: str) -> np.ndarray:
        """(passages,) how well each fits. A rare term counts for more, and each repeat of it for less."""
        scores = np.zeros(len(self.lengths))
        lengths = 1 - LENGTH_WEIGHT + LENGTH_WEIGHT * self.lengths / max(self.lengths.mean(), 1)
        for term in dict.fromkeys(terms(question).tolist()):
            own, in_labels = self._counts(term)
            counts = own / lengths + in_labels  # as in BM25F: a title says no more of a short row than of a paragraph
            holders = np.count_nonzero(counts)
            rarity = np.log1p((len(scores) - holders + 0.5) / (holders + 0.5))
            scores += rarity * counts * (SATURATION + 1) / (counts + SATURATION)
        return scores


class Library:
    """Documents to ask questions of. Make it once, and pass it to `Reader.ask` in place of a text."""

    def __init__(self, documents: Sequence[Document]) -> None:
        if not isinstance(documents, Sequence) or not all(isinstance(each, Document) for each in documents):
            raise CourseError('Give a text, or documents as in qa.Library(data.read_documents("my_folder")).')
        check_length(sum(len(document.text) for document in documents))
        self.documents = [document for document in documents if document.text.strip()]
        if not self.documents:
            raise CourseError("The passage is empty.")
        self._passages = {document: find_passages(document.plain) for document in self.documents}
        self._ends = {document: [passage.end for passage in found] for document, found in self._passages.items()}
        self.passages = [(document, passage) for document, found in self._passages.items() for passage in found]

    @cached_property
    def _index(self) -> Index:
        def texts() -> Iterator[tuple[str, list[str]]]:
            for document, passages in self._passages.items():
                name = [PurePath(document.file).stem] if document.file else []
                for passage in passages:
                    labels = [document.plain[slice(*label)] for label in (*passage.headings, passage.header) if label]
                    yield document.plain[passage.start : passage.end], name + labels

        return Index(texts(), len(self.passages))

    def ranked(self, question: str, by_document: bool = False) -> Iterator[tuple[Document, Passage, float]]:
        """Every passage, the likeliest first, with its score as a share of that one's.

        With `by_document`, the best score in a passage's document counts as much for the order as its own.
        """
        scores = self._index.scores(question) if len(self.passages) > 1 else np.ones(1)
        shares = scores / scores.max() if scores.any() else np.ones(len(scores))
        likelihood = shares
        if by_document:
            counts = np.array([len(found) for found in self._passages.values()])
            likelihood = shares + np.repeat(np.maximum.reduceat(shares, counts.cumsum() - counts), counts)
        for number in np.argsort(-likelihood, kind="stable"):
            document, passage = self.passages[number]
            yield document, passage, float(shares[number])

    def heading_at(self, document: Document, offset: int) -> str | None:
        """The nearest heading above a place in one of the documents."""
        passages = self._passages[document]
        passage = passages[min(bisect_right(self._ends[document], offset), len(passages) - 1)]
        above = [heading for heading in passage.headings if heading[0] <= offset]
        return document.shown(*above[-1]) if above else None
