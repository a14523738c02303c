"""What the kernels, JupyterLab and the doctor's probes inherit."""

from __future__ import annotations

import os
import sysconfig
from pathlib import Path

import course_utils

PATH_SETTINGS = ("COURSE_HOME", "COURSE_MODEL", "COURSE_DATA_MIRROR")


def child_environment(**settings: str) -> dict[str, str]:
    """The environment for a process that starts in another folder, and must still find what this one finds."""
    env = {**os.environ, **settings}
    for name in PATH_SETTINGS:
        if env.get(name) and "://" not in env[name]:
            env[name] = str(Path(env[name]).expanduser().absolute())
    # Lessons call `msrun` and `course`, which are not on the PATH if the environment was never activated.
    env["PATH"] = os.pathsep.join(filter(None, [sysconfig.get_path("scripts"), env.get("PATH")]))
    checkout = Path(course_utils.__file__).absolute().parents[1]
    if (checkout / "notebooks").is_dir() and (checkout / "pyproject.toml").is_file():  # it may not be installed
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(checkout), env.get("PYTHONPATH")]))
    return env
