import os
import subprocess
import sys

import pytest

from course_utils.study import lessons
from course_utils.study.notebooks import read_notebook, tags


@pytest.fixture
def run_script(tmp_path):
    """`run_script("04", NAME="value")` runs a lesson's closing script as a file, where the course can't be imported."""

    def run(number, **settings):
        (cell,) = [cell for cell in read_notebook(lessons.lesson_file(number)).cells if "script" in tags(cell)]
        (tmp_path / "script.py").write_text(cell.source, encoding="utf-8")
        (tmp_path / "course_utils.py").write_text("raise ImportError('the script must stand alone')", encoding="utf-8")
        env = {**os.environ, "PYTHONIOENCODING": "utf-8", **{name: str(value) for name, value in settings.items()}}
        command = [sys.executable, "script.py"]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, encoding="utf-8", errors="replace")
        assert done.returncode == 0, done.stderr[-3000:]
        return done.stdout

    return run
