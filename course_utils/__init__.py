"""What the lessons and the `course` command share. Importing it loads no framework."""

from __future__ import annotations

import sys
from typing import Any

__version__ = "0.1.0"

if "ipykernel.zmqshell" in sys.modules:  # in a notebook: a check-in must tell the learner's outputs from ours
    from course_utils.study.progress import watch_cells

    watch_cells(sys.modules["IPython"].get_ipython())


def __getattr__(name: str) -> Any:
    # Resolved on first use, so that `course --help` does not wait for NumPy.
    if name == "load_reader":
        from course_utils.readers import load_reader

        return load_reader
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
