"""A notebook's Markdown and HTML as plain elements, which can neither run, nor fetch, nor set their own size.

The check-in's card and the slides both read a notebook with this, so they agree on what it says.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from html import escape
from typing import Any

from bs4 import BeautifulSoup
from bs4.element import PreformattedString
from markdown_it import MarkdownIt

from course_utils.study.markup import CODE_OR_FORMULA, formula_of

BLOCKS = {"h1", "h2", "h3", "h4", "h5", "h6", "p", "ul", "ol", "pre", "table", "blockquote", "div", "hr"}
KEPT = BLOCKS | {"li", "thead", "tbody", "tr", "th", "td", "br", "img", "a", "span", "mark", "small", "code"}
KEPT |= {"strong", "b", "em", "i", "s", "u", "sub", "sup"}
RENAMED = {"center": "div", "del": "s"}
MATHML = re.compile(r"math|m(i|n|o|text|space|row|frac|sqrt|root|style|padded|phantom|table|tr|td|su\w+|under\w*|over)")
REMOVED = ["script", "style", "iframe", "object", "svg", "template"]  # any other tag gives way to its content
ATTRIBUTES = {"alt", "src", "colspan", "rowspan", "start", "display", "displaystyle", "mathvariant", "stretchy"}
ATTRIBUTES |= {"accent", "fence", "form", "linethickness", "columnalign", "lspace", "rspace"}
BACKGROUND = re.compile(r"background(?:-color)?: *(#[0-9a-fA-F]{3,8}|[a-z]+) *(?:;|$)")
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
# A stand-in takes a formula's place while Markdown reads the rest. In a link's address it comes out escaped.
STAND_IN = re.compile("(?:\ue000|%EE%80%80)([0-9]+)(?:\ue001|%EE%80%81)")
VERBATIM = re.compile(r"(<code\b.*?</code>|<[^<>]*>)", re.DOTALL)  # code, and the inside of a tag
TASK = re.compile(r"(<li>\s*(?:<p>)?)\[([ xX])\] ")


def _attributes(tag: Any) -> dict[str, str]:
    kept = {name: value for name, value in tag.attrs.items() if name in ATTRIBUTES}
    if tag.name == "mspace" and tag.get("width"):
        kept["width"] = tag["width"]
    if tag.get("href", "").startswith(("https://", "http://")):  # the other lessons are not beside the page
        kept.update(href=tag["href"], target="_blank")
    if colour := BACKGROUND.search(tag.get("style", "")):
        kept["style"] = f"background:{colour[1]}"
    return kept


def cleaned(html: str) -> BeautifulSoup:
    """The text, structure and highlights of some HTML, in one `<div>`."""
    soup = BeautifulSoup(f"<div>{html}</div>", "html.parser")
    for removed in [*soup(REMOVED), *soup.find_all(string=lambda text: isinstance(text, PreformattedString))]:
        removed.extract()
    for tag in soup.find_all(True):
        tag.name = RENAMED.get(tag.name, tag.name)
        if tag.name in KEPT or MATHML.fullmatch(tag.name):
            tag.attrs = _attributes(tag)  # type: ignore[assignment]
        else:
            tag.unwrap()
    return soup


def rendered(markdown: str, set_formula: Callable[[str, bool], str], *, inline: bool = False) -> BeautifulSoup:
    """Markdown, cleaned. `set_formula` makes HTML of some LaTeX, given whether that has a line to itself."""
    formulas: list[re.Match[str]] = []

    def set_aside(found: re.Match[str]) -> str:
        if not formula_of(found):
            return found[0]
        formulas.append(found)
        return f"\ue000{len(formulas) - 1}\ue001"

    def put_back(stand_in: re.Match[str], is_verbatim: bool) -> str:
        if int(stand_in[1]) >= len(formulas):
            return stand_in[0]
        found = formulas[int(stand_in[1])]
        formula = formula_of(found)
        return set_formula(*formula) if formula and not is_verbatim else escape(found[0])

    text = CODE_OR_FORMULA.sub(set_aside, markdown)
    html = MARKDOWN.renderInline(text) if inline else MARKDOWN.render(text)
    html = TASK.sub(lambda task: task[1] + ("☐ " if task[2] == " " else "☑ "), html)
    parts = enumerate(VERBATIM.split(html))
    return cleaned("".join(STAND_IN.sub(partial(put_back, is_verbatim=index % 2 == 1), part) for index, part in parts))
