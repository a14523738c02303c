"""A camp-style check-in: a Markdown post with its pictures, and a card, as a picture and as a page."""

from __future__ import annotations

import itertools
import platform
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from course_utils import __version__, runtime
from course_utils.errors import CourseError
from course_utils.files import replacing
from course_utils.messages import N_, _
from course_utils.study.card import Card, as_html, as_png
from course_utils.study.markup import literal
from course_utils.study.notebooks import added_cells, notes_cells, read_notebook
from course_utils.study.plan import CHECKINS, Day
from course_utils.study.privacy import accounts_in
from course_utils.study.progress import CellRun, Progress, read_progress, remember_name
from course_utils.study.quoting import Quoter
from course_utils.study.standing import Standing, listed, own_results, standings, tally

FOOTER = N_("A camp-style check-in, made by `course checkin`. It is no official camp's format.")


@dataclass(frozen=True)
class Section:
    """What one lesson adds to a check-in: blocks of Markdown, and what was met in quoting them."""

    blocks: list[str]
    has_notes: bool
    left_out: int  # the text cells that the learner added away from the notes
    quoter: Quoter
    runs: list[CellRun]


@dataclass(frozen=True)
class CheckIn:
    """A check-in that has been written, and what the learner should know before they post it."""

    title: str
    folder: Path
    remarks: list[str]


def _score(standing: Standing) -> list[str]:
    if not standing.exercises:
        return []
    exercises, questions = tally(standing.exercises), tally(standing.questions)
    return [
        _("Exercises passed: {exercises}. Questions right: {questions}.", exercises=exercises, questions=questions),
        "　".join(f"{'✓' if passed else '○'}\u00a0`{name}`" for name, passed in standing.exercises.items()),
    ]


def _section(standing: Standing, file: Path, workspace: Path, progress: Progress) -> Section:
    cells = read_notebook(file).cells
    results, noted = own_results(cells, progress), notes_cells(cells)
    quoter = Quoter(file, workspace, standing.lesson, accounts_in(str([*results, *noted])))
    blocks = [f"## {standing.lesson} · {standing.title}"]
    blocks += [block for cell in results for block in quoter.outputs(cell)] + _score(standing)
    left_out = [
        cell for cell in added_cells(cells) if cell.cell_type == "markdown" and cell.source and cell not in noted
    ]
    if notes := [block for cell in noted for block in quoter.note(cell)]:
        blocks += [_("### My notes"), *notes]
    return Section(blocks, bool(notes), len(left_out), quoter, list(filter(None, map(progress.run_of, results))))


def _title(chosen: Sequence[Standing], day: Day | None) -> str:
    topic = (day and day.title) or listed([standing.title for standing in chosen])
    if day:
        return _("Day {day} | {topic}", day=day.number, topic=topic)
    return _("Lesson {lessons} | {topic}", lessons=listed([standing.lesson for standing in chosen]), topic=topic)


def _facts(name: str, runs: Sequence[CellRun]) -> dict[str, str]:
    versions = {library: version for run in runs for library, version in run.versions.items()}
    devices = " + ".join(sorted({run.device for run in runs}))
    processor = runtime.cpu_description()["model name"]  # not a message
    return {
        _("Learner"): name or _("Anonymous"),
        _("Run at"): f"{max(run.time for run in runs):%Y-%m-%d %H:%M %z}",
        _("Checked in at"): f"{datetime.now().astimezone():%Y-%m-%d %H:%M %z}",
        _("Device"): f"{devices} ({processor}, {platform.system()})",
        _("Versions"): ", ".join(map(" ".join, {**versions, "course": __version__}.items())),
    }


def _post(card: Card) -> str:
    facts = "\n".join(f"- **{label}**: {literal(value)}" for label, value in card.facts.items())
    return "\n\n".join([f"# {literal(card.title)}", facts, *card.blocks, "---", card.footer]) + "\n"


def _remarks(sections: Sequence[Section], workspace: Path) -> list[str]:
    remarks = []
    for section in sections:
        file = section.quoter.file
        saved = f"{datetime.fromtimestamp(file.stat().st_mtime):%m-%d %H:%M:%S}"
        if section.has_notes:
            message = N_("It quotes {file} as saved at {time}. Notes that were not saved by then are not in it.")
        else:
            message = N_("{file} had no notes when it was saved at {time}. Write some under “My notes”, and save.")
        remarks.append(_(message, file=file.relative_to(workspace).as_posix(), time=saved))
        if section.left_out:
            message = N_("Text cells that you added away from “My notes” are left out: {count}.")
            remarks.append(_(message, count=section.left_out))
    if hidden := list(dict.fromkeys(text for section in sections for text in section.quoter.hidden)):
        remarks.append(_("Shown as “…”, since they may identify you or your computer: {texts}", texts=listed(hidden)))
    if lost := [address for section in sections for address in section.quoter.lost]:
        remarks.append(_("These pictures could not be read. Paste them into the notes: {names}", names=listed(lost)))
    if any(section.quoter.pictures for section in sections):
        remarks.append(_("Nothing is hidden inside pictures, so look at them before you post."))
    return remarks


def _own_runs(chosen: Sequence[Standing], workspace: Path) -> list[Path]:
    if missing := [standing for standing in chosen if not standing.own_run]:
        advice = _("Run all its cells, save it, and try again. The outputs that come with the course don't count.")
        raise CourseError(
            "No saved run of your own for lesson {lessons} in {workspace}.\n{reasons}",
            lessons=listed([standing.lesson for standing in missing]),
            workspace=workspace,
            reasons="\n".join(f"{standing.lesson}: {standing.obstacle or advice}" for standing in missing),
        )
    return [standing.own_run for standing in chosen if standing.own_run]


def write_checkin(workspace: Path, numbers: Sequence[str], day: Day | None, name: str = "") -> CheckIn:
    """Write a new folder under `checkins`, of lessons that the learner has run. An earlier one is left alone."""
    progress = read_progress(workspace)
    lessons, name = standings(workspace, progress), name.strip() or progress.name
    chosen = [lessons[number] for number in numbers]
    sections = [_section(one, file, workspace, progress) for one, file in zip(chosen, _own_runs(chosen, workspace))]
    card = Card(
        title=_title(chosen, day),
        facts=_facts(name, [run for section in sections for run in section.runs]),
        blocks=[block for section in sections for block in section.blocks],
        footer=_(FOOTER),
        pictures={file: content for section in sections for file, content in section.quoter.pictures.items()},
    )
    png, shortcomings = as_png(card)
    texts = {"post.md": _post(card), "card.html": as_html(card)}
    files = {"card.png": png, **card.pictures, **{file: t.encode("utf-8", "replace") for file, t in texts.items()}}

    stem = f"day-{day.number:02d}" if day else f"lesson-{'-'.join(numbers)}"
    stems = itertools.chain([stem], (f"{stem}_{count}" for count in itertools.count(2)))
    folder = next(path for each in stems if not (path := workspace / CHECKINS / each).exists())
    with replacing(folder) as scratch:
        scratch.mkdir()
        for file, content in files.items():
            (scratch / file).write_bytes(content)
    remarks = _remarks(sections, workspace) + shortcomings
    if name:
        remember_name(workspace, name)
    else:
        remarks.append(_("It is not signed. Give a name once, and it is remembered."))
    return CheckIn(card.title, folder, remarks)
