"""EM and F1 as CMRC 2018 defines them. They differ from SQuAD's, which splits on spaces."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from course_utils.data import Example
from course_utils.errors import CourseError
from course_utils.messages import _

# The official list. It leaves in the ASCII comma, full stop and brackets, the ellipsis and the opening single quote.
IGNORED = str.maketrans("", "", "-:_*^/\\~`+=，。：？！“”；’《》·、「」（）－～『』")


@dataclass(frozen=True)
class Scores:
    """Percentages over `count` questions."""

    em: float
    f1: float
    count: int

    def __str__(self) -> str:
        return _("EM {em:.1f}, F1 {f1:.1f} on {count:,} questions", em=self.em, f1=self.f1, count=self.count)


def normalise(text: object) -> str:
    """Lower-case, without the punctuation that the metric ignores."""
    return str(text).lower().strip().translate(IGNORED)


def units(text: object) -> list[str]:
    """What F1 counts: Chinese characters one by one, and NLTK's words in between."""
    from nltk.tokenize import NLTKWordTokenizer

    parts = re.split("([\u4e00-\u9fa5])", normalise(text))
    words = NLTKWordTokenizer().tokenize
    return [unit for i, part in enumerate(parts) if part for unit in ([part] if i % 2 else words(part))]


def exact_match(prediction: str, answers: Iterable[object]) -> int:
    """1 if the prediction equals any answer, otherwise 0."""
    return int(normalise(prediction) in map(normalise, answers))


def f1_score(prediction: str, answers: Iterable[object]) -> float:
    """The best F1 against any answer, where the overlap is the longest unbroken run in common."""
    predicted, best = units(prediction), 0.0
    for answer in map(units, answers):
        if run := SequenceMatcher(None, predicted, answer, autojunk=False).find_longest_match().size:
            best = max(best, 2 * run / (len(predicted) + len(answer)))
    return best


def evaluate(examples: Sequence[Example], predictions: Mapping[str, str]) -> Scores:
    """Score `{id: answer}` on the labelled questions. A missing prediction scores 0.

    As in SQuAD 2.0, the one right answer to an unanswerable question is the empty one.
    """
    labelled = [example for example in examples if example.answers or example.unanswerable]
    if not labelled:
        raise CourseError("None of the questions has an answer to compare with.")
    pairs = [(predictions[e.id], e.answers) for e in labelled if e.answers and e.id in predictions]
    declined = sum(example.unanswerable and predictions.get(example.id) == "" for example in labelled)
    em = declined + sum(exact_match(*pair) for pair in pairs)
    f1 = declined + sum(f1_score(*pair) for pair in pairs)
    return Scores(100 * em / len(labelled), 100 * f1 / len(labelled), len(labelled))
