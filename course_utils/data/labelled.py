"""Texts with labels: reading the user's table, removing duplicates and holding some out."""

from __future__ import annotations

import random
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache

from course_utils.data.columns import Columns, read_table, split_source
from course_utils.data.tables import Row, cell_text, is_missing, unpacked
from course_utils.errors import CourseError
from course_utils.files import PathLike
from course_utils.messages import N_, _

MAX_LABELS = 200
HEADERS = {
    "text": ("text", "文本", "text_a", "text1", "sentence", "sentence1", "review", "comment", "content", "query",
             "question", "context", "passage", "document", "doc", "hypothesis",
             "文本1", "句子", "句子1", "评论", "评论内容", "评价内容", "内容", "正文", "问题"),
    "label": ("label", "标签", "labels", "sentiment", "class", "category", "target",
              "情感", "情感倾向", "类别", "分类"),
    "pair": ("text_b", "文本2", "text2", "sentence2", "text_pair", "pair", "句子2"),
}  # fmt: skip
COLUMNS = Columns(HEADERS, required=("text", "label"), options=("keep",), strict=True)
TOTAL_WORDS = "[合总小共累统總][计計]|总[数和]|总?共|汇总|求和|平均[值分]?|(grand|sub)?totals?|sum|count|average|mean"
TOTAL = re.compile(rf"({TOTAL_WORDS})\W*\d*[条行个项]?\W*")
NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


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


@lru_cache(maxsize=1024)
def _label_key(name: str) -> tuple[float, str]:
    """Numbers sort by value and before words, and 1 is 1.0, as "Good." is "good"."""
    plain = re.sub("[\u200b-\u200d\ufeff]", "", fingerprint(name)).replace("\u2212", "-").rstrip(".。")
    if not NUMBER.fullmatch(plain):
        return float("inf"), plain
    return float(plain), plain if re.search(r"\.\d*[1-9]0+$", plain) else ""  # section 1.10 is not section 1.1


def _single(row: Row, name: str) -> str:
    """The text in a cell. Labelling tools put even a single label into a list."""
    value = row.cells.get(name)
    if name == "label":
        value = unpacked(value)
        while isinstance(value, (list, dict)) and len(value) == 1:
            (value,) = value.values() if isinstance(value, dict) else value
    text = cell_text(value).strip()
    if isinstance(value, (list, dict, set)) or not text or (name == "label" and is_missing(text)):
        raise CourseError(
            "{where}: `{name}` is empty or is not a single value. Fix or delete the row.", where=row.where, name=name
        )
    return text


def _totals(rows: list[Row]) -> list[Row]:
    """The rows whose text is a word such as 合计, and whose label no other row has."""
    texts = [cell_text(row.cells.get("text")) for row in rows]
    suspects = {i for i, text in enumerate(texts) if len(text) < 20 and TOTAL.fullmatch(fingerprint(text))}
    labels = [cell_text(row.cells.get("label")) for row in rows]
    ordinary = set(map(_label_key, {label for i, label in enumerate(labels) if i not in suspects}))
    return [rows[i] for i in sorted(suspects) if _label_key(labels[i]) not in ordinary]


def _sound(label: str) -> str:
    """A label in pinyin, since a slip in typing Chinese gives other characters of the same sound."""
    from pypinyin import lazy_pinyin

    pinyin = "".join(lazy_pinyin(_label_key(label)[1]))
    return re.sub("(?<=[zcs])h|(?<=n)g", "", pinyin)  # many say and type zh as z, and ing as in


def _kind(label: str) -> str:
    """Whether a label is a number, a word or only signs."""
    word = _label_key(label)[1]
    if not word:
        return "number"
    return "word" if re.search(r"\w", word) else "signs"


def _is_almost(label: str, other: str) -> bool:
    """Whether a word sounds like another, or is that word misspelt, cut short or run on."""
    if sorted(_sound(label)) == sorted(_sound(other)):
        return True
    word, other_word = _label_key(label)[1], _label_key(other)[1]
    if not (word.isalpha() and other_word.isalpha()):  # class3 beside class2, or A+ beside A
        return False
    if word.startswith(other_word) or other_word.startswith(word):
        return True
    # One character changes a Chinese word, as in 好评 and 差评. So does a prefix, as in "irrelevant".
    return word.isascii() and not word.endswith(other_word) and SequenceMatcher(None, word, other_word).ratio() >= 0.8


def _looks_like_a_slip(label: str, counts: Counter[str]) -> bool:
    """Whether a label is two labels in one, or is rare and either unlike all the others or almost one of them."""
    others = [other for other in counts if other != label]
    parts = re.split(r"\s*[#|/,，、;；]\s*", label)
    if len(parts) > 1 and set(parts) <= set(others):
        return True
    few = counts[label] < 5  # too few to hold one out
    common = [other for other in others if counts[other] >= (3 if few else 10) * counts[label]]
    if not common:
        return False
    if few and len(others) > 1 and _kind(label) not in map(_kind, others):
        return True
    if _kind(label) != "number":
        return any(_is_almost(label, other) for other in common)
    numbers = [_label_key(other)[0] for other in others if _kind(other) == "number"]
    if len(numbers) < 2 or not few:
        return False
    return min(abs(_label_key(label)[0] - number) for number in numbers) > 3 * (max(numbers) - min(numbers))


def load_texts(path: PathLike) -> tuple[list[LabelledText], tuple[str, ...]]:
    """Every row of the user's table, and the label names in sorted order. What was read is said on stderr."""
    table = read_table(path, COLUMNS)
    kept = split_source(path)[1].get("keep", "")
    totals = [] if kept == "all" else _totals(table.rows)
    rows = [row for row in table.rows if row not in totals]
    has_pairs = any(cell_text(row.cells.get("pair")).strip() for row in rows)

    names: dict[tuple[float, str], str] = {}  # each label, as it was first spelt
    labels = [names.setdefault(_label_key(label), label) for label in (_single(row, "label") for row in rows)]
    if not 2 <= len(names) <= MAX_LABELS:
        message = N_("{path}: the label column needs 2 to {limit} different values, and has {count}.")
        raise CourseError(message, path=path, limit=MAX_LABELS, count=len(names))
    counts = Counter(labels)
    in_order = tuple(names[key] for key in sorted(names))
    tally = ", ".join(f"{name} ({counts[name]:,})" for name in in_order)
    for label in counts if kept != "all" else ():
        if _looks_like_a_slip(label, counts):
            raise CourseError(
                "{where}: the label {label!r} looks like a slip. The labels and their rows: {tally}. "
                'Fix the row, or keep every label with "{path}#keep=all".',
                where=rows[labels.index(label)].where,
                label=label,
                tally=tally,
                path=path,
            )

    numbers = {name: number for number, name in enumerate(in_order)}
    texts = [
        LabelledText(_single(row, "text"), numbers[label], _single(row, "pair") if has_pairs else "")
        for row, label in zip(rows, labels)
    ]
    notes = [_("{where}: left out, since it is a total.", where=row.where) for row in totals]
    print(table.description, _("Rows for each label: {tally}.", tally=tally), *notes, sep="\n", file=sys.stderr)
    return texts, in_order
