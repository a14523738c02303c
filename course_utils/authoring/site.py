"""The static site: a Sphinx extension, and the call that builds it. docs/conf.py has the settings."""

from __future__ import annotations

import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.cmd.build import build_main
from sphinx.search.en import SearchEnglish

from course_utils.cli.outputs import OutputFolder
from course_utils.errors import CourseError
from course_utils.study.formulas import mathml

CONTENTS = {
    "Lessons": ["notebooks/*.ipynb"],
    "课程": ["README.zh-CN.md", "notebooks/zh/*.ipynb"],
    "Manual": ["docs/*.md", "data/README.md", "data/reader/README.md", "CHANGELOG.md"],
    "手册": ["docs/zh/*.md", "data/README.zh-CN.md", "data/reader/README.zh-CN.md"],
}


class BilingualSearch(SearchEnglish):
    """English by word stems, Chinese by pairs of characters. A word list would cut page and query differently."""

    js_splitter_code = r"""
    var splitQuery = (query) =>
      (query.match(/[\u4e00-\u9fff]+|(?:(?![\u4e00-\u9fff])[\p{L}\p{N}_])+/gu) || []).flatMap((run) =>
        /^[\u4e00-\u9fff]{2}/.test(run) ? [...run.slice(1)].map((second, i) => run[i] + second) : [run]);
    """

    def split(self, input: str) -> list[str]:
        """Words, Chinese characters, and each pair of neighbouring ones."""
        singles = re.findall(r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+", input)
        return singles + re.findall(r"(?=([\u4e00-\u9fff]{2}))", input)


def _add_contents(app: Any, name: str, source: list[str]) -> None:
    """End the front page, which is the README, with the list of pages."""
    if name != app.config.root_doc:
        return
    root = Path(app.srcdir)
    for caption, patterns in CONTENTS.items():
        pages = [file.relative_to(root).as_posix() for pattern in patterns for file in sorted(root.glob(pattern))]
        if pages:
            opening = f"\n\n```{{toctree}}\n:caption: {caption}\n:maxdepth: 1"  # not a message
            source[0] += "\n".join([opening, *pages, "```"])


def _set_language(app: Any, name: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """Browsers choose fonts and line breaks by a page's language."""
    if "/zh/" in name or name.endswith(".zh-CN"):
        context["language"] = "zh-CN"


def _write_formula(translator: Any, node: Any) -> None:
    translator.body.append(mathml(node.astext(), block=isinstance(node, nodes.math_block)))
    raise nodes.SkipNode


def setup(app: Any) -> None:
    """Sphinx's entry point."""
    app.add_search_language(BilingualSearch)
    app.add_html_math_renderer("mathml", (_write_formula, None), (_write_formula, None))
    app.connect("source-read", _add_contents)
    app.connect("html-page-context", _set_language)


def build_site(checkout: Path, out: Path) -> Path:
    """Build from the stored outputs and return the front page. A broken link or any other warning is an error."""
    if out.exists() and any(out.iterdir()) and not (out / ".buildinfo").is_file():
        raise CourseError("{out} holds other files than a site. Choose a new folder.", out=out)
    folder = OutputFolder(out)
    folder.check(out / "index.html")
    with tempfile.TemporaryDirectory() as scratch:
        html = Path(scratch, "html")  # myst-nb writes more folders beside it
        options = ["-q", "-W", "--keep-going", "-c", str(checkout / "docs"), "-d", str(Path(scratch, "trees"))]
        failed = build_main([*options, str(checkout), str(html)])
        if (html / "README.html").is_file():
            shutil.copyfile(html / "README.html", html / "index.html")
            pages = {out / file.relative_to(html): file for file in html.rglob("*") if file.is_file()}
            folder.check(*pages)
            for page, built in pages.items():
                folder.write(page, built.read_bytes())
    if failed:
        raise CourseError("Sphinx found the faults listed above.")
    return out / "index.html"
