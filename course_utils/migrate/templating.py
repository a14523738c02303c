"""The files in templates/, which become the scripts and the README of a migrated folder."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import jinja2

TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


def render(file_name: str, /, **values: Any) -> str:
    """The text of the file of that name."""
    return TEMPLATES.get_template(f"{file_name}.jinja").render(values)
