"""Tying each Chinese page of the manual to its English source.

A Chinese page ends with a digest of the English that it was written from, so a change to the English shows. The two
must also have the same headings, table rows, code and link targets. In the Chinese page, `<!-- adapted -->` before a
code block lets that block differ, and what stands between `<!-- Chinese only -->` and `<!-- end -->` is not compared.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import mistune

from course_utils.errors import CourseError
from course_utils.files import write_file
from course_utils.messages import _

PATTERNS = ("README.md", "data/**/README.md", "docs/*.md")
UNTRANSLATED = ("glossary.md", "publishing.md")  # one is bilingual, and the other is for maintainers
STAMP = "<!-- English: {} -->"  # not a message
ANY_STAMP = re.compile(STAMP.format(r"\w+"))
ADAPTED = "<!-- adapted -->"  # not a message
CHINESE_ONLY = re.compile("<!-- Chinese only -->.*?<!-- end -->", re.DOTALL)  # not a message
COMMENT = re.compile(r"(^| +)# .*", re.MULTILINE)


def english_pages(checkout: Path) -> list[Path]:
    """The pages that users read."""
    return [page for pattern in PATTERNS for page in sorted(checkout.glob(pattern)) if page.name not in UNTRANSLATED]


def chinese_file(english: Path) -> Path:
    """Where the Chinese edition of a page, a lesson or a picture belongs."""
    if english.name == "README.md":
        return english.with_name("README.zh-CN.md")
    if english.stem.endswith("_en"):
        return english.with_stem(english.stem.removesuffix("_en") + "_zh")
    return english.parent / "zh" / english.name


def _stamp(english: Path) -> str:
    text = english.read_text(encoding="utf-8")  # as text, so that Windows line endings change nothing
    return STAMP.format(hashlib.sha256(text.encode()).hexdigest()[:12])


def _flattened(tokens: Any) -> Iterator[Any]:
    for token in tokens:
        yield token
        yield from _flattened(token.get("children", []))


def _tokens(page: Path, *kinds: str) -> list[Any]:
    text = CHINESE_ONLY.sub("", page.read_text(encoding="utf-8"))
    parse = mistune.create_markdown(renderer=None, plugins=["table"])
    return [token for token in _flattened(parse(text)) if token["type"] in kinds]


def _outline(page: Path) -> list[Any]:
    """The headings' levels, with the table rows and code blocks that stand between them."""
    tokens = _tokens(page, "heading", "table_row", "block_code")
    return [token["attrs"]["level"] if token["type"] == "heading" else token["type"] for token in tokens]


def _code(page: Path) -> list[str | None]:
    """Each code block without its comments, or None if it is adapted."""
    blocks: list[str | None] = []
    previous = ""
    for token in _tokens(page, "block_code", "block_html"):
        if token["type"] == "block_code":
            blocks.append(None if ADAPTED in previous else COMMENT.sub("", token["raw"]))
        previous = token["raw"]
    return blocks


def _links(page: Path) -> tuple[set[Path], set[str]]:
    """The files and the web sites that a page links to. A site's own paths may differ by language."""
    links = [urlsplit(token["attrs"]["url"]) for token in _tokens(page, "link", "image")]
    files = {(page.parent / unquote(link.path)).resolve() for link in links if link.path and not link.scheme}
    return files, {link.netloc for link in links if link.scheme}


def _link_faults(english: Path, chinese: Path) -> Iterator[str]:
    english_files, english_sites = _links(english)
    files, sites = _links(chinese)
    wanted = {chinese_file(file) if chinese_file(file).exists() else file for file in english_files}
    editions = {english.resolve(), chinese.resolve()}  # each links to the other
    for target in [*sorted(wanted - files - editions), *sorted(english_sites - sites)]:
        yield _("it lacks a link to {target}", target=target)
    for target in [*sorted(files - wanted - editions), *sorted(sites - english_sites)]:
        yield _("it should not link to {target}", target=target)


def faults(english: Path) -> list[str]:
    """All that keeps the Chinese edition of a page from matching it."""
    chinese = chinese_file(english)
    if not chinese.is_file():
        return [_("it is missing")]
    found = list(_link_faults(english, chinese))
    if _outline(english) != _outline(chinese):
        found.append(_("its headings, table rows or code blocks are not those of the English"))
    for number, (original, copy) in enumerate(zip(_code(english), _code(chinese)), 1):
        if copy is not None and copy != original:
            found.append(_("its code block {number} differs from the English", number=number))
    if _stamp(english) not in chinese.read_text(encoding="utf-8"):
        found.append(_("the English has changed: revise it, then name it to `python -m course_utils.authoring pages`"))
    return found


def renew(checkout: Path, page: Path) -> None:
    """Record that a Chinese page has been revised for today's English. `page` may be either edition."""
    for english in english_pages(checkout):
        chinese = chinese_file(english)
        if page.resolve() in (english.resolve(), chinese.resolve()):
            text = ANY_STAMP.sub("", chinese.read_text(encoding="utf-8")).rstrip()
            write_file(chinese, f"{text}\n\n{_stamp(english)}\n".encode())
            return
    raise CourseError("{page} is not a page of the manual that has two editions.", page=page)


def check(checkout: Path, revised: list[Path]) -> int:
    """Renew the `revised` pages, list the faults of all, and return 1 if there is any."""
    for page in revised:
        renew(checkout, page)
    found = [(chinese_file(page), fault) for page in english_pages(checkout) for fault in faults(page)]
    for page, fault in found:
        print(f"{page.relative_to(checkout)}: {fault}")
    return 1 if found else 0
