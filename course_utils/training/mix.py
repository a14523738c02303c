"""More questions to train on, made from labelled ones: what a reader meets in real documents, and prose lacks.

Each new passage is written as a document and then read as `course ask` would, so training sees the same text.
The tables are made up, from model-written words.
"""

from __future__ import annotations

import random
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from course_utils.data import Document, Example
from course_utils.data.sentences import sentence_spans
from course_utils.qa import Library
from course_utils.qa.excerpts import make_excerpt

# How many of each kind are tried for each labelled question.
SHARES = {"no-answer": 0.15, "look-alike": 0.1, "heading": 0.08, "list": 0.04, "table": 0.03}
LOOK_ALIKES = 5  # how far down the ranking to look for a passage without the answer
SHORTEST_SUBJECT = 3  # characters
NAMES = "青鸟 白鹭 远山 星河 松风 晨光 北辰 云帆 海棠 长亭"
COLUMNS = {
    "价格": "元",
    "重量": "克",
    "长度": "厘米",
    "容量": "升",
    "功率": "瓦",
    "库存": "件",
    "保修期": "个月",
    "销量": "台",
}


def _as_read(example: Example, text: str, start: int) -> Example | None:
    """The example on the passage of `text` whose answer begins at `start`. None if layout has broken the answer."""
    for document, passage in Library([Document(text)]).passages:
        if passage.start <= start < passage.end:
            excerpt = make_excerpt(document, passage)
            at = int((excerpt.offsets == start).argmax())
            if excerpt.text.startswith(example.answers[0], at):
                return replace(example, context=excerpt.text, start=at)
    return None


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
    ranked = (document.text for document, _passage, _fit in islice(library.ranked(example.question), LOOK_ALIKES))
    return next(filter(None, (_unanswerable(example, text) for text in ranked)), None)


def under_heading(example: Example) -> Example | None:
    """With the question's subject only in a heading, and "it" in the passage."""
    text = example.context
    openings = (text[:length] for length in range(len(example.question), SHORTEST_SUBJECT - 1, -1))
    subject = next((opening for opening in openings if opening in example.question), None)  # a passage begins with it
    if subject is None or subject in example.answers[0] or example.start < len(subject):
        return None
    before, after = (part.replace(subject, "它") for part in (text[: example.start], text[example.end :]))
    before = f"# {subject}\n{before}"
    return _as_read(example, before + example.answers[0] + after, len(before))


def as_list(example: Example) -> Example | None:
    """With each sentence as an item, and no full stops."""
    before, after = (
        re.sub("[。；]", "\n- ", part) for part in (example.context[: example.start], example.context[example.end :])
    )
    before = f"- {before}"
    return _as_read(example, before + example.answers[0] + after.removesuffix("\n- "), len(before))


def on_table(rng: random.Random) -> Example | None:
    """A question on one row of a table. One in three asks for another row, or for a column that is not there."""
    name, other_name = (
        f"{rng.choice(NAMES.split())}{letter}{rng.randrange(1, 20)}" for letter in rng.sample("ABCKMX", 2)
    )
    other_column, *columns = rng.sample(sorted(COLUMNS), rng.randrange(3, 7))
    values = [f"{number}{COLUMNS[column]}" for column, number in zip(columns, rng.sample(range(2, 3000), len(columns)))]
    text = f"| 型号 | {' | '.join(columns)} |\n| {name} | {' | '.join(values)} |"
    column, value = rng.choice(list(zip(columns, values)))
    asked = rng.choice([(name, column)] * 4 + [(other_name, column), (name, other_column)])
    question = rng.choice(["{}的{}是多少？", "{}{}多少？", "请问{}的{}？"]).format(*asked)
    example = _as_read(Example(name, text, question, (value,)), text, text.index(f" {value} ") + 1)
    if example is None or asked == (name, column):
        return example
    return replace(example, answers=(), start=-1, unanswerable=True)


def mix(examples: Sequence[Example], seed: int = 0) -> list[Example]:
    """The examples, and after them those that are made from them. A new one's id ends with its kind."""
    rng = random.Random(seed)
    labelled = [example for example in examples if example.start >= 0]
    if not labelled:
        return list(examples)
    library = Library([Document(text) for text in dict.fromkeys(example.context for example in labelled)])
    makers = {
        "no-answer": without_answer,
        "look-alike": lambda example: on_look_alike(example, library),
        "heading": under_heading,
        "list": as_list,
        "table": lambda example: on_table(rng),
    }
    mixed = list(examples)
    for kind, make in makers.items():
        for source in rng.sample(labelled, round(SHARES[kind] * len(labelled))):
            if made := make(source):
                mixed.append(replace(made, id=f"{source.id}/{kind}"))
    return mixed
