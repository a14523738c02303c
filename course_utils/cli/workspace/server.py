"""The home page's half in Jupyter's server. The other half is `extensions/course-home`, in the browser."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import APIHandler
from jupyter_server.utils import url_path_join
from tornado import web

from course_utils.cli.workspace.copies import start_over
from course_utils.errors import CourseError, explain
from course_utils.messages import _
from course_utils.study import home
from course_utils.study.lessons import lesson_number
from course_utils.study.plan import choose, plan_file, read_plan
from course_utils.study.progress import Place, read_progress, remember_place
from course_utils.study.standing import standings
from course_utils.study.workspace import find_workspace

Fields = dict[str, Any]
WORKER = ThreadPoolExecutor(1)  # one job at a time, while the server goes on serving the kernels


def _words(workspace: Path, asked: Fields) -> Fields:
    unreachable = _("JupyterLab's server does not answer. Run `course start` again.")
    return {"home": _("Course home"), "unreachable": unreachable}


def _page(workspace: Path, asked: Fields) -> Fields:
    return {"html": home.page(workspace)}


def _place(workspace: Path, asked: Fields) -> Fields:
    if (workspace / asked["path"]).resolve().is_relative_to(workspace):
        remember_place(workspace, Place(asked["path"], asked["cell"]))
    return {}


def _check_in(workspace: Path, asked: Fields) -> Fields:
    from course_utils.study.checkin import write_checkin  # with matplotlib, which the page must not wait for

    kind, _space, day = asked["what"].partition(" ")
    days = read_plan(plan_file(None, workspace)) if day else {}
    numbers, of_plan = choose(days, [], int(day)) if day else choose(days, [kind], None)
    return {"html": home.after_checkin(workspace, write_checkin(workspace, numbers, of_plan, asked["name"]))}


def _start_over(workspace: Path, asked: Fields) -> Fields:
    number = lesson_number(asked["lesson"])
    in_use = standings(workspace, read_progress(workspace))[number].file
    fresh, kept = start_over(workspace, number, in_use)
    remember_place(workspace, Place(fresh.relative_to(workspace).as_posix(), ""))
    stale = [file.relative_to(workspace).as_posix() for file in {fresh, in_use}]
    return {"html": home.after_starting_over(workspace, fresh, kept), "close": stale}


JOBS: dict[str, Callable[[Path, Fields], Fields]] = {
    "words": _words,
    "page": _page,
    "place": _place,
    "check-in": _check_in,
    "start-over": _start_over,
}


def do(job: str, asked: Fields) -> Fields:
    """One of `JOBS`. What the learner can put right comes back as a piece of the page."""
    workspace = find_workspace()
    try:
        return JOBS[job](workspace, asked)
    except (CourseError, OSError) as error:
        return {"html": home.refusal(workspace, explain(error))}


class Handler(APIHandler):
    """Behind JupyterLab's own token."""

    auth_resource = "contents"

    @web.authenticated
    @authorized
    async def post(self, job: str) -> None:
        """Do a job, and answer in JSON."""
        self.finish(await asyncio.get_running_loop().run_in_executor(WORKER, do, job, self.get_json_body() or {}))


def _load_jupyter_server_extension(server: Any) -> None:
    """Jupyter calls this for each module in `jpserver_extensions`."""
    route = url_path_join(server.base_url, "course", f"({'|'.join(JOBS)})")
    server.web_app.add_handlers(".*$", [(route, Handler)])
