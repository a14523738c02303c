"""The user's own Python files: the function that returns a model, and a port written by hand."""

from __future__ import annotations

import ast
import re
import sys
from pathlib import Path
from typing import Any
from unittest.mock import patch

import paddle

from course_utils.errors import CourseError
from course_utils.files import PathLike, check_input, read_text
from course_utils.messages import N_
from course_utils.migrate.modes import with_views
from course_utils.migrate.templating import render
from course_utils.with_mindspore.exported import blaming, run_file


@with_views()
def call_function(path: PathLike, name: str) -> tuple[Any, Any, Any]:
    """Run a file and call its function. Returns the layer, the examples, and the tokenizer or None."""
    file = check_input(path).resolve()
    # As when Python runs the file: it imports what lies beside it, and its own argparse sees none of our flags.
    sys.path[:0] = [str(file.parent), str(Path.cwd())]
    with patch.object(sys, "argv", [str(file)]):
        with blaming(file):
            module = run_file(file)
        function = getattr(module, name, None)
        if not callable(function):
            own = [key for key, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__]
            message = N_("{file} has no function {name}. It defines: {names}.")
            raise CourseError(message, file=file, name=name, names=", ".join(own) or "-")
        with blaming(file):
            result = function()
    parts = list(result) if isinstance(result, (tuple, list)) else [result]
    if len(parts) not in (2, 3) or not isinstance(parts[0], paddle.nn.Layer):
        raise CourseError(
            "{name}() returned {kinds}. It must return the paddle.nn.Layer and a list of example inputs, "
            "as in `return model, [(x,)]`.",
            name=name,
            kinds=", ".join(type(part).__name__ for part in parts[:4]),
        )
    return parts[0], parts[1], parts[2] if len(parts) == 3 else None


def hand_written_source(path: PathLike) -> str:
    """The text of model.py for a user's port: the file itself, and a `load` if it has none."""
    text = re.sub(r"\A(#!.*\n)?#.*coding[:=].*", "", read_text(path))  # it is saved as UTF-8, whatever it was
    with blaming(Path(path)):
        tree = ast.parse(text, str(path))
    imported = {alias.name for node in ast.walk(tree) if isinstance(node, ast.Import) for alias in node.names}
    imported |= {"." * node.level + (node.module or "") for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
    allowed = {"mindspore", "numpy", *sys.stdlib_module_names}
    if others := sorted(name for name in imported if name.partition(".")[0] not in allowed):
        message = N_("{file} imports {names}. The folder must need only MindSpore and NumPy, so copy that code in.")
        raise CourseError(message, file=path, names=", ".join(others))
    functions = {node.name for node in tree.body if isinstance(node, ast.FunctionDef)}
    if "build" not in functions:
        raise CourseError("{file} must define `build()`, which returns the Cell.", file=path)
    return text if "load" in functions else f"{text.strip()}\n\n\n{render('load.py')}"
