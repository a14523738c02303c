"""What an answer's cell says, and where in its passage that answer stands."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import Any

from course_utils.data.layouts import END_KEYS, START_KEYS, TEXT_KEYS
from course_utils.data.sentences import sentence_spans
from course_utils.data.tables import Row, cell_text, is_missing, unpacked
from course_utils.data.workbooks import Formatted
from course_utils.errors import CourseError

# Full-width forms, and other signs that a keyboard lacks, as ASCII. No character changes its place.
NARROW = {**{code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}, 0x2212: 0x2D, 0xFFE5: 0xA5, 0xA0: 32, 0x3000: 32}
del NARROW[ord("，")]  # in 100，200 it parts two numbers
LETTER = "A-Za-zÀ-ÖØ-öø-ɏ"
NUMERAL = "零〇一二两三四五六七八九十百千万亿"
SIGN = rf"(?<![\d{LETTER}])(?<!\d[^到至~,，、])(?<!\d\w[^到至~,，、])-"  # the dash of 3米-5米 is none
TIME = r"\d\d?(?:[:/]\d\d?)+(?!\d)"  # 8:30, and likewise a fraction or a score
WORD = rf"[{LETTER}][{LETTER}\d]*(?:(?<=\d)\.\d+)*|{TIME}|(?:{SIGN})?\d+(?:,\d{{3}}(?!\d))*(?:\.\d+)*"  # or number
MAY_GO_ON = re.compile(rf"[\d.,:/{LETTER}{NUMERAL}]")
NUMBER = r"(?<![\d.])(?:(?<!\d)-)?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?%?"
BEYOND_16_BITS = re.compile("[\U00010000-\U0010ffff]")  # emoji and rare characters, which JavaScript counts twice


@dataclass(frozen=True)
class Claim:
    """One answer as the file gives it. `start` is -1 if the file does not say."""

    text: str
    start: int = -1
    stored: str = ""  # what a spreadsheet holds, where it shows something else
    part: bool = False  # one of several stretches that make up one answer


def _cuts(context: str, edge: int, word: str) -> bool:
    """Whether `edge` lies inside a match of the pattern `word`."""
    if not MAY_GO_ON.match(context[edge : edge + 1].translate(NARROW)):
        return False  # most edges, quickly
    near = max(edge - 20, 0)
    around = context[near : edge + 5].translate(NARROW)
    return any(match.start() < edge - near < match.end() for match in re.finditer(word, around))


def occurrences(context: str, answer: str) -> list[int]:
    """Where `answer` stands in `context` without cutting into a number or a Latin word."""
    # 十 is part of a number in 三十, but 张三 is not in 张三十分高兴.
    word = f"{WORD}|[{NUMERAL}]+" if answer.startswith(tuple(NUMERAL)) else WORD
    found = []
    at = context.find(answer)
    while at >= 0:
        if not _cuts(context, at, word) and not _cuts(context, at + len(answer), word):
            found.append(at)
        at = context.find(answer, at + 1)
    return found


def nearest_match(context: str, answer: str, start: int) -> int:
    """Where `answer` occurs closest to `start`, or -1 if it never does. Part of a number or a word is no match."""
    return min(occurrences(context, answer), key=lambda at: abs(at - start), default=-1)


def _terms(text: str) -> set[str]:
    """Words or characters, alone and in pairs."""
    words = re.findall(r"[a-z]+|\d+|\w", text.lower())
    return {*words, *map("".join, zip(words, words[1:]))}


def best_for_question(context: str, places: Sequence[int], question: str) -> int:
    """The place whose sentence and clause share most with the question; of equals, the first."""
    asked = _terms(question)
    shared = dict.fromkeys(places, 0)
    clauses = [match.span() for match in re.finditer("[^，,；;。！？!?\n]+", context)]
    for start, end in sentence_spans(context) + clauses:
        if inside := [at for at in places if start <= at < end]:
            count = len(asked & _terms(context[start:end]))
            shared.update({at: shared[at] + count for at in inside})
    return max(places, key=lambda at: shared[at])


def _from_utf16(text: str, offset: int) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")[: 2 * offset].decode("utf-16-le", "ignore"))


def meant_offsets(raw: str, offset: int) -> Iterator[int]:
    """Where `offset` may point in `cell_text(raw)`, the likeliest first.

    Tools count characters, UTF-16 units or bytes, and the line ends may have changed since they counted.
    """
    clean = cell_text(raw)
    for text in (raw, clean, clean.replace("\n", "\r\n")):
        yield offset - text.count("\r\n", 0, offset + 1)
        at = _from_utf16(text, offset)
        yield at - text.count("\r\n", 0, at + 1)
    if offset > 0:  # people count from 1, and so does Excel's FIND
        yield offset - 1 - raw.count("\r\n", 0, offset)
    with suppress(UnicodeDecodeError):  # a count of bytes never ends inside a character
        yield len(clean.encode("utf-8", "replace")[:offset].decode("utf-8"))


def fits_either_way(raw: str, offset: int, places: Sequence[int]) -> list[int]:
    """The two places of an answer that `offset` points at, as characters and as UTF-16 units, if there are two."""
    if offset < 0 or len(places) < 2:
        return []
    both = list(islice(meant_offsets(raw, offset), 2))
    return both if both[0] != both[1] and set(both) <= set(places) else []


def _number(text: str) -> float:
    return float(text.rstrip("%").replace(",", "")) / (100 if text.endswith("%") else 1)


def _other_spellings(answer: str, context: str) -> set[str]:
    """How the passage writes the same characters, number or date. A spreadsheet turns 50% into 0.5, for one."""
    answer, narrow = answer.translate(NARROW), context.translate(NARROW)
    if places := occurrences(narrow, answer):
        return {context[at : at + len(answer)] for at in places}
    matches = []
    if date := re.fullmatch(r"(\d{4})[-/](\d\d?)[-/](\d\d?)", answer):
        year, month, day = map(int, date.groups())
        matches = list(re.finditer(rf"{year} ?[-/.年] ?0?{month} ?[-/.月] ?0?{day}(?!\d)( ?[日号])?", narrow))
        if day == 1 and not matches:  # a month alone is stored as its first day
            matches = list(re.finditer(rf"{year}(年0?{month}月|[-/.]0?{month})(?![-/.]?\d)", narrow))
    elif re.fullmatch(NUMBER, digits := answer.lstrip("¥$€£")):
        numbers = (n for n in re.finditer(NUMBER, narrow) if not _cuts(context, n.start(), WORD))
        matches = [number for number in numbers if math.isclose(_number(number[0]), _number(digits), rel_tol=1e-14)]
    return {context[match.start() : match.end()] for match in matches}


def as_in_passage(claim: Claim, context: str) -> str:
    """The passage's own spelling of an answer, if it has exactly one. Otherwise the answer as it is."""
    for text in filter(None, (claim.text, claim.stored, claim.text.rstrip("。"))):
        if occurrences(context, text):
            return text
        if len(spellings := _other_spellings(text, context)) == 1:
            return spellings.pop()
    return claim.text


def _first(item: dict[str, Any], keys: Sequence[str]) -> Any:
    return next((item[key] for key in keys if key in item), None)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _offset(value: Any, where: str) -> int:
    try:
        return -1 if is_missing(value) else int(float(cell_text(getattr(value, "stored", value)).replace(",", "")))
    except (ValueError, OverflowError):
        raise CourseError(
            "{where}: the answer's start, {value!r}, is not a number. Fix it or empty it.", where=where, value=value
        ) from None


def _slice(row: Row, start: int, end: int, unit: str | None) -> tuple[str, int]:
    """The text and start of an answer that is given by its offsets alone."""
    raw = str(row.cells["context"])
    if unit == "utf16":
        start, end = _from_utf16(raw, start), _from_utf16(raw, end)
    elif unit != "characters" and BEYOND_16_BITS.search(raw, 0, end):
        raise CourseError(
            "{where}: the answer is {plain!r} if offsets count characters, and {utf16!r} if they count UTF-16 "
            'units. Add "#offsets=characters" or "#offsets=utf16" to the path.',
            where=row.where,
            plain=raw[start:end],
            utf16=_slice(row, start, end, "utf16")[0],
        )
    if not 0 <= start < end <= len(raw):
        raise CourseError(
            "{where}: the offsets {start} to {end} lie outside the passage.", where=row.where, start=start, end=end
        )
    return raw[start:end], start


def _is_span(item: Any) -> bool:
    """Whether it is doccano's [start, end, label]."""
    return isinstance(item, list) and [type(value) for value in item] in ([int, int, str], [int, int])


def _claims(item: Any, start: Any, row: Row, unit: str | None) -> list[Claim]:
    """The answers in one item of an answer's cell."""
    if _is_span(item):
        item = {"start": item[0], "end": item[1]}
    if isinstance(item, list):  # the parts of one answer
        parts = [claim for part in item for claim in _claims(part, None, row, unit)]
        return [Claim(claim.text, claim.start, part=len(parts) > 1) for claim in parts]
    if isinstance(item, dict):
        texts, starts, end = _first(item, (*TEXT_KEYS, "choices")), _first(item, START_KEYS), _first(item, END_KEYS)
        if texts is None and end is None:
            raise CourseError('{where}: an answer has no "text".', where=row.where)
        if texts is None:
            texts, starts = _slice(row, _offset(starts, row.where), _offset(end, row.where), unit)
        if "labels" in item and isinstance(texts, str) and texts not in row.cells["context"]:
            texts = texts.replace("\\n", "\n")  # Label Studio escapes the line ends of a marked text
        pairs = zip_longest(_as_list(texts), _as_list(starts))
        return [claim for text, at in pairs for claim in _claims(text, at, row, unit)]
    typed, at = str(item) if isinstance(item, str) else cell_text(item), _offset(start, row.where)
    if not typed.strip() or (is_missing(typed) and typed not in cell_text(row.cells["context"])):
        return []
    at = at + len(typed) - len(typed.lstrip()) if at >= 0 else -1
    return [Claim(cell_text(typed.strip()), at, item.stored if isinstance(item, Formatted) else "")]


def _answer_cell(row: Row) -> Any:
    """A row's answer, unpacked if a tool wrote a list or a dictionary into the cell."""
    given = row.cells.get("answer")
    if not isinstance(given, str) or (given in cell_text(row.cells.get("context")) and given != "[]"):
        return given
    given = unpacked(given)
    if isinstance(given, str) and re.match(r"""\s*(\[\s*[{["']|\{\s*["'])""", given):
        raise CourseError("{where}: the answer begins like JSON, but is not valid. Was it cut short?", where=row.where)
    return given


def lists_no_answer(row: Row) -> bool:
    """Whether the answer is Hugging Face's two lists, and they are empty."""
    given = _answer_cell(row)
    return isinstance(given, dict) and given.get("text") == []


def read_claims(row: Row, unit: str | None = None) -> list[Claim]:
    """The answers of one row: a plain cell, SQuAD's list, Hugging Face's two lists, or a tool's marked stretches."""
    items = _as_list(_answer_cell(row))
    if any(_is_span(item) or (isinstance(item, dict) and item.keys() & {"labels", "start_offset"}) for item in items):
        marked = [claim for item in items for claim in _claims(item, None, row, unit)]
        several = len({claim.text for claim in marked}) > 1  # one labeller marked them all
        return [Claim(claim.text, claim.start, part=several) for claim in marked]
    starts = _as_list(unpacked(row.cells.get("start")))
    return [claim for item, start in zip_longest(items, starts) for claim in _claims(item, start, row, unit)]
