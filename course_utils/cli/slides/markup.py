"""A cell's Markdown as the blocks from which slides are made."""

from __future__ import annotations

from html import escape
from typing import Any

from bs4 import Tag

from course_utils.study.formulas import mathml
from course_utils.study.rendering import BLOCKS, rendered


def _formula(latex: str, alone: bool) -> str:
    try:
        return mathml(latex, alone)
    except Exception:  # the converter's errors have no common base
        return f"<code>{escape(latex)}</code>"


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
    return [block for block in _split(rendered(markdown, _formula)) if block.name != "hr"]


def inline(markdown: str) -> str:
    """One line of Markdown as HTML."""
    return rendered(markdown, _formula, inline=True).find_all("div")[0].decode_contents()
