"""Opening JupyterLab on a workspace."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from course_utils.files import write_json
from course_utils.study import lessons
from course_utils.study.jobs import child_environment
from course_utils.study.workspace import RECORDS

LOCALES = {"en": "en", "zh": "zh_CN"}


def lab_command(workspace: Path, lang: str, extra: Sequence[str] = ()) -> list[str]:
    """JupyterLab on loopback, with its usual token, showing the first lesson."""
    first = next(iter(lessons.lesson_files(lang, workspace).values()))
    defaults: dict[tuple[str, ...], str] = {
        ("--ServerApp.ip", "--ip"): "127.0.0.1",
        ("--ServerApp.root_dir", "--notebook-dir"): str(workspace),
        ("--LabApp.default_url",): f"/lab/tree/{quote(first.relative_to(workspace).as_posix())}",
    }
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # as in most containers, where Jupyter would refuse to start
        defaults["--ServerApp.allow_root", "--allow-root"] = "True"
    given = {flag.partition("=")[0] for flag in extra}  # Jupyter refuses an option that comes twice
    ours = [f"{names[0]}={value}" for names, value in defaults.items() if given.isdisjoint(names)]
    return [sys.executable, "-m", "jupyterlab", *ours, *extra]


def lab_environment(workspace: Path, lang: str) -> dict[str, str]:
    """Give the workspace settings of its own, which begin as a copy of the user's, and put the menus in `lang`."""
    from jupyter_core.paths import jupyter_config_dir

    folder = workspace / RECORDS / "jupyterlab"
    settings = folder / "settings"
    users = Path(os.environ.get("JUPYTERLAB_SETTINGS_DIR") or Path(jupyter_config_dir(), "lab", "user-settings"))
    if not settings.exists() and users.is_dir():
        shutil.copytree(users, settings)
    plugins = settings / "@jupyterlab"
    write_json(plugins / "translation-extension" / "plugin.jupyterlab-settings", {"locale": LOCALES[lang]})
    if not (news := plugins / "apputils-extension" / "notification.jupyterlab-settings").exists():
        write_json(news, {"fetchNews": "false"})  # or else a question about Jupyter's news covers the lesson
    return child_environment(
        COURSE_WORKSPACE=str(workspace),
        COURSE_LANG=lang,
        JUPYTERLAB_SETTINGS_DIR=str(settings),
        JUPYTERLAB_WORKSPACES_DIR=str(folder / "layouts"),
        JUPYTER_PREFER_ENV_PATH="1",  # this environment's kernel, and not a "python3" that the user has registered
    )


def open_lab(workspace: Path, lang: str, extra: Sequence[str] = ()) -> int:
    """Hand the terminal over to JupyterLab, so that Ctrl-C and the exit code are its own."""
    command, env = lab_command(workspace, lang, extra), lab_environment(workspace, lang)
    sys.stdout.flush()
    if os.name == "posix":
        os.execve(command[0], command, env)
    signal.signal(signal.SIGINT, lambda *unused: None)  # Windows can't replace a process, so wait beside it
    return subprocess.call(command, env=env)
