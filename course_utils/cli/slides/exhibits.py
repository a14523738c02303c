"""What a slide shows, as HTML: code, outputs and pictures."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from course_utils.cli.slides.markup import blocks
from course_utils.files import check_input
from course_utils.study.notebooks import printed_lines
from course_utils.study.rendering import cleaned

CODE_COLUMNS, OUTPUT_LINES, OUTPUT_CHARACTERS = 80, 14, 700
PICTURES = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".gif": "image/gif"}
PICTURES |= {".webp": "image/webp", ".svg": "image/svg+xml"}
# All that the course's diagrams are made of. They go into the page as shapes, so that their labels can be enlarged.
DIAGRAM = re.compile(
    r'<svg xmlns="[^"]*" width="\d+" height="\d+" viewBox="[\d ]+" font-family="[^"<>]*">\s*'
    r"(<(rect|polyline|path|text)( (?!on)[a-z-]+=\"[^\"<>]*\")+(/>|>[^<]*</text>)\s*)+</svg>\s*"
)


@dataclass(frozen=True)
class Part:
    """One thing on a slide. `kind` is its class in deck.css, and tells deck.js where a full slide may be divided."""

    kind: str
    html: str


def _comments_above(line: str) -> list[str]:
    """A long line's closing comment gets a line of its own, so that the code need not wrap."""
    found = re.fullmatch(r"""( *)((?:[^#"']|"[^"]*"|'[^']*')+?)  (# .*)""", line)
    is_long = len(line.encode("gb18030", "replace")) > CODE_COLUMNS
    return [found[1] + found[3], found[1] + found[2]] if found and found[2].strip() and is_long else [line]


def listing(source: str) -> Part:
    """Highlighted code, with an element for each line. One that wraps goes on under its own indent."""
    lines = [part for line in source.expandtabs(4).split("\n") for part in _comments_above(line)]
    coloured = highlight("\n".join(lines), PythonLexer(stripnl=False), HtmlFormatter(nowrap=True)).split("\n")
    rows = []
    for before, line, html in zip(["start", *lines], lines, coloured):
        if line.strip():
            indent, gap = len(line) - len(line.lstrip()), "" if before.strip() else " gap"
            rows.append(f'<div class="line{gap}" style="--indent:{indent}">{html}</div>')  # not a message
    return Part("code", "".join(rows))


def printed(text: str, *, is_error: bool = False) -> Part:
    """Text as a terminal would leave it, with the middle of a long one left out."""
    lines, kind = printed_lines(text), "line error" if is_error else "line"  # not a message
    if len(lines) > OUTPUT_LINES:
        lines = [*lines[: OUTPUT_LINES // 2], "…", *lines[-OUTPUT_LINES // 2 + 1 :]]
    lines = [line if len(line) <= OUTPUT_CHARACTERS else line[:OUTPUT_CHARACTERS] + "…" for line in lines]
    return Part("printed", "".join(f'<div class="{kind}">{escape(line) or " "}</div>' for line in lines))


def _picture(kind: str, content: bytes, description: str = "") -> Part:
    if kind == "image/svg+xml" and DIAGRAM.fullmatch(svg := content.decode(errors="replace")):
        return Part("diagram", svg.replace("<svg ", f'<svg role="img" aria-label="{escape(description)}" ', 1))
    address = f"data:{kind};base64,{base64.b64encode(content).decode()}"
    return Part("picture", f'<img src="{address}" alt="{escape(description)}">')


def _stored_picture(data: dict[str, Any], description: str = "") -> Part | None:
    for kind in PICTURES.values():
        if kind in data:
            is_text = data[kind].lstrip().startswith("<")
            return _picture(kind, data[kind].encode() if is_text else base64.b64decode(data[kind]), description)
    return None


def linked_picture(image: Any, cell: Any, folders: list[Path]) -> Part | None:
    """The picture of a Markdown cell's `<img>`: pasted into it, or a file in one of `folders`. Nothing is fetched."""
    address, description = unquote(image.get("src", "")), image.get("alt", "")
    if address.startswith("attachment:"):
        return _stored_picture(cell.get("attachments", {}).get(address.partition(":")[2], {}), description)
    if inside := re.fullmatch(r"data:([\w/+]+);base64,(.*)", address, re.DOTALL):
        return _stored_picture({inside[1]: inside[2]}, description)
    if re.match(r"\w\w+:|[/\\]{2}", address):  # on the web, or on another computer
        return None
    for file in (folder / address.replace("\\", "/") for folder in folders):
        if file.suffix.lower() in PICTURES and file.is_file():
            return _picture(PICTURES[file.suffix.lower()], check_input(file).read_bytes(), description)
    return None


def outputs(cell: Any) -> Iterator[Part]:
    """What a cell gave, without warnings and progress bars."""
    text = ""
    for output in cell.get("outputs", []):
        if output.output_type == "stream":
            text += "" if output.name == "stderr" else output.text
            continue
        if text.strip():
            yield printed(text)
        text, data = "", output.get("data", {})
        page = cleaned(data.get("text/html", ""))
        for image in page("img"):
            image.extract()
            if linked := linked_picture(image, cell, []):
                yield linked
        if picture := _stored_picture(data):
            yield picture
        elif page.get_text().strip():
            yield Part("result", str(page))
        elif written := data.get("text/markdown") or data.get("text/latex"):
            html = "".join(str(block) for block in blocks(written) if block.name != "img")
            yield Part("result" if "text/markdown" in data else "formula", html)
        elif output.output_type == "error":
            yield printed(f"{output.ename}: {output.evalue}", is_error=True)
        elif not re.match(r"\[?<.*>\]?$|Text\(|$", data.get("text/plain", "")):  # as a plotting call returns
            yield printed(data["text/plain"])
    if text.strip():
        yield printed(text)
