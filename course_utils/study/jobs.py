"""Starting other programs, such as `msrun` from a notebook, so that none can hang or leave workers behind."""

from __future__ import annotations

import os
import socket
import subprocess
import sysconfig
import tempfile
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from course_utils.errors import CourseError
from course_utils.files import PathLike
from course_utils.messages import _

PATH_SETTINGS = ("COURSE_HOME", "COURSE_MODEL", "COURSE_DATA_MIRROR")


def child_environment(**settings: str) -> dict[str, str]:
    """The environment for a process that starts in another folder, and must still find what this one finds."""
    env = {**os.environ, **settings}
    for name in PATH_SETTINGS:
        if env.get(name) and "://" not in env[name]:
            env[name] = str(Path(env[name]).expanduser().absolute())
    # Lessons call `msrun` and `course`, which are not on the PATH if the environment was never activated.
    env["PATH"] = os.pathsep.join(filter(None, [sysconfig.get_path("scripts"), env.get("PATH")]))
    checkout = Path(__file__).absolute().parents[2]
    if (checkout / "notebooks").is_dir() and (checkout / "pyproject.toml").is_file():  # it may not be installed
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(checkout), env.get("PYTHONPATH")]))
    return env


def kill_trees(processes: Iterable[psutil.Process]) -> None:
    """Kill these processes and all that they started. Killing a group would miss workers, which have their own."""
    doomed = list(processes)
    for process in list(doomed):
        with suppress(psutil.NoSuchProcess):
            doomed += process.children(recursive=True)
    for process in doomed:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def free_port() -> int:
    """A loopback port that nothing is using, so that classmates on one server don't meet each other's workers."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def run_job(command: Sequence[str], folder: PathLike, seconds: float = 600, **settings: str) -> str:
    """Run a command in `folder` with further environment variables, and return what it printed.

    However it ends, the processes that it started end too.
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
            kill_trees([job, *started])  # `started` has those whose parent is gone
            job.wait()
        log.seek(0)
        printed = log.read().decode("utf-8", errors="replace")
    if code == 0:
        return printed
    if code is None:
        outcome = _("`{command}` was stopped after {seconds:g} seconds.", command=" ".join(command), seconds=seconds)
    else:
        outcome = _("`{command}` failed with exit code {code}.", command=" ".join(command), code=code)
    last_lines = "\n".join(printed.splitlines()[-30:])
    raise CourseError("{outcome} It last printed:\n{last_lines}", outcome=outcome, last_lines=last_lines)
