"""A lesson as one HTML file of reveal.js slides, with everything inside it."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from importlib.resources import files
from typing import Any

from jinja2 import Template
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbconvert.filters import ansi2html
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from course_utils.study.formulas import mathml
from course_utils.study.lessons import edition_folder
from course_utils.study.notebooks import NOTES_TAG, tags

FOLDED_TAG = "hide-cell"  # a cell that only guards the lesson's claims
SLIDE_LINES, LINE_WIDTH, FIGURE_LINES = 19, 95, 12
MARKDOWN = MarkdownIt("commonmark").enable("table")
MARKDOWN.use(dollarmath_plugin, double_inline=True, renderer=lambda tex, options: mathml(tex, options["display_mode"]))


@dataclass(frozen=True)
class Block:
    """HTML that stays on one slide, and about how many lines it takes. A heading begins a slide."""

    html: str
    lines: float
    heading: bool = False


def _lines(text: str) -> int:
    return sum(1 + len(line.encode("gb18030")) // LINE_WIDTH for line in text.splitlines())  # Chinese is twice as wide


def _markdown_blocks(source: str) -> Iterator[Block]:
    pending = []
    for token in MARKDOWN.parse(source):
        pending.append(token)
        if token.level == 0 and token.nesting <= 0:  # the end of a paragraph, list, table or formula
            html = MARKDOWN.renderer.render(pending, MARKDOWN.options, {})
            html = re.sub(r'<a href="(?!https?:)[^"]*"', "<a", html)  # the other lessons are not beside the slides
            text = "\n".join(part.content for part in pending if part.content)
            rows = 1.3 * html.count("<tr>") + FIGURE_LINES * html.count("<img")
            yield Block(
                html,
                (rows or _lines(text.replace("\n", " ") if token.tag == "p" else text)) + 0.6,
                bool(re.fullmatch("h[1-3]", token.tag)),
            )
            pending = []


def _output_block(output: Any) -> Block:
    data = output.get("data", {})
    if "image/png" in data:
        return Block(f'<img src="data:image/png;base64,{data["image/png"].strip()}" alt="figure">', FIGURE_LINES)
    text = output.get("text") or data.get("text/plain") or f"{output.get('ename', '')}: {output.get('evalue', '')}"
    if markup := data.get("text/html") or data.get("image/svg+xml"):
        return Block(f'<div class="output">{markup}</div>', 1.2 * _lines(text) + 1)
    return Block(f'<pre class="output">{ansi2html(text)}</pre>', 0.8 * _lines(text) + 0.6)


def _blocks(notebook: Any) -> Iterator[Block]:
    for cell in notebook.cells:
        if {NOTES_TAG, FOLDED_TAG} & set(tags(cell)):
            continue
        if cell.cell_type == "markdown":
            yield from _markdown_blocks(cell.source)
        elif cell.cell_type == "code":
            code = cell.source
            parts = [Block(highlight(code, PythonLexer(), HtmlFormatter()), 0.8 * len(code.splitlines()) + 1)]
            parts += map(_output_block, cell.outputs)
            together = Block("".join(part.html for part in parts), sum(part.lines for part in parts))
            yield from [together] if together.lines <= SLIDE_LINES + 3 else parts


def split_into_slides(notebook: Any) -> list[str]:
    """Each slide's HTML. A section that needs several slides repeats its heading on them."""
    slides: list[str] = []
    heading, used = "", 0.0
    for block in _blocks(notebook):
        if block.heading:
            heading = block.html
            if slides and not used:  # two headings in a row share a slide
                slides[-1] += heading
                continue
        if block.heading or not slides or (used and used + block.lines > SLIDE_LINES):
            slides.append(heading)
            used = 0.0
        if not block.heading:
            slides[-1] += block.html
            used += block.lines
    return slides


def _with_pictures_inside(html: str, lang: str) -> str:
    def inline(link: re.Match[str]) -> str:
        content = (edition_folder(lang) / link[1]).read_bytes()
        return f'src="data:image/svg+xml;base64,{base64.b64encode(content).decode()}"'

    return re.sub(r'src="(images/\w+\.svg)"', inline, html)


def make_slides(notebook: Any, lang: str = "en") -> str:
    """The page."""
    reveal = files("sphinx_revealjs") / "_static" / "revealjs" / "dist"
    template = Template((files(__package__) / "slides.html").read_text(encoding="utf-8"))
    slides = [_with_pictures_inside(slide, lang) for slide in split_into_slides(notebook)]
    return template.render(
        title=escape(notebook.cells[0].source.partition("\n")[0].lstrip("# ")),
        lang=lang,
        slides=slides,
        styles=(reveal / "reveal.css").read_text(encoding="utf-8") + HtmlFormatter().get_style_defs(".highlight"),
        script=(reveal / "reveal.js").read_text(encoding="utf-8"),
    )
