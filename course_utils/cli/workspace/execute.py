"""Executing a lesson without a browser."""

from __future__ import annotations

import re
import tempfile
import time
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError

from course_utils.messages import _
from course_utils.study.jobs import child_environment
from course_utils.study.notebooks import clear_outputs, read_notebook


@dataclass(frozen=True)
class Execution:
    """An executed notebook. `failure` shows the cell that failed and its error, and is empty if none did."""

    notebook: Any
    seconds: float
    failure: str = ""


def _coalesce(outputs: list[Any]) -> list[Any]:
    """Join neighbouring pieces of a stream. nbclient's own option also moves text up past the figures."""
    joined: list[Any] = []
    for output in outputs:
        if joined and output.output_type == "stream" and joined[-1].get("name") == output.name:
            joined[-1].text += output.text
        else:
            joined.append(output)
    return joined


def _execute(client: NotebookClient, log: Path) -> str:
    cells = [(index, cell) for index, cell in enumerate(client.nb.cells) if cell.cell_type == "code"]
    for count, (index, cell) in enumerate(cells, 1):
        try:
            client.execute_cell(cell, index)  # cell by cell, because `execute` swallows Ctrl-C
        except CellExecutionError as error:
            trace = [line for output in cell.outputs for line in output.get("traceback", [])]
            reason = re.sub(r"\x1b\[[0-9;]*m", "", "\n".join(trace)) or f"{error.ename}: {error.evalue}"
        except DeadKernelError:
            last_words = log.read_text(encoding="utf-8", errors="replace").splitlines()[-10:]
            reason = "\n".join([_("The kernel died, perhaps for lack of memory."), *last_words])
        else:
            continue
        heading = _("Code cell {number} of {total}:", number=count, total=len(cells))
        return f"{heading}\n\n{cell.source}\n\n{reason}"
    return ""


def run_notebook(file: Path, lang: str = "en") -> Execution:
    """Run a notebook in a fresh kernel and an empty folder, up to its first error. The file stays as it is."""
    notebook = clear_outputs(read_notebook(file))
    # With no folders to search, "python3" can only mean this interpreter, whatever kernels the user has registered.
    manager = AsyncKernelManager(kernel_name="python3", kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    client = NotebookClient(notebook, km=manager, record_timing=False, startup_timeout=300, iopub_timeout=60)
    env = child_environment(COURSE_PROGRESS="off", COURSE_LANG=lang)
    # On Windows zmq says that it starts a thread of its own, which is harmless.
    warnings.filterwarnings("ignore", "Proactor event loop", RuntimeWarning)  # not a message
    started = time.perf_counter()
    with tempfile.TemporaryDirectory(prefix="course-run-") as scratch:
        folder, log = Path(scratch, "work"), Path(scratch, "kernel.log")
        folder.mkdir()
        with log.open("wb") as stream:
            options = {"cwd": str(folder), "env": env, "stdout": stream, "stderr": stream}
            with client.setup_kernel(cleanup_kc=True, **options):
                failure = _execute(client, log)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = _coalesce(cell.outputs)
    return Execution(notebook, time.perf_counter() - started, failure)
