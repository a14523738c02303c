"""Relative links in the lessons and the manual lead to a file, and to a heading in it."""

import json
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from course_utils.cli.workspace.copies import prepare_workspace

ROOT = Path(__file__).parents[2]
PATTERNS = ("*.md", "data/**/*.md", "docs/**/*.md", "notebooks/*.ipynb", "notebooks/zh/*.ipynb")
PAGES = sorted(file.relative_to(ROOT).as_posix() for pattern in PATTERNS for file in ROOT.glob(pattern))


def tokens(page):
    text = page.read_text(encoding="utf-8")
    if page.suffix == ".ipynb":
        text = "\n\n".join("".join(c["source"]) for c in json.loads(text)["cells"] if c["cell_type"] == "markdown")
    return MarkdownIt("commonmark").enable("table").parse(text)


def anchors(page):
    """As GitHub makes them."""
    parts = tokens(page)
    titles = (title.content for opening, title in zip(parts, parts[1:]) if opening.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def broken_links(page):
    links = (part.attrs.get("href") or part.attrs.get("src") for token in tokens(page) for part in token.children or [])
    broken = []
    for link in (urlsplit(link) for link in links if link):
        target = page.parent / unquote(link.path) if link.path else page
        if not link.scheme and not (
            target.exists() and (not link.fragment or unquote(link.fragment) in anchors(target))
        ):
            broken.append(unquote(link.geturl()))
    return broken


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve(page):
    assert broken_links(ROOT / page) == []


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_links_resolve_in_a_fresh_workspace(tmp_path, lang):
    prepare_workspace(tmp_path, lang)
    pages = [*tmp_path.rglob("*.md"), *tmp_path.rglob("*.ipynb")]
    assert pages and [(page.name, link) for page in pages for link in broken_links(page)] == []


def test_a_missing_file_or_heading_is_caught(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("# 第 `一` 节\n[a](#第-一-节) [b](a.md#two) ![c](c.png) `[d](d.md)`", encoding="utf-8")
    assert broken_links(page) == ["a.md#two", "c.png"]
