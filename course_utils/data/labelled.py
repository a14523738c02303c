"""Texts with labels: reading the user's table, removing duplicates and holding some out."""

from __future__ import annotations

import random
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from course_utils.data.tables import cell_text, is_missing, read_table
from course_utils.errors import CourseError
from course_utils.files import PathLike
from course_utils.messages import _

MAX_LABELS = 200
COLUMNS = {
    "text": ("text", "文本", "text_a", "text1", "sentence", "sentence1", "review", "comment", "content", "query",
             "question", "文本1", "句子", "句子1", "评论", "评论内容", "评价内容", "内容", "正文", "问题"),
    "label": ("label", "标签", "labels", "sentiment", "class", "category", "target",
              "情感", "情感倾向", "类别", "分类"),
    "pair": ("text_b", "文本2", "text2", "sentence2", "text_pair", "pair", "句子2"),
}  # fmt: skip


@dataclass(frozen=True)
class LabelledText:
    """One row. `label` counts from 0, and `pair` is the second text of a pair task."""

    text: str
    label: int
    pair: str = ""


def fingerprint(text: str) -> str:
    """What two copies of a text share, whatever their spaces, case and character width."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


def _key(row: LabelledText) -> tuple[str, str]:
    return fingerprint(row.text), fingerprint(row.pair)


def deduplicate(rows: Iterable[LabelledText], without: Iterable[LabelledText] = ()) -> list[LabelledText]:
    """The first copy of each text that is not in `without`. A text whose copies disagree on the label is left out."""
    copies: dict[tuple[str, str], list[LabelledText]] = {}
    for row in rows:
        copies.setdefault(_key(row), []).append(row)
    for row in without:
        copies.pop(_key(row), None)
    return [same[0] for same in copies.values() if len({row.label for row in same}) == 1]


def hold_out(rows: Sequence[LabelledText], seed: int = 0) -> tuple[list[LabelledText], list[LabelledText]]:
    """Four fifths and a random fifth, rounded down, of each label's rows."""
    rng = random.Random(seed)
    chosen: set[int] = set()
    for label in sorted({row.label for row in rows}):
        indices = [i for i, row in enumerate(rows) if row.label == label]
        chosen.update(rng.sample(indices, len(indices) // 5))
    return [row for i, row in enumerate(rows) if i not in chosen], [rows[i] for i in sorted(chosen)]


def _label_key(name: str) -> tuple[float, str]:
    """Numbers sort by value and before words, and 1 is 1.0, as "Good." is "good"."""
    plain = fingerprint(name).replace("\u2212", "-").rstrip(".。")
    return (float(plain), "") if re.fullmatch(r"[+-]?\d+(\.\d+)?", plain) else (float("inf"), plain)


def load_texts(path: PathLike) -> tuple[list[LabelledText], tuple[str, ...]]:
    """Every row of the user's CSV, TSV, Excel, JSON or JSON Lines table, and the label names in sorted order."""
    records = read_table(path, COLUMNS, ("text", "label"))
    table = [[cell_text(cells.get(name)).strip() for name in COLUMNS] for _unused, cells in records]
    needed = 3 if any(pair for _unused, _unused, pair in table) else 2
    names: dict[tuple[float, str], str] = {}
    for (where, cells), row in zip(records, table):
        for name, value, shown in zip(COLUMNS, row[:needed], ("text", "label", "second text")):
            if not value or isinstance(cells[name], (list, dict)) or (name == "label" and is_missing(value)):
                raise CourseError(
                    _(
                        "{where}: the {shown} is empty or is not a single value. Fix or delete the row.",
                        where=where,
                        shown=shown,
                    )
                )
        names.setdefault(_label_key(row[1]), row[1])
    if not 2 <= len(names) <= MAX_LABELS:
        raise CourseError(
            _(
                "{path}: the label column needs 2 to {limit} different values, and has {count}.",
                path=path,
                limit=MAX_LABELS,
                count=len(names),
            )
        )
    numbers = {key: number for number, key in enumerate(sorted(names))}
    rows = [LabelledText(text, numbers[_label_key(label)], pair) for text, label, pair in table]
    return rows, tuple(names[key] for key in numbers)
