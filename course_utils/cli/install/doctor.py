"""Running each probe in a process of its own, so that a crash in a framework is a finding and not the end."""

from __future__ import annotations

import json
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from course_utils.cli.install.system import fix_for
from course_utils.messages import _
from course_utils.study.jobs import child_environment

PATIENCE_SECONDS = 300  # a first import compiles thousands of files
ILLEGAL_INSTRUCTION = (-signal.SIGILL, 0xC000001D)  # the exit code on Linux and macOS, and on Windows


def examine(name: str, workspace: Path) -> tuple[str, str]:
    """The status ("ok", "warning" or "failed") and the message of one of `probes.PROBES`."""
    command = [sys.executable, "-m", "course_utils.cli.install.probes", name]
    env = child_environment(COURSE_WORKSPACE=str(workspace))
    with tempfile.TemporaryDirectory() as empty:  # where no file of the user's can hide a library
        try:
            done = subprocess.run(command, cwd=empty, env=env, capture_output=True, timeout=PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            return "failed", _("No answer in five minutes. Close other programs, and try again.")
    if done.returncode == 0:
        for line in reversed(done.stdout.splitlines()):
            if line.startswith(b'["'):
                status, message = json.loads(line)
                return status, message
    if done.returncode in ILLEGAL_INSTRUCTION:
        return "failed", _("Illegal instruction: this build needs a newer processor. Use another machine.")
    errors = done.stderr.decode(errors="replace")
    last_words = " ".join(errors.strip().splitlines()[-1:])[:300]
    crash = _("Crashed with code {code}. {output}", code=done.returncode, output=last_words)
    return "failed", f"{crash}\n{fix_for(errors)}"
