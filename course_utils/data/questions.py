"""Reading-comprehension data, from the registry, the bundled sample or the user's file."""

from __future__ import annotations

import random
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from course_utils.data.answers import (
    Claim,
    as_in_passage,
    best_for_question,
    fits_either_way,
    lists_no_answer,
    meant_offsets,
    nearest_match,
    occurrences,
    read_claims,
)
from course_utils.data.columns import Columns, read_table, split_source
from course_utils.data.layouts import START_KEYS
from course_utils.data.registry import CORE_DATASETS, resources
from course_utils.data.scales import pick
from course_utils.data.tables import JSON_SUFFIXES, Row, cell_text
from course_utils.data.transfer import split_file
from course_utils.errors import CourseError
from course_utils.files import PathLike, bundled
from course_utils.messages import N_, _, paragraph

HEADERS = {
    "context": ("context", "文章", "passage", "paragraph", "document", "上下文", "段落", "篇章", "原文", "文本",
                "text"),
    "question": ("question", "问题", "query", "提问", "题目", "問題"),
    "answer": ("answer", "答案", "answers", "answer_text", "answers.text", "回答", "标准答案", "参考答案", "正确答案"),
    "start": ("answer_start", "答案位置", *START_KEYS, "answers.answer_start", "起始位置", "答案起始位置", "开始位置"),
    "unanswerable": ("is_impossible", "无答案", "unanswerable"),
    "id": ("id", "编号", "qid", "question_id", "query_id"),
}  # fmt: skip
COLUMNS = Columns(HEADERS, required=("context", "question"), options=("offsets",))
TRUE = ("true", "1", "yes", "y", "是", "not_given")  # the last is Haystack's
# Unless its offset points at these very words, such an answer is not meant as a piece of the passage.
YES_OR_NO = ("yes", "no", "true", "false", "是", "否", "是的", "不是", "对", "不对", "错", "有", "没有",
             "正确", "错误", "能", "不能", "会", "不会", "可以", "不可以")  # fmt: skip
NO_ANSWER = ("无答案", "没有答案", "无法回答", "无", "未提及", "文中未提及",  # not a message
             "no answer", "unanswerable")  # fmt: skip
EMPTY_QUESTION = N_("Left out, since the question is empty: {count:,} (ids {ids}).")
YES_NO_ANSWER = N_("Left out, since the answer is yes or no: {count:,} (ids {ids}).")
SEVERAL_PARTS = N_("Left out, since the answer has several parts: {count:,} (ids {ids}).")


@dataclass(frozen=True)
class Example:
    """A question on a passage. `start` is where `answers[0]` begins, or -1 if no answer is in the passage.

    A question without `answers` has no label, unless it is `unanswerable`.
    """

    id: str
    context: str
    question: str
    answers: tuple[str, ...] = ()
    start: int = -1
    repaired: bool = False  # the file's offset was wrong or missing
    unanswerable: bool = False  # its label says that the passage does not answer it
    guessed: bool = field(default=False, compare=False)  # the answer occurs again, and the question decided

    @property
    def end(self) -> int:
        """One past the answer's last character."""
        return self.start + len(self.answers[0]) if self.start >= 0 else -1


def _text(row: Row, name: str) -> str:
    value = row.cells.get(name)
    if isinstance(value, (list, dict)) or not cell_text(value).strip():
        raise CourseError(
            "{where}: `{name}` is empty or is not a single value. Fix or delete the row.", where=row.where, name=name
        )
    return cell_text(value)


def _placed(example: Example, claim: Claim, raw: str, respell: bool) -> Example | None:
    """`example` with this one answer, or None if it is a yes or a no.

    The answer is where its offset points, or else nearest to that, or else where the question fits best.
    """
    context = example.context
    text = as_in_passage(claim, context) if respell else claim.text
    places = occurrences(context, text)
    if both := fits_either_way(raw, claim.start, places):
        return replace(example, answers=(text,), start=best_for_question(context, both, example.question), guessed=True)
    for at in meant_offsets(raw, claim.start) if claim.start >= 0 else ():
        # An offset may cut into a word, but only if the answer stands nowhere else.
        if at in places or (not places and context.startswith(text, at)):
            return replace(example, answers=(text,), start=at, repaired=at != claim.start)
    said = text.casefold().rstrip(".。")
    if said in NO_ANSWER and not re.search(rf"{said}(?!\w)", context):  # in 过敏史：无, it is the passage's own word
        return replace(example, unanswerable=True)
    if said in YES_OR_NO:
        return None
    if len(places) < 2:
        return replace(example, answers=(text,), start=places[0] if places else -1, repaired=bool(places))
    if claim.start >= 0:
        start = nearest_match(context, text, next(meant_offsets(raw, claim.start)))
    else:
        start = best_for_question(context, places, example.question)
    return replace(example, answers=(text,), start=start, repaired=True, guessed=claim.start < 0)


def _joined(labels: list[Example]) -> Example:
    """One question with all its answers. The first that stands in the passage gives the start."""
    labels = sorted(labels, key=lambda label: (label.start < 0, not label.answers, not label.unanswerable))
    if len(labels) == 1:
        return labels[0]
    return replace(labels[0], answers=tuple(text for label in labels for text in label.answers))


def _examples(rows: list[Row], respell: bool, unit: str | None) -> tuple[list[Example], dict[str, list[str]]]:
    """The questions, and the ids of those that were left out, by the reason."""
    labels: dict[str, list[Example]] = {}  # by id, since each labeller of a question has a row
    left_out: dict[str, list[str]] = {EMPTY_QUESTION: [], SEVERAL_PARTS: [], YES_NO_ANSWER: []}
    # Two empty lists are Hugging Face's "no answer", except in a test set, which has no others.
    is_test_set = all(map(lists_no_answer, rows))
    for number, row in enumerate(rows, 1):
        name = cell_text(row.cells.get("id")).strip() or str(number)
        if not respell and row.cells.get("question") == "":  # published sets have a few, as CMRC 2018's trial split
            left_out[EMPTY_QUESTION].append(name)
            continue
        impossible = cell_text(row.cells.get("unanswerable")).strip().casefold() in TRUE
        bare = Example(name, _text(row, "context"), _text(row, "question").strip(), unanswerable=impossible)
        claims = [] if impossible else read_claims(row, unit)
        if not claims and not is_test_set and lists_no_answer(row):
            bare = replace(bare, unanswerable=True)
        placed = [label for claim in claims if (label := _placed(bare, claim, str(row.cells["context"]), respell))]
        if any(claim.part for claim in claims):
            left_out[SEVERAL_PARTS].append(name)
        elif claims and not placed:
            left_out[YES_NO_ANSWER].append(name)
        elif name in labels and (labels[name][0].context, labels[name][0].question) != (bare.context, bare.question):
            message = N_('{where}: another question has the id {id!r}. Give each its own, or add "#id=" to the path.')
            raise CourseError(message, where=row.where, id=name)
        else:
            labels.setdefault(name, []).extend(placed or [bare])
    return [_joined(same) for same in labels.values()], left_out


def _counted(ids_by_message: dict[str, list[str]]) -> list[str]:
    return [_(message, count=len(ids), ids=", ".join(ids[:5])) for message, ids in ids_by_message.items() if ids]


def describe(examples: Sequence[Example]) -> str:
    """How many questions there are, and how many of them are not plainly labelled."""
    kinds = {
        N_("Missing or wrong answer offsets repaired: {count:,}."): [e.id for e in examples if e.repaired],
        N_("The answer occurs more than once, so the question decided: {count:,} (ids {ids})."): [
            e.id for e in examples if e.guessed
        ],
        N_("Labelled as unanswerable: {count:,}."): [e.id for e in examples if e.unanswerable],
        N_("Without a label: {count:,} (ids {ids})."): [e.id for e in examples if not (e.answers or e.unanswerable)],
        N_("The answer is not in the passage: {count:,} (ids {ids})."): [
            e.id for e in examples if e.answers and e.start < 0
        ],
    }
    return paragraph([_("Questions: {count:,}.", count=len(examples)), *_counted(kinds)])


def qa_file(source: PathLike) -> Path:
    """The file behind "cmrc2018:dev", "sample:train" or a path."""
    name, _sep, split = str(source).lower().partition(":")
    if Path(source).is_file():
        return Path(source)
    if name == "sample":
        if split not in ("train", "dev"):
            raise CourseError("The bundled sample has two splits: sample:train and sample:dev.")
        return bundled("data") / f"sample_{split}.json"
    if name in resources():
        if resources()[name].task != "qa":
            raise CourseError("{title} is not a reading-comprehension dataset.", title=resources()[name].title)
        return split_file(name, split)
    return split_source(source)[0]


def is_own_file(source: PathLike) -> bool:
    """Whether `source` is a path, and not the name of a dataset."""
    return split_source(source)[0].is_file()


def load_examples(source: PathLike) -> list[Example]:
    """Every question in a registry split or in the user's file. What was made of a user's file is said on stderr."""
    file, own = qa_file(source), is_own_file(source)
    table = read_table(source if own else file, COLUMNS)
    unit = split_source(source)[1].get("offsets")
    typed = file.suffix.lower() not in (*JSON_SUFFIXES, ".parquet")  # so a spreadsheet may have rewritten the answers
    examples, left_out = _examples(table.rows, typed, unit)
    notes = _counted(left_out)
    if not examples:
        raise CourseError(paragraph([_("{file} holds no questions.", file=file), *notes]))
    for note in [table.description, describe(examples), *notes] if own else notes:
        print(note, file=sys.stderr)
    return examples


def draw(examples: Sequence[Example], count: int | None, seed: int = 0) -> list[Example]:
    """A random sample in the original order. The first rows of a file are seldom typical of it."""
    if count is None or count >= len(examples):
        return list(examples)
    return [examples[i] for i in sorted(random.Random(seed).sample(range(len(examples)), count))]


def hold_out(examples: Sequence[Example], name: str) -> tuple[list[Example], list[Example]]:
    """The questions of four fifths of the passages, and those of the rest. `name` is their source, for an error."""
    passages = list(dict.fromkeys(example.context for example in examples))
    if len(passages) < 2:
        raise CourseError("{name} needs at least two passages, so that one can be held out.", name=name)
    chosen = set(random.Random(0).sample(passages, max(1, len(passages) // 5)))
    return [e for e in examples if e.context not in chosen], [e for e in examples if e.context in chosen]


def lesson_examples(split: str, source: PathLike | None = None) -> list[Example]:
    """A lesson's "train" or "dev" questions, announced: CMRC 2018 or the bundled sample, by scale.

    `source` switches to another registry dataset, or to the user's file, of which a fifth of the passages are "dev".
    """
    name = str(source or pick(small="sample", full="cmrc2018"))
    if name.lower() in (*resources(), "sample"):
        examples = load_examples(f"{name}:{split}")
        title = _("the bundled sample (model-written)") if name.lower() == "sample" else resources()[name.lower()].title
        if name.lower() not in (*CORE_DATASETS, "sample"):
            title += f" ({_(resources()[name.lower()].terms)})"
    else:
        kept, held_out = hold_out(load_examples(name), name)
        examples, title = held_out if split == "dev" else kept, qa_file(name).name
    print(_("Data: {title}, {split}, {count:,} questions", title=title, split=split, count=len(examples)))
    return examples
