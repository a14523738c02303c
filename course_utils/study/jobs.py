"""Running a launcher such as `msrun` from a notebook, so that it cannot hang or leave workers behind."""

from __future__ import annotations

import socket
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress

import psutil

from course_utils.errors import CourseError
from course_utils.files import PathLike
from course_utils.study.children import child_environment


def free_port() -> int:
    """A loopback port that nothing is using, so that classmates on one server don't meet each other's workers."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def run_job(command: Sequence[str], folder: PathLike, seconds: float = 600, **settings: str) -> str:
    """Run a command in `folder` with further environment variables, and return what it printed.

    However it ends, the processes that it started end too. Killing its group would miss them: each has its own.
    """
    env = child_environment(OMP_NUM_THREADS="1", PYTHONIOENCODING="utf-8", **settings)  # the workers share the cores
    with tempfile.TemporaryFile() as log:
        job = psutil.Popen(command, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        started: set[psutil.Process] = set()
        deadline = time.monotonic() + seconds
        try:
            while (code := job.poll()) is None and time.monotonic() < deadline:
                time.sleep(0.2)
                with suppress(psutil.NoSuchProcess):
                    started.update(job.children(recursive=True))
        finally:
            for process in (job, *started):
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            job.wait()
        log.seek(0)
        printed = log.read().decode("utf-8", errors="replace")
    if code != 0:
        outcome = f"was stopped after {seconds:g} seconds" if code is None else f"failed with exit code {code}"
        last_lines = "\n".join(printed.splitlines()[-30:])
        raise CourseError(f"`{' '.join(command)}` {outcome}. It last printed:\n{last_lines}")
    return printed
