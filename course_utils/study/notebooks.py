"""Reading and writing notebook files."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from course_utils.errors import CourseError
from course_utils.files import read_text, replacing


def read_notebook(file: Path) -> Any:
    """A notebook in format 4."""
    import nbformat

    text = read_text(file)
    try:
        return nbformat.reads(text, as_version=4)
    except (ValueError, AttributeError, KeyError, TypeError, nbformat.ValidationError):
        raise CourseError(f"{file} is damaged, or is not a notebook.") from None


def write_notebook(file: Path, notebook: Any) -> None:
    """Write a notebook as Jupyter does, all or nothing."""
    import nbformat

    with replacing(file) as scratch:
        scratch.write_bytes((nbformat.writes(notebook) + "\n").encode("utf-8"))


def clear_outputs(notebook: Any) -> Any:
    """Drop the outputs and execution counts, in place, and return the notebook."""
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    return notebook
