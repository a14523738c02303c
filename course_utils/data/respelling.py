"""Answers that a spreadsheet has rewritten: it stores 50% as 0.5, and 2014年6月22日 as a date."""

from __future__ import annotations

import math
import re

NUMBER = r"(?<![\d.])-?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?[%％]?"


def _value(number: str) -> float:
    return float(number.rstrip("%％").replace(",", "")) / (100 if number[-1] in "%％" else 1)


def as_in_passage(answer: str, context: str) -> str:
    """The passage's own spelling of a number or a year-first date, if it has exactly one. Otherwise `answer`."""
    spellings = set()
    if answer in context:
        return answer
    if date := re.fullmatch(r"(\d{4})[-/](\d\d?)[-/](\d\d?)", answer):
        year, month, day = map(int, date.groups())
        spellings = set(re.findall(rf"{year}[-/.年]0?{month}[-/.月]0?{day}(?!\d)[日号]?", context))
        if day == 1 and not spellings:  # a month alone is stored as its first day
            spellings = set(re.findall(rf"{year}年0?{month}月(?!\d)", context))
    elif re.fullmatch(NUMBER, answer):
        spellings = {n for n in re.findall(NUMBER, context) if math.isclose(_value(n), _value(answer), rel_tol=1e-14)}
    return spellings.pop() if len(spellings) == 1 else answer
