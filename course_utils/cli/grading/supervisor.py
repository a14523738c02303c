"""The grader's side of a worker process: it sends a job, and believes nothing that comes back but plain values."""

from __future__ import annotations

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import IO, Any

import psutil

from course_utils.cli.grading import worker
from course_utils.cli.grading.sandbox import PACKAGE, SCRATCH, site_folders
from course_utils.errors import CourseError
from course_utils.exercises.calling import Raised
from course_utils.exercises.values import decode
from course_utils.study.jobs import kill_trees

CRASHED = "crashed"
STARTUP_SECONDS = 300
MAX_ATTEMPTS = 12  # at one exercise in one notebook; the last ones count
FRAMEWORK_BYTES = 2**30  # an allowance where each job has to load the frameworks itself


@dataclass(frozen=True)
class Setup:
    """What workers load, and how they are confined. `sandbox` is empty with `--no-sandbox`."""

    sandbox: Sequence[str]
    frameworks: Sequence[str] = ()
    imports: Sequence[str] = ()
    memory: int = 2**30


@dataclass
class Log:
    """What happened in a job. Each entry begins with the source of the cell that it happened in."""

    attempts: list[tuple[str, list[Any]]] = field(default_factory=list)  # an answer's outcome for each input
    errors: list[tuple[str, Raised]] = field(default_factory=list)
    endings: list[tuple[str, str]] = field(default_factory=list)  # a limit's name, or `CRASHED`


def _raised(texts: Sequence[Any]) -> Raised:
    return Raised(*(str(text)[:300] for text in texts))


def _read_log(lines: Sequence[bytes], cells: Sequence[str], ending: str) -> Log:
    log, source = Log(), cells[0]
    with suppress(Exception):  # the student's code could have written anything
        for event in map(json.loads, lines):
            if "done" in event and ending == worker.FINISHED:
                return log
            source = cells[event["cell"]]
            if "error" in event:
                log.errors.append((source, _raised(event["error"])))
            if "outcomes" in event:
                results = [
                    decode(one["value"]) if "value" in one else _raised(one["raised"]) for one in event["outcomes"]
                ]
                log.attempts = [*log.attempts, (source, results)][-MAX_ATTEMPTS:]
    log.endings.append((source, CRASHED if ending == worker.FINISHED else ending))
    return log


def _kill(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        kill_trees([psutil.Process(process.pid)])
        process.wait()


def _await_start(process: subprocess.Popen[bytes], result: IO[bytes]) -> None:
    """Wait for a new worker's first byte. However long its libraries take to load, that is not the student's time."""
    deadline = time.monotonic() + STARTUP_SECONDS
    while not os.fstat(result.fileno()).st_size and process.poll() is None and time.monotonic() < deadline:
        time.sleep(0.02)


class Supervisor:
    """Runs one job at a time, each in a new process. This way works on every system."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.process: subprocess.Popen[bytes] | None = None
        self.closed = False

    def _start(self, mode: str, folder: str, **streams: Any) -> subprocess.Popen[bytes]:
        setup = self.setup
        scratch = SCRATCH if setup.sandbox else folder
        # Built afresh, since the teacher's own environment may hold tokens and passwords.
        env = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT", "LD_LIBRARY_PATH") if name in os.environ}
        env |= dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), scratch)
        env |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "PYTHONUTF8", "PYTHONDONTWRITEBYTECODE"), "1")
        env |= {"USER": "student", "MPLBACKEND": "agg", "COURSE_PROGRESS": "off"}
        env["PYTHONPATH"] = os.pathsep.join(map(str, [PACKAGE.parent, *site_folders()]))
        settings = {**vars(setup), "sandbox": None, "isolated": bool(setup.sandbox)}
        command = [*setup.sandbox, sys.executable, "-m", worker.__name__, mode, json.dumps(settings)]
        self.process = subprocess.Popen(command, env=env, cwd=folder, **streams)
        return self.process

    def _execute(self, job: IO[bytes], result: IO[bytes], seconds: float, loads: int) -> str:
        with tempfile.TemporaryDirectory(prefix="course-grade-") as folder:
            process = self._start("once", folder, stdin=job, stdout=result, stderr=subprocess.DEVNULL)
            try:
                root = psutil.Process(process.pid)
                _await_start(process, result)
                return worker.supervise(
                    lambda: process.poll() is None,
                    lambda: [root, *root.children(recursive=True)],
                    seconds,
                    lambda: self.setup.memory,
                    loads * FRAMEWORK_BYTES,
                )
            finally:
                _kill(process)

    def run(self, job: dict[str, Any]) -> Log:
        """What happened when the job ran."""
        if self.closed:
            return Log()
        with tempfile.TemporaryFile() as job_file, tempfile.TemporaryFile() as result_file:
            job_file.write(json.dumps(job).encode())
            job_file.seek(0)
            ending = self._execute(job_file, result_file, job["seconds"], len(job["frameworks"]))
            result_file.seek(0)
            written = b"" if ending == CRASHED else result_file.read(worker.MAX_FILE_BYTES)  # it broke the server
            return _read_log(written.splitlines(), job["cells"], ending)

    def close(self) -> None:
        """End the worker and whatever it started."""
        self.closed = True
        if self.process:
            _kill(self.process)


class ForkingSupervisor(Supervisor):
    """Keeps a server that has the frameworks loaded, and that forks for each job. Linux only."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._launch()

    def _launch(self) -> None:
        self.folder = tempfile.TemporaryDirectory(prefix="course-grade-")
        self.log = tempfile.TemporaryFile()  # noqa: SIM115
        self.line, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self.ready = False
        with theirs:
            self._start("serve", self.folder.name, stdin=theirs, stdout=self.log, stderr=self.log)

    def _release(self) -> None:
        if self.process:
            _kill(self.process)
        self.line.close()
        self.log.close()
        self.folder.cleanup()

    def _receive(self, seconds: float) -> str:
        try:
            self.line.settimeout(seconds)
            return self.line.recv(64).decode()
        except OSError:
            return ""

    def _execute(self, job: IO[bytes], result: IO[bytes], seconds: float, loads: int) -> str:
        if not self.ready and not self._receive(STARTUP_SECONDS):
            self.log.seek(0)
            last_words = self.log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise CourseError("Python did not start for grading: {error}", error=last_words)
        self.ready = True
        with suppress(OSError):  # the server is gone, as the next line finds
            socket.send_fds(self.line, [str(seconds).encode()], [job.fileno(), result.fileno()])
        ending = self._receive(worker.WALL_FACTOR * seconds + 30)
        if not ending and not self.closed:
            self._release()
            self._launch()
        return ending or CRASHED

    def close(self) -> None:
        """End the server and whatever it started."""
        self.closed = True
        self._release()


def new_supervisor(setup: Setup) -> Supervisor:
    """The quickest supervisor that this system allows."""
    return ForkingSupervisor(setup) if sys.platform == "linux" else Supervisor(setup)
