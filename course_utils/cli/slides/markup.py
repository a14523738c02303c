"""A notebook's Markdown and HTML as plain elements, which can neither run, nor fetch, nor set their own size."""

from __future__ import annotations

import re
from html import escape
from typing import Any

from bs4 import BeautifulSoup, Tag
from bs4.element import PreformattedString
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from course_utils.study.formulas import mathml

BLOCKS = {"h1", "h2", "h3", "h4", "h5", "h6", "p", "ul", "ol", "pre", "table", "blockquote", "div"}
KEPT = BLOCKS | {"li", "thead", "tbody", "tr", "th", "td", "br", "img", "a", "span", "mark", "small", "code"}
KEPT |= {"strong", "b", "em", "i", "s", "u", "sub", "sup"}
MATHML = re.compile(r"math|m(i|n|o|text|space|row|frac|sqrt|root|style|padded|phantom|table|tr|td|su\w+|under\w*|over)")
REMOVED = ["script", "style", "iframe", "object", "svg", "template"]  # any other tag gives way to its content
ATTRIBUTES = {"alt", "src", "colspan", "rowspan", "start", "display", "displaystyle", "mathvariant", "stretchy"}
ATTRIBUTES |= {"accent", "fence", "form", "linethickness", "columnalign", "lspace", "rspace"}
BACKGROUND = re.compile(r"background(?:-color)?: *(#[0-9a-fA-F]{3,8}|[a-z]+) *(?:;|$)")


def _formula(latex: str, options: dict[str, Any]) -> str:
    try:
        return mathml(latex, options["display_mode"])
    except Exception:  # the converter's errors have no common base
        return f"<code>{escape(latex)}</code>"


MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
MARKDOWN.use(dollarmath_plugin, double_inline=True, allow_digits=False, renderer=_formula)


def _attributes(tag: Any) -> dict[str, str]:
    kept = {name: value for name, value in tag.attrs.items() if name in ATTRIBUTES}
    if tag.name == "mspace" and tag.get("width"):
        kept["width"] = tag["width"]
    if tag.get("href", "").startswith(("https://", "http://")):  # the other lessons are not beside the slides
        kept.update(href=tag["href"], target="_blank")
    if colour := BACKGROUND.search(tag.get("style", "")):
        kept["style"] = f"background:{colour[1]}"
    return kept


def cleaned(html: str) -> BeautifulSoup:
    """The text, structure and highlights of some HTML."""
    soup = BeautifulSoup(f"<div>{html}</div>", "html.parser")
    for removed in [*soup(REMOVED), *soup.find_all(string=lambda text: isinstance(text, PreformattedString))]:
        removed.extract()
    for tag in soup.find_all(True):
        if tag.name in KEPT or MATHML.fullmatch(tag.name):
            tag.attrs = _attributes(tag)  # type: ignore[assignment]
        else:
            tag.unwrap()
    return soup


def _paragraph(nodes: list[Any]) -> list[Tag]:
    paragraph = Tag(name="p")
    paragraph.extend(nodes)
    return [paragraph] if paragraph.get_text().strip() else []


def _split(parent: Tag) -> list[Tag]:
    found: list[Tag] = []
    words: list[Any] = []
    for node in list(parent.children):
        name = getattr(node, "name", None)
        stands_alone = name == "img" or (isinstance(node, Tag) and node.get("display") == "block")
        if isinstance(node, Tag) and (name in ("div", "p", "blockquote") or (name in ("a", "span") and node.img)):
            found += _paragraph(words) + _split(node)
        elif isinstance(node, Tag) and (stands_alone or name in BLOCKS):
            found += [*_paragraph(words), node]
        else:
            words.append(node)
            continue
        words = []
    return found + _paragraph(words)


def blocks(markdown: str) -> list[Tag]:
    """The headings, paragraphs, lists, tables, listings, pictures and displayed formulas, in their order."""
    return _split(cleaned(MARKDOWN.render(markdown)))


def inline(markdown: str) -> str:
    """One line of Markdown as HTML."""
    return cleaned(MARKDOWN.renderInline(markdown)).find_all("div")[0].decode_contents()
