"""The teacher's report: one page that needs no network and no script."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import jinja2

from course_utils.cli.grading.grades import Grade
from course_utils.cli.grading.results import Results, Tally, printable
from course_utils.exercises.definitions import Exercise
from course_utils.exercises.judging import FAILED, NOT_ATTEMPTED, PASSED
from course_utils.files import decode
from course_utils.messages import N_, _, language

MAX_BARS, MAX_CODE_CHARACTERS, MOST_MISSED = 12, 8000, 5
SIGNS = {PASSED: ("pass", "✓"), FAILED: ("fail", "✗"), NOT_ATTEMPTED: ("blank", "○")}
WORDS = {
    "title": N_("Grading report"),
    "spread": N_("The spread of marks"),
    "axis": N_("Students by their total, out of {count}"),
    "handed": N_("handed in"),
    "mean": N_("mean"),
    "median": N_("median"),
    "missing": N_("Who is missing"),
    "uncounted": N_("⚠ There is a file that may be theirs, but could not be counted. See below."),
    "nobody": N_("Nobody is missing."),
    "no_roster": N_("Without `--roster`, a student who handed in nothing can't be known."),
    "look": N_("Needs a look"),
    "again": N_("What to teach again"),
    "all_passed": N_("Nothing was missed."),
    "rest": N_("The other exercises and questions"),
    "missed": N_("missed by {missed} of {count}"),
    "hint": N_("most common hint"),
    "students": N_("Each student's work"),
    "others": N_("Their other cells and files"),
    "lesson": N_("Lesson {lesson}"),
    "stray": N_("not on the roster"),
    "pass": N_("passed"),
    "fail": N_("failed"),
    "blank": N_("not attempted"),
}


def _bars(totals: Sequence[int], out_of: int) -> list[tuple[str, int]]:
    """A label and a count for each range of totals. The ranges are counted down from full marks."""
    width = math.ceil((out_of + 1) / MAX_BARS)
    ranges = [(max(high - width + 1, 0), high) for high in range(out_of, -1, -width)]
    return [
        (str(low) if low == high else f"{low}–{high}", sum(low <= total <= high for total in totals))
        for low, high in reversed(ranges)
    ]


def _topic(results: Results, tally: Tally) -> str:
    lesson, _dot, name = tally.key.partition(".")
    item = results.sheets[lesson].items[name]
    return _(item.title if isinstance(item, Exercise) else item.prompt)


def _code(sources: Sequence[str]) -> str:
    code = "\n\n".join(source.strip("\n") for source in sources).expandtabs(4).replace("\n\n\n", "\n\n")
    return code if len(code) <= MAX_CODE_CHARACTERS else code[:MAX_CODE_CHARACTERS] + "\n…"


def _other_code(grade: Grade) -> Iterator[tuple[str, str]]:
    """The student's cells that name no exercise, and their modules, each with its name."""
    shown = {cell for answer in grade.answers.values() for cell in answer.alone.cells}
    for answer in list(grade.answers.values())[:1]:  # every answer has the same ones
        if cells := [cell for cell in answer.whole.cells if cell not in shown]:
            yield "", _code(cells)
        for path, content in answer.whole.modules:
            yield path, _code([decode(content, "replace").replace("\r\n", "\n")])


def _clean(value: Any) -> Any:
    return printable(value) if type(value) is str else value


def report_page(results: Results) -> str:
    """The report as HTML. Whatever students wrote, their file names included, is escaped."""
    students = [record for record in results.records if not record.student.is_stray]
    totals = [record.total for record in students if record.scores]
    missed = [tally for tally in results.tallies if tally.missed][:MOST_MISSED]
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(autoescape=True, loader=loader, finalize=_clean, trim_blocks=True)
    return environment.get_template("report.html").render(
        lang="zh-CN" if language() == "zh" else "en",
        words={name: _(text) for name, text in WORDS.items()},
        results=results,
        students=students,
        has_roster=any(record.student.number for record in students),
        numbers={record.student: number for number, record in enumerate(results.records)},
        absent={lesson: [record for record in students if lesson in record.missing] for lesson in results.sheets},
        uncounted={grade.student for grade in results.grades if grade.has_uncounted},
        totals=totals,
        mean=f"{statistics.mean(totals or [0]):.1f}",
        median=f"{statistics.median(totals or [0]):g}",
        bars=_bars(totals, results.out_of),
        most_missed=missed,
        other_tallies=results.tallies[len(missed) :],
        signs=SIGNS,
        topic=lambda tally: _topic(results, tally),
        code=_code,
        other_code=lambda grade: list(_other_code(grade)),
    )
