"""Reading-comprehension data, from the registry, the bundled sample or the user's file."""

from __future__ import annotations

import random
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from course_utils.data.registry import CORE_DATASETS, resources
from course_utils.data.respelling import as_in_passage
from course_utils.data.scales import pick
from course_utils.data.tables import JSON_LINES, Record, cell_text, is_missing, json_items, named, read_table
from course_utils.data.transfer import split_file
from course_utils.errors import CourseError
from course_utils.files import PathLike, bundled
from course_utils.messages import _

COLUMNS = {
    "context": (
        "context",
        "文章",
        "passage",
        "paragraph",
        "document",
        "上下文",
        "段落",
        "篇章",
        "原文",
        "文本",
        "text",
    ),
    "question": ("question", "问题", "query", "提问", "题目", "問題"),
    "answer": ("answer", "答案", "answers", "answer_text", "回答"),
    "start": ("answer_start", "答案位置", "start", "offset", "起始位置", "答案起始位置", "开始位置"),
    "id": ("id", "编号", "qid", "question_id"),
}


@dataclass(frozen=True)
class Example:
    """A question on a passage. `start` is where `answers[0]` begins, or -1 if no answer is in the passage."""

    id: str
    context: str
    question: str
    answers: tuple[str, ...] = ()
    start: int = -1
    repaired: bool = False  # the file's offset was wrong or missing

    @property
    def end(self) -> int:
        """One past the answer's last character."""
        return self.start + len(self.answers[0]) if self.start >= 0 else -1


def nearest_match(context: str, answer: str, start: int) -> int:
    """Where `answer` occurs closest to `start`, or -1 if it never does."""
    start = max(start, 0)
    matches = (context.rfind(answer, 0, start + len(answer)), context.find(answer, start))
    return min((at for at in matches if at >= 0), key=lambda at: abs(at - start), default=-1)


def _offset(value: Any, where: str) -> int:
    try:
        return -1 if is_missing(value) else int(float(cell_text(value).replace(",", "")))
    except (ValueError, OverflowError):
        raise CourseError(
            _("{where}: the answer's start, {value!r}, is not a number. Fix it or empty it.", where=where, value=value)
        ) from None


def _answers(cells: dict[str, Any], where: str) -> list[tuple[str, int]]:
    """Text and claimed offset of each answer: from a plain cell, SQuAD's list, or Hugging Face's two lists."""
    given = cells.get("answer")
    if isinstance(given, dict) and isinstance(given.get("text"), list):
        starts = [*(given.get("answer_start") or []), *[-1] * len(given["text"])]
        given = [{"text": text, "answer_start": start} for text, start in zip(given["text"], starts)]
    found = []
    for item in given if isinstance(given, list) else [given]:
        answer = item if isinstance(item, dict) else {"text": item, "answer_start": cells.get("start")}
        if "text" not in answer:
            raise CourseError(_('{where}: an answer has no "text".', where=where))
        typed, start = cell_text(answer["text"]), _offset(answer.get("answer_start"), where)
        if text := typed.strip():
            found.append((text, start + typed.index(text) if start >= 0 else -1))
    return found


def _example(number: int, where: str, cells: dict[str, Any], from_table: bool) -> Example:
    context, question = cell_text(cells.get("context")), cell_text(cells.get("question")).strip()
    for name, value in (("context", context), ("question", question)):
        if not value.strip():
            advice = _(" Every row needs its own, in a cell that is not merged.") if from_table else ""
            raise CourseError(
                _("{where}: the {name} is empty or missing.{advice}", where=where, name=name, advice=advice)
            )
    answers = [(as_in_passage(text, context) if from_table else text, at) for text, at in _answers(cells, where)]
    answers.sort(key=lambda answer: answer[0] not in context)
    start = nearest_match(context, *answers[0]) if answers else -1
    repaired = start >= 0 and start != answers[0][1]
    name = cell_text(cells.get("id")).strip() or str(number)
    return Example(name, context, question, tuple(text for text, _unused in answers), start, repaired)


def _json_records(file: Path) -> Iterator[Record]:
    try:
        for number, item in enumerate(json_items(file), 1):
            for paragraph in item.get("paragraphs", [item]):
                for index, qa in enumerate(paragraph.get("qas", [{}]), 1):
                    where = f"{file}, question {qa['id']}" if "id" in qa else f"{file}, item {number}.{index}"
                    if qa.get("question") == "":  # published sets have a few, such as CMRC 2018's trial split
                        print(
                            _(
                                "Left out, since its text is empty: {name}, question {value}",
                                name=file.name,
                                value=qa.get("id"),
                            ),
                            file=sys.stderr,
                        )
                        continue
                    shared = {key: value for key, value in paragraph.items() if not (qa and key == "id")}
                    yield named({**shared, **qa}, COLUMNS, where)
    except (AttributeError, TypeError):
        raise CourseError(
            _("{file}: expected SQuAD's layout (data, paragraphs, qas) or a list of objects.", file=file)
        ) from None


def qa_file(source: PathLike) -> Path:
    """The file behind "cmrc2018:dev", "sample:train" or a path."""
    name, _sep, split = str(source).lower().partition(":")
    if Path(source).is_file():
        return Path(source)
    if name == "sample":
        if split not in ("train", "dev"):
            raise CourseError(_("The bundled sample has two splits: sample:train and sample:dev."))
        return bundled("data") / f"sample_{split}.json"
    if name in resources():
        if resources()[name].task != "qa":
            raise CourseError(_("{title} is not a reading-comprehension dataset.", title=resources()[name].title))
        return split_file(name, split)
    return Path(source).expanduser()


def load_examples(source: PathLike) -> list[Example]:
    """Every question in a registry split, or in a SQuAD JSON, JSON Lines, CSV, TSV or Excel file."""
    file = qa_file(source)
    is_json = file.suffix.lower() == ".json"
    records = _json_records(file) if is_json else read_table(file, COLUMNS, ("context", "question", "answer"))
    from_table = file.suffix.lower() not in (".json", *JSON_LINES)
    examples = [_example(number, *record, from_table) for number, record in enumerate(records, 1)]
    if not examples:
        raise CourseError(_("{file} holds no questions.", file=file))
    name, count = Counter(example.id for example in examples).most_common(1)[0]
    if count > 1:
        raise CourseError(
            _(
                "{file}: {count} questions have the id {name!r}. Give each its own, or remove the ids.",
                file=file,
                count=count,
                name=name,
            )
        )
    return examples


def draw(examples: Sequence[Example], count: int | None, seed: int = 0) -> list[Example]:
    """A random sample in the original order. The first rows of a file are seldom typical of it."""
    if count is None or count >= len(examples):
        return list(examples)
    return [examples[i] for i in sorted(random.Random(seed).sample(range(len(examples)), count))]


def lesson_examples(split: str, source: PathLike | None = None) -> list[Example]:
    """A lesson's "train" or "dev" questions, announced: CMRC 2018 or the bundled sample, by scale.

    `source` switches to another registry dataset, or to the user's file, of which a fifth of the passages are "dev".
    """
    name = str(source or pick(small="sample", full="cmrc2018"))
    if name.lower() in (*resources(), "sample"):
        examples = load_examples(f"{name}:{split}")
        title = "the bundled sample (model-written)" if name.lower() == "sample" else resources()[name.lower()].title
        if name.lower() not in (*CORE_DATASETS, "sample"):
            title += f" ({resources()[name.lower()].terms})"
    else:
        everything, title = load_examples(name), Path(name).name
        passages = list(dict.fromkeys(example.context for example in everything))
        if len(passages) < 2:
            raise CourseError(_("{name} needs at least two passages, so that one can be held out.", name=name))
        held_out = set(random.Random(0).sample(passages, max(1, len(passages) // 5)))
        examples = [example for example in everything if (example.context in held_out) == (split == "dev")]
    print(_("Data: {title}, {split}, {count:,} questions", title=title, split=split, count=len(examples)))
    if source and (absent := [example.id for example in examples if example.start < 0]):
        print(
            _(
                "{count:,} of them have no answer in their passage; the first has the id {absent}.",
                count=len(absent),
                absent=absent[0],
            )
        )
    return examples
