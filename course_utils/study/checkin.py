"""A camp-style check-in: a Markdown post with its figures, and a card to screenshot."""

from __future__ import annotations

import base64
import itertools
import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import jinja2
import mistune

from course_utils import __version__, runtime
from course_utils.errors import CourseError
from course_utils.files import replacing
from course_utils.messages import N_, _, language
from course_utils.study.notebooks import learner_notes, read_notebook
from course_utils.study.plan import Day
from course_utils.study.privacy import scrub
from course_utils.study.progress import Progress
from course_utils.study.standing import Standing, own_results, tally

MAX_LINES, MAX_WIDTH = 30, 400
CARD = {"figures": 4, "lines": 20, "notes": 480}  # what fits on one page, shared among the day's lessons
FOOTER = N_("A camp-style check-in, made by `course checkin`. It is no official camp's format.")


@dataclass(frozen=True)
class Section:
    """What one lesson adds to a check-in."""

    standing: Standing
    lines: list[str]
    figures: dict[str, bytes]
    notes: str

    @property
    def heading(self) -> str:
        """The lesson's number and title."""
        return f"{self.standing.lesson} · {self.standing.title}"

    @property
    def score(self) -> str:
        """How much is passed, or nothing for a lesson without exercises."""
        if not self.standing.exercises:
            return ""
        exercises, questions = tally(self.standing.exercises), tally(self.standing.questions)
        return _(
            "Exercises passed: {exercises}. Questions right: {questions}.", exercises=exercises, questions=questions
        )


@dataclass(frozen=True)
class CheckIn:
    """Everything that the post and the card say."""

    title: str
    facts: dict[str, str]
    sections: list[Section]


def _section(standing: Standing, cells: Sequence[Any], notes: str, workspace: Path) -> Section:
    text = ""
    figures: dict[str, bytes] = {}
    for output in (output for cell in cells for output in cell.outputs):
        data = output.get("data", {})
        if "image/png" in data:
            figures[f"lesson-{standing.lesson}-{len(figures) + 1}.png"] = base64.b64decode(data["image/png"])
        elif output.get("name") == "stdout":
            text += output.text
        elif "text/plain" in data:
            text += data["text/plain"] + "\n"
    lines = re.sub(r"\x1b\[[0-9;]*m", "", text).strip("\n").splitlines()[-MAX_LINES:]
    return Section(standing, [scrub(line[:MAX_WIDTH], workspace) for line in lines], figures, scrub(notes, workspace))


def gather(workspace: Path, progress: Progress, chosen: Sequence[Standing], day: Day | None, name: str) -> CheckIn:
    """The check-in for some lessons. It refuses those that the learner has not run."""
    files = [standing.own_run for standing in chosen if standing.own_run]
    if missing := [standing.lesson for standing in chosen if not standing.own_run]:
        raise CourseError(
            "No saved run of your own for lesson {lessons} in {workspace}. The outputs that come with the course "
            "don't count.\nOpen the lesson with `course start`, run all its cells, save it, and try again.",
            lessons=", ".join(missing),
            workspace=workspace,
        )
    sections, runs = [], []
    for standing, notebook in zip(chosen, map(read_notebook, files)):
        cells = own_results(notebook.cells, progress)
        runs += [run for run in map(progress.run_of, cells) if run]
        sections.append(_section(standing, cells, learner_notes(notebook), workspace))
    comma = "、" if language() == "zh" else ", "
    topic = (day and day.title) or comma.join(standing.title for standing in chosen)
    numbers = comma.join(standing.lesson for standing in chosen)
    if day:
        title = _("Day {day} | {topic}", day=day.number, topic=topic)
    else:
        title = _("Lesson {lessons} | {topic}", lessons=numbers, topic=topic)
    versions = {library: version for run in runs for library, version in run.versions.items()}
    devices = " + ".join(sorted({run.device for run in runs}))
    processor = runtime.cpu_description()["model name"]  # not a message
    facts = {
        _("Learner"): name,
        _("Run at"): f"{max(run.time for run in runs):%Y-%m-%d %H:%M %z}",
        _("Checked in at"): f"{datetime.now().astimezone():%Y-%m-%d %H:%M %z}",
        _("Device"): f"{devices} ({processor}, {platform.system()})",
        _("Versions"): ", ".join(map(" ".join, {**versions, "course": __version__}.items())),
    }
    return CheckIn(title, facts, sections)


def _literal(text: str) -> str:
    """One line of text, which Markdown will show as it is."""
    return re.sub(r"([\\`*_\[\]$~])", r"\\\1", " ".join(text.split())).replace("&", "&amp;").replace("<", "&lt;")


def post(checkin: CheckIn) -> str:
    """The Markdown post. Its figures lie beside it."""
    blocks = [f"# {_literal(checkin.title)}", "\n".join(f"- **{k}**: {_literal(v)}" for k, v in checkin.facts.items())]
    for section in checkin.sections:
        blocks.append(f"## {section.heading}")
        if text := "\n".join(section.lines):
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
            blocks.append(f"{fence}text\n{text}\n{fence}")
        blocks += [f"![{section.heading}]({name})" for name in section.figures]
        marks = (f"- {'✓' if passed else '○'} `{name}`" for name, passed in section.standing.exercises.items())
        blocks += [section.score, "\n".join(marks)]
        if section.notes:
            blocks += [_("### My notes"), section.notes]
    return "\n\n".join(filter(None, [*blocks, "---", _(FOOTER)])) + "\n"


def card(checkin: CheckIn) -> str:
    """One self-contained HTML page. It shortens what the post gives in full."""
    environment = jinja2.Environment(autoescape=True, loader=jinja2.FileSystemLoader(Path(__file__).parent))
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    environment.filters["markdown"] = mistune.create_markdown(escape=True, hard_wrap=True)
    share = {what: max(amount // len(checkin.sections), 1) for what, amount in CARD.items()}
    template = environment.get_template("card.html")
    return template.render(checkin=checkin, share=share, lang=language(), notes=_("My notes"), footer=_(FOOTER))


def save(checkin: CheckIn, workspace: Path, stem: str) -> Path:
    """Write a new folder under `checkins`. An earlier post, which the learner may have edited, is left alone."""
    names = itertools.chain([stem], (f"{stem}_{count}" for count in itertools.count(2)))
    folder = next(path for name in names if not (path := workspace / "checkins" / name).exists())
    with replacing(folder) as scratch:
        scratch.mkdir()
        (scratch / "post.md").write_text(post(checkin), encoding="utf-8", errors="replace")
        (scratch / "card.html").write_text(card(checkin), encoding="utf-8", errors="replace")
        for section in checkin.sections:
            for name, content in section.figures.items():
                (scratch / name).write_bytes(content)
    return folder
