"""A launcher's workers never outlive it, and a job never waits for ever."""

import sys
from contextlib import suppress

import psutil
import pytest

from course_utils.errors import CourseError
from course_utils.study.jobs import run_job

# As msrun does, it gives its worker a session of its own.
LAUNCHER = """
import pathlib, subprocess, sys, time
worker = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"], start_new_session=True)
pathlib.Path("pid").write_text(str(worker.pid))
print("worker started", flush=True)
time.sleep(float(sys.argv[1]))
sys.exit(3)
"""


def test_a_job_gets_its_settings_and_returns_what_it_printed(tmp_path):
    code = "import os, course_utils; print(os.environ['WORD'])"
    assert run_job([sys.executable, "-c", code], tmp_path, WORD="你好").strip() == "你好"


@pytest.mark.parametrize(("lasts", "limit", "outcome"), [(60, 3, "stopped after 3 seconds"), (1, 60, "exit code 3")])
def test_a_job_that_hangs_or_fails_is_reported_and_takes_its_workers_along(tmp_path, lasts, limit, outcome):
    with pytest.raises(CourseError, match=f"{outcome}. It last printed:\nworker started"):
        run_job([sys.executable, "-c", LAUNCHER, str(lasts)], tmp_path, seconds=limit)
    with suppress(psutil.NoSuchProcess):
        worker = psutil.Process(int((tmp_path / "pid").read_text(encoding="utf-8")))
        psutil.wait_procs([worker], timeout=1)
        assert worker.status() == psutil.STATUS_ZOMBIE  # dead, in a container that has not collected it
