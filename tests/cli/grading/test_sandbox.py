import os
import sys

import pytest

from course_utils.cli.grading import sandbox
from course_utils.cli.install import probes
from course_utils.errors import CourseError


@pytest.mark.parametrize(("system", "fix"), [("win32", "wsl --install"), ("darwin", "virtual"), ("linux", "apt")])
def test_the_first_line_of_a_refusal_says_what_to_do_on_this_system(monkeypatch, system, fix):
    monkeypatch.setattr(sys, "platform", system)
    monkeypatch.setattr(sandbox.shutil, "which", lambda name: None)
    with pytest.raises(CourseError) as caught:
        sandbox.sandbox_command([])
    assert fix in str(caught.value).splitlines()[0]


@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is Linux's")
@pytest.mark.parametrize(("switch", "fix"), [("1", "sysctl -w"), ("0", "container")])
def test_the_doctor_warns_of_a_blocked_bubblewrap_with_its_words_and_the_fix(tmp_path, monkeypatch, switch, fix):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\nexit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    (tmp_path / "switch").write_text(f"{switch}\n")
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(sandbox, "APPARMOR_SWITCH", tmp_path / "switch")
    status, message = probes.outcome("Sandbox")
    assert status == "warning" and fix in message and "uid map" in message
