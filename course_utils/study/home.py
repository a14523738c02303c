"""The home page: where the learner stopped, today's camp task, and the map of the course with their progress."""

from __future__ import annotations

import base64
import re
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2

from course_utils.errors import CourseError
from course_utils.messages import N_, _
from course_utils.study.lessons import parts
from course_utils.study.notebooks import parse_notebook
from course_utils.study.plan import Day, checked_in, plan_file, read_plan, todays
from course_utils.study.progress import Progress, read_progress
from course_utils.study.standing import Standing, listed, standings, tally

if TYPE_CHECKING:
    from course_utils.study.checkin import CheckIn

WORDS = {
    "title": N_("MindSpore, PaddleNLP and migration"),
    "done": N_("{done} of {count} lessons done."),
    "all_done": N_("You have finished every lesson."),
    "begin": N_("Begin lesson {lesson} · {title}"),
    "go_on": N_("Go on with lesson {lesson} · {title}"),
    "stopped": N_("You stopped at “{heading}”."),
    "camp": N_("Today in the study camp"),
    "camp_over": N_("You have checked in for the camp's last day."),
    "checked_in": N_("checked in"),
    "what": N_("Check in for"),
    "by_day": N_("A day of the camp"),
    "by_lesson": N_("One lesson"),
    "name": N_("Name or nickname"),
    "check_in": N_("Check in"),
    "ran": N_("run"),
    "not_ran": N_("not run"),
    "counts": N_("exercises {exercises} · questions {questions}"),
    "start_over": N_("Start over"),
    "about_starting_over": N_("You get a clean notebook. Your old one is kept beside it, and your passes stay."),
    "lesson": N_("Which lesson"),
    "card": N_("The check-in's card"),
    "save_card": N_("Save the card"),
    "open_post": N_("Open the post"),
    "folder": N_("The post, its pictures and the card are in {folder}."),
    "open_lesson": N_("Open the lesson"),
}


def _render(part: str, workspace: Path, **values: Any) -> str:
    """One of the macros of home.html."""
    environment = jinja2.Environment(autoescape=True, loader=jinja2.FileSystemLoader(Path(__file__).parent))
    environment.globals["say"] = lambda key, **fields: _(WORDS[key], **fields)
    environment.filters.update(tally=tally, path=lambda file: file.relative_to(workspace).as_posix())
    environment.filters["unbroken"] = lambda text: re.sub(r" (?=[\d-])", "\u00a0", text)  # a count stays by its word
    return str(getattr(environment.get_template("home.html").module, part)(**values))


def _heading_above(file: Path, cell_id: str) -> str:
    heading = ""
    with suppress(OSError, ValueError, KeyError, TypeError):  # the page must open, though a notebook is damaged
        for cell in parse_notebook(file.read_text(encoding="utf-8-sig"))["cells"]:
            if cell["cell_type"] == "markdown":
                heading = [heading, *re.findall(r"(?m)^##+ +(.+)", cell["source"])][-1]
            if cell.get("id") == cell_id:
                return heading.replace("`", "")
    return ""


def _stopped(workspace: Path, lessons: list[Standing], progress: Progress) -> tuple[Standing | None, str]:
    """The lesson that was last worked in, and the id of the cell if that is known."""
    for place in progress.places:
        for lesson in lessons:
            if lesson.file == workspace / place.path:
                return lesson, place.cell
    ran = {lesson.own_run.stat().st_mtime: lesson for lesson in lessons if lesson.own_run}
    return ran[max(ran)] if ran else None, ""


def _day_title(day: Day, lessons: dict[str, Standing]) -> str:
    topic = day.title or listed([lessons[number].title for number in day.lessons]) or _("Rest day")
    return _("Day {day} | {topic}", day=day.number, topic=topic)


def _camp(workspace: Path, lessons: dict[str, Standing]) -> dict[str, Any]:
    try:
        days, fault = read_plan(plan_file(None, workspace)), ""
    except CourseError as error:  # in the camp's own plan, which the rest of the page does not need
        days, fault = {}, str(error)
    done = checked_in(workspace)
    titles = {number: _day_title(day, lessons) for number, day in days.items()}
    return {"days": days, "titles": titles, "done": done, "today": todays(days, done, date.today()), "fault": fault}


def page(workspace: Path) -> str:
    """The page as it stands now."""
    progress = read_progress(workspace)
    lessons = standings(workspace, progress)
    stopped, cell = _stopped(workspace, list(lessons.values()), progress)
    left = [lesson for lesson in lessons.values() if not lesson.is_done]
    ahead = [lesson for lesson in left if stopped and lesson.lesson >= stopped.lesson]
    return _render(
        "page",
        workspace,
        lessons=lessons,
        parts=[(_(title), numbers) for title, _colour, numbers in parts()],
        stopped=stopped,
        cell=cell,
        heading=_heading_above(stopped.file, cell) if stopped else "",
        following=next(iter(ahead + left), None),
        camp=_camp(workspace, lessons),
        name=progress.name,
    )


def after_checkin(workspace: Path, checkin: CheckIn) -> str:
    """The card, and what to know before posting it."""
    card = base64.b64encode((checkin.folder / "card.png").read_bytes()).decode()
    return _render("after_checkin", workspace, checkin=checkin, card=f"data:image/png;base64,{card}")


def after_starting_over(workspace: Path, fresh: Path, kept: list[Path]) -> str:
    """Where the old copies are."""
    names = listed([file.relative_to(workspace).as_posix() for file in kept])
    text = _("Your old work is kept as {files}.", files=names) if kept else _("You had not worked in this lesson yet.")
    return _render("after_starting_over", workspace, fresh=fresh, text=text)


def refusal(workspace: Path, text: str) -> str:
    """Why something could not be done."""
    return _render("refusal", workspace, text=text)
