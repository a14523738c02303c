"""What the learner has run and passed, in `WORKSPACE/.course/progress.sqlite`.

SQLite gives what the record needs: a write happens whole or not at all, and two notebooks take turns.
"""

from __future__ import annotations

import hashlib
import io
import json
import os
import platform
import sqlite3
import sys
import tokenize
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from course_utils import runtime
from course_utils.errors import CourseError
from course_utils.study.workspace import RECORDS, find_workspace

VERSION = 1
SCHEMA = f"""
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS attempts (item TEXT NOT NULL, passed INTEGER NOT NULL, time TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS runs (cell TEXT PRIMARY KEY, time TEXT NOT NULL, setup TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    PRAGMA user_version = {VERSION};
    COMMIT;
"""  # not a message
PLACE = "place:"  # before a notebook's path, as the name of a setting
LIBRARIES = {"MindSpore": "mindspore", "Paddle": "paddle", "NumPy": "numpy"}


@dataclass(frozen=True)
class CellRun:
    """When a cell ran without an error, and on what: the device, and the versions that were loaded."""

    time: datetime
    device: str
    versions: dict[str, str]


@dataclass(frozen=True)
class Place:
    """The cell that the learner last ran in a notebook: its path within the workspace, and the cell's id."""

    path: str
    cell: str


@dataclass(frozen=True)
class Progress:
    """A workspace's record. An item such as "01.pad" stays passed, whatever the learner tries afterwards."""

    passed: frozenset[str] = frozenset()
    runs: dict[str, CellRun] = field(default_factory=dict)
    name: str = ""
    places: tuple[Place, ...] = ()  # the latest first

    def run_of(self, cell: Mapping[str, Any]) -> CellRun | None:
        """The learner's run that left this saved cell, if one did."""
        keys = (f"{cell.get('execution_count')}:{digest}" for digest in _digests(cell["source"]))
        return next(filter(None, map(self.runs.get, keys)), None)

    def last_ran(self, source: str) -> float:
        """When this code last ran, as a timestamp, or 0."""
        digests = _digests(source)
        return max((run.time.timestamp() for key, run in self.runs.items() if key.endswith(digests)), default=0)


def _without_comments(source: str) -> str:
    try:
        tokens = list(tokenize.generate_tokens(io.StringIO(source + "\n").readline))
    except (tokenize.TokenError, SyntaxError):  # as for some of IPython's own syntax
        return source
    return " ".join(token.string for token in tokens if token.type not in (tokenize.COMMENT, tokenize.NL))


def _digests(source: str) -> tuple[str, ...]:
    """Of a cell's text, and of its code alone, which a comment or a blank line does not change."""
    forms = (source.strip(), _without_comments(source.strip()))
    return tuple(hashlib.sha256(form.encode("utf-8", "replace")).hexdigest()[:24] for form in forms)


def _now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def record_file(workspace: Path) -> Path:
    """Where a workspace keeps its record."""
    return workspace / RECORDS / "progress.sqlite"


@contextmanager
def _database(workspace: Path) -> Iterator[sqlite3.Connection]:
    file = record_file(workspace)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(file, timeout=30)) as database, database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > VERSION:
                raise CourseError("A newer version of the course wrote {file}. Update the course.", file=file)
            if version < VERSION:
                database.executescript(SCHEMA)
            yield database
    except (sqlite3.OperationalError, OSError) as error:
        raise CourseError("{file} can't be used: {error}.", file=file, error=error) from None
    except sqlite3.DatabaseError:
        raise CourseError(
            "{file} is damaged. Move it away and run your notebooks again: your answers are in them.", file=file
        ) from None


def is_recording() -> bool:
    """Whether this is the learner at work. `course run` and the tests set `COURSE_PROGRESS=off`."""
    return os.environ.get("COURSE_PROGRESS", "on").lower() != "off"


def record_attempt(item: str, passed: bool) -> None:
    """Note an answer to an exercise or a question."""
    if is_recording():
        with _database(find_workspace()) as database:
            database.execute("INSERT INTO attempts VALUES (?, ?, ?)", (item, passed, _now()))


def record_run(workspace: Path, source: str, execution_count: int | None) -> None:
    """Note that a cell has just run in this process. Only digests of its code are kept."""
    loaded = {name: getattr(sys.modules.get(module), "__version__", "") for name, module in LIBRARIES.items()}
    versions = {"Python": platform.python_version(), **{name: str(text) for name, text in loaded.items() if text}}
    setup = {"device": runtime.device() if "MindSpore" in versions else "CPU", "versions": versions}
    with _database(workspace) as database:
        rows = [(f"{execution_count}:{digest}", _now(), json.dumps(setup)) for digest in _digests(source)]
        database.executemany("INSERT OR REPLACE INTO runs VALUES (?, ?, ?)", rows)


def load_ipython_extension(shell: Any) -> None:
    """Note each cell that a notebook runs inside a workspace. `runtime.setup` has IPython call this, once.

    The lessons are seeded, so a learner's outputs can equal ours to the byte. Only this record tells them apart.
    """
    workspace = find_workspace()

    def after_cell(result: Any) -> None:
        if result is not None and result.success and result.execution_count:
            with suppress(CourseError):  # `check` and `course progress` report it, and once is enough
                record_run(workspace, result.info.raw_cell, result.execution_count)

    inside = Path.cwd().resolve().is_relative_to(workspace) and (workspace / RECORDS).is_dir()
    if inside and is_recording():
        shell.events.register("post_run_cell", after_cell)


def remember_name(workspace: Path, name: str) -> None:
    """Keep the name that check-ins carry."""
    with _database(workspace) as database:
        database.execute("INSERT OR REPLACE INTO settings VALUES ('name', ?)", (name,))


def remember_place(workspace: Path, place: Place) -> None:
    """Keep where the learner is, for the home page to lead back to."""
    with _database(workspace) as database:
        database.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (PLACE + place.path, place.cell))


def read_progress(workspace: Path) -> Progress:
    """The record, which is empty in a new workspace. Reading creates nothing."""
    if not record_file(workspace).exists():
        return Progress()
    with _database(workspace) as database:
        passed = frozenset(item for (item,) in database.execute("SELECT item FROM attempts WHERE passed"))
        runs = {
            cell: CellRun(datetime.fromisoformat(time), **json.loads(setup))
            for cell, time, setup in database.execute("SELECT * FROM runs")
        }
        settings = dict(database.execute("SELECT * FROM settings ORDER BY rowid DESC"))  # a replaced row is a new one
    places = [Place(name.removeprefix(PLACE), cell) for name, cell in settings.items() if name.startswith(PLACE)]
    return Progress(passed, runs, settings.get("name", ""), tuple(places))
