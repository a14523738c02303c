"""More questions to train on, made from labelled ones: what a reader meets in real documents, and prose lacks.

A passage with lines is read as `course ask` would read it, so that training sees the same text.
"""

from __future__ import annotations

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from course_utils.data import Document, Example
from course_utils.data.sentences import sentence_spans
from course_utils.qa import Library
from course_utils.qa.excerpts import make_excerpt

# How many of each kind are tried for each labelled question.
SHARES = {"no-answer": 0.18, "look-alike": 0.06, "heading": 0.05, "list": 0.02, "neighbour": 0.4}
LOOK_ALIKES = 5  # how far down the ranking to look for a passage without the answer
SHORTEST_SUBJECT = 3  # characters


def _on_passage(example: Example, text: str, start: int) -> Example | None:
    """The example on the passage of `text` whose answer begins at `start`. None if layout has broken the answer."""
    for document, passage in Library([Document(text)]).passages:
        if passage.start <= start < passage.end:
            excerpt = make_excerpt(document, passage)
            at = int((excerpt.offsets == start).argmax())
            if excerpt.text.startswith(example.answers[0], at):
                return replace(example, context=excerpt.text, start=at)
    return None


def _likeliest(question: str, library: Library) -> Iterator[str]:
    """The first few passages that retrieval gives, as the model reads them."""
    for document, passage, _fit in islice(library.ranked(question), LOOK_ALIKES):
        yield make_excerpt(document, passage).text


def _unanswerable(example: Example, context: str) -> Example | None:
    if not context.strip() or any(answer in context for answer in example.answers):
        return None
    return replace(example, context=context, answers=(), start=-1, unanswerable=True)


def without_answer(example: Example) -> Example | None:
    """The right subject, but without the answer's sentences, nor any other that holds an answer."""
    text = example.context
    others = [text[start:end] for start, end in sentence_spans(text) if end <= example.start or start >= example.end]
    kept = [sentence for sentence in others if not any(answer in sentence for answer in example.answers)]
    return _unanswerable(example, "".join(kept))


def on_look_alike(example: Example, library: Library) -> Example | None:
    """The question on the passage that retrieval would take for its own, if that lacks the answer."""
    return next(filter(None, (_unanswerable(example, text) for text in _likeliest(example.question, library))), None)


def under_heading(example: Example) -> Example | None:
    """With the question's subject only in a heading, and "it" in the passage."""
    text = example.context
    openings = (text[:length] for length in range(len(example.question), SHORTEST_SUBJECT - 1, -1))
    subject = next((opening for opening in openings if opening in example.question), None)  # a passage begins with it
    if subject is None or subject in example.answers[0] or example.start < len(subject):
        return None
    before, after = (part.replace(subject, "它") for part in (text[: example.start], text[example.end :]))
    before = f"# {subject}\n{before}"
    return _on_passage(example, before + example.answers[0] + after, len(before))


def as_list(example: Example) -> Example | None:
    """With each sentence as an item, and no full stops."""
    before, after = (
        re.sub("[。；]", "\n- ", part) for part in (example.context[: example.start], example.context[example.end :])
    )
    before = f"- {before}"
    return _on_passage(example, before + example.answers[0] + after.removesuffix("\n- "), len(before))


def as_read(example: Example) -> Example | None:
    """On the paragraph, list or row that holds its answer; or, if it has none, on the one that would be read first."""
    if "\n" not in example.context:
        return example
    if example.unanswerable:
        return replace(example, context=next(_likeliest(example.question, Library([Document(example.context)]))))
    return _on_passage(example, example.context, example.start)


def on_neighbour(example: Example) -> Example | None:
    """The question on another paragraph or row of its own text."""
    return on_look_alike(example, Library([Document(example.context)])) if "\n" in example.context else None


def mix(examples: Sequence[Example], seed: int = 0) -> list[Example]:
    """The examples as they are read, and then those that are made from them. A new one's id ends with its kind."""
    rng = random.Random(seed)
    labelled = [example for example in examples if example.start >= 0]
    if not labelled:
        return list(examples)
    prose = [example for example in labelled if "\n" not in example.context]
    library = Library([Document(text) for text in dict.fromkeys(example.context for example in labelled)])
    makers = {
        "no-answer": (prose, without_answer),
        "look-alike": (labelled, lambda example: on_look_alike(example, library)),
        "heading": (prose, under_heading),
        "list": (prose, as_list),
        "neighbour": (labelled, on_neighbour),
    }
    mixed = [as_read(example) or example for example in examples]
    for kind, (sources, make) in makers.items():
        for source in rng.sample(sources, round(SHARES[kind] * len(sources))):
            if made := make(source):
                mixed.append(replace(made, id=f"{source.id}/{kind}"))
    return mixed
