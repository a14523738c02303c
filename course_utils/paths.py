"""Where the course keeps its cache, and where its own lessons and data are."""

from __future__ import annotations

import os
from pathlib import Path


def home() -> Path:
    """The cache for datasets and the base model."""
    return Path(os.environ.get("COURSE_HOME") or "~/.cache/mindspore-paddle-course").expanduser().absolute()


def bundled(name: str) -> Path:
    """The shipped `data`, `docs` or `notebooks` folder: inside an installed package, beside it in a checkout."""
    package = Path(__file__).parent
    installed = package / "bundled" / name
    return installed if installed.is_dir() else package.parent / name
