"""Opening JupyterLab on a workspace."""

from __future__ import annotations

import os
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from course_utils.files import write_json
from course_utils.study.jobs import child_environment
from course_utils.study.workspace import LAB_SETTINGS, LOCALE_SETTING

LOCALES = {"en": "en", "zh": "zh_CN"}


def lab_command(workspace: Path, extra: Sequence[str] = ()) -> list[str]:
    """JupyterLab on loopback, with its usual token and the course's home page."""
    given = {flag.partition("=")[0] for flag in extra}  # Jupyter refuses an option that comes twice
    root = ("--ServerApp.root_dir", "--notebook-dir")
    defaults: dict[tuple[str, ...], str] = {("--ServerApp.ip", "--ip"): "127.0.0.1", root: str(workspace)}
    if given.isdisjoint(root):  # the home page's links begin at the workspace
        defaults["--ServerApp.jpserver_extensions",] = f"{__package__}.server=True"
        defaults["--LabApp.extra_labextensions_path",] = str(Path(__file__).with_name("extensions"))
    if os.name == "posix" and not sys.stdout.isatty():
        # Jupyter's terminal would then be a login shell, whose /etc/profile takes `course` off the PATH.
        defaults["--ServerApp.terminado_settings",] = f"shell_command={shlex.quote(os.environ.get('SHELL') or 'sh')}"
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # as in most containers, where Jupyter would refuse to start
        defaults["--ServerApp.allow_root", "--allow-root"] = "True"
    ours = [f"{names[0]}={value}" for names, value in defaults.items() if given.isdisjoint(names)]
    return [sys.executable, "-m", "jupyterlab", *ours, *extra]


def lab_environment(workspace: Path, lang: str) -> dict[str, str]:
    """Give the workspace settings of its own, which begin as a copy of the user's, and put the menus in `lang`."""
    from jupyter_core.paths import jupyter_config_dir

    settings = workspace / LAB_SETTINGS
    users = Path(os.environ.get("JUPYTERLAB_SETTINGS_DIR") or Path(jupyter_config_dir(), "lab", "user-settings"))
    if not settings.exists() and users.is_dir():
        shutil.copytree(users, settings)
    write_json(workspace / LOCALE_SETTING, {"locale": LOCALES[lang]})
    if not (news := settings / "@jupyterlab" / "apputils-extension" / "notification.jupyterlab-settings").exists():
        write_json(news, {"fetchNews": "false"})  # or else a question about Jupyter's news covers the lesson
    return child_environment(
        COURSE_WORKSPACE=str(workspace),
        COURSE_LANG=lang,
        JUPYTERLAB_SETTINGS_DIR=str(settings),
        JUPYTERLAB_WORKSPACES_DIR=str(settings.with_name("layouts")),
        JUPYTER_PREFER_ENV_PATH="1",  # this environment's kernel, and not a "python3" that the user has registered
    )


def open_lab(workspace: Path, lang: str, extra: Sequence[str] = ()) -> int:
    """Hand the terminal over to JupyterLab, so that Ctrl-C and the exit code are its own."""
    command, env = lab_command(workspace, extra), lab_environment(workspace, lang)
    sys.stdout.flush()
    if os.name == "posix":
        os.execve(command[0], command, env)
    signal.signal(signal.SIGINT, lambda *unused: None)  # Windows can't replace a process, so wait beside it
    return subprocess.call(command, env=env)
