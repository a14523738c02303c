"""The static site: a Sphinx extension, and the call that builds it. docs/ has the settings, styles and templates."""

from __future__ import annotations

import base64
import json
import re
import shutil
import tempfile
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.cmd.build import build_main

from course_utils.cli.outputs import OutputFolder
from course_utils.errors import CourseError
from course_utils.files import write_file
from course_utils.messages import N_, translate
from course_utils.study.formulas import mathml
from course_utils.study.notebooks import read_notebook, write_notebook

HOMES = {"en": "README", "zh": "README.zh-CN"}
SEARCHES = {"en": "search", "zh": "search.zh-CN"}
CONTENTS = {
    "en": {
        N_("Lessons"): ["notebooks/*.ipynb"],
        N_("Manual"): ["docs/*.md", "data/README.md", "data/reader/README.md", "CHANGELOG.md"],
    },
    "zh": {
        N_("Lessons"): ["notebooks/zh/*.ipynb"],
        N_("Manual"): ["docs/zh/*.md", "data/README.zh-CN.md", "data/reader/README.zh-CN.md"],
    },
}
TITLE = N_("MindSpore and PaddleNLP course")
# What the theme and our templates ask for. Sphinx's own translations are for a whole site, not for a page.
TEMPLATE_WORDS = (
    *(N_("Next"), N_("Previous"), N_("Home"), N_("On this page"), N_("Back to top"), N_("Skip to content")),
    *(N_("Search"), N_("Pages found:"), N_("Download this notebook"), N_("Made with ")),
)
BODY_WORDS = (N_("Show code cell content"), N_("Hide code cell content"), N_("Link to this heading"))


def _edition(page: str) -> str:
    return "zh" if "/zh/" in page or page.endswith(".zh-CN") else "en"


def _contents(app: Any, lang: str) -> dict[str, list[str]]:
    """An edition's pages, under their captions."""
    root = Path(app.srcdir)
    return {
        translate(caption, lang): [
            file.relative_to(root).with_suffix("").as_posix() for part in patterns for file in sorted(root.glob(part))
        ]
        for caption, patterns in CONTENTS[lang].items()
    }


def _add_contents(app: Any, page: str, source: list[str]) -> None:
    """End each front page, which is a README, with its edition's list of pages."""
    if page in HOMES.values():
        for caption, pages in _contents(app, _edition(page)).items():
            opening = f"\n\n```{{toctree}}\n:caption: {caption}\n:maxdepth: 1"  # not a message
            source[0] += "\n".join([opening, *pages, "```"])
    if page == HOMES["en"]:  # Sphinx wants one tree of all pages
        source[0] += "\n".join(["\n\n```{toctree}", ":hidden:", HOMES["zh"], "```"])


def _drop_switch(app: Any, page: str, source: list[str]) -> None:
    """Take out a page's link to its other edition, which is for GitHub. Here every page has a switch."""
    source[0] = re.sub(r"^\[(English|(简体)?中文)\]\(\S+\.md\)$", "", source[0], count=1, flags=re.MULTILINE)


def _twin(app: Any, page: str) -> str:
    """The same page in the other edition, or else that edition's front page."""
    folder, _slash, name = page.rpartition("/")
    other = "en" if _edition(page) == "zh" else "zh"
    names = [page.replace("/zh/", "/").removesuffix(".zh-CN"), f"{folder}/zh/{name}", f"{page}.zh-CN"]
    known = {*app.env.found_docs, *SEARCHES.values()}
    return next((name for name in names if name in known and _edition(name) == other), HOMES[other])


def _dress_page(app: Any, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """Give a page its own edition's navigation and words."""
    lang, link = _edition(page), context["pathto"]
    word, contents = partial(translate, lang=lang), _contents(app, lang)

    def entry(name: str) -> dict[str, Any]:
        return {"link": link(name), "title": escape(app.env.titles[name].astext()), "is_current": name == page}

    order = [None, HOMES[lang], *(name for pages in contents.values() for name in pages), None]
    if page in order:
        before, after = order[order.index(page) - 1], order[order.index(page) + 1]
        context.update(prev=before and entry(before), next=after and entry(after))
    for english in BODY_WORDS:
        context["body"] = re.sub(f'(?<=[">]){english}(?=["<])', word(english), context.get("body", ""))
    context.update(
        _=word,
        gettext=word,
        edition=lang,
        language="zh-CN" if lang == "zh" else "en",  # browsers choose fonts and line breaks by it
        docstitle=word(TITLE),
        master_doc=HOMES[lang],
        search_link=link(SEARCHES[lang]),
        twin_link=link(_twin(app, page)),
        contents={caption: [entry(name) for name in pages] for caption, pages in contents.items()},
        notebook_link=link(f"{page}.ipynb", resource=True) if page.startswith("notebooks/") else "",
    )


def _write_download(notebook_file: Path, target: Path) -> None:
    """A lesson with its diagrams inside, since it will lie alone in someone's folder."""

    def inside(link: re.Match[str]) -> str:
        picture = (notebook_file.parent / link[1]).read_bytes()
        return f"](data:image/svg+xml;base64,{base64.b64encode(picture).decode()})"

    notebook = read_notebook(notebook_file)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = re.sub(r"\]\((images/\w+\.svg)\)", inside, cell.source)
    write_notebook(target, notebook)


def _sections(tree: Any) -> list[tuple[str, str, str, list[str]]]:
    """Each section's anchor, heading, own text, and the terms that it defines in bold. Formulas are left out."""
    for formula in [*tree.findall(nodes.math), *tree.findall(nodes.math_block)]:
        formula.children = [nodes.Text("…")]
    found = []
    for section in tree.findall(nodes.section):
        own = [child for child in section.children[1:] if not isinstance(child, nodes.section)]
        text = " ".join(word for child in own for word in child.astext().split())
        terms = [term.astext() for child in own for term in child.findall(nodes.strong)]
        found.append((section["ids"][0], section[0].astext(), text, terms))
    return found


def _write_extras(app: Any, error: Exception | None) -> None:
    """Write the downloads, and all the text as a script, which a page can load even from a disk."""
    if error:
        return
    pages = []
    for page in sorted(app.env.found_docs):
        is_in_both = page not in HOMES.values() and _twin(app, page) in HOMES.values()  # as the glossary is
        editions = list(HOMES) if is_in_both else [_edition(page)]
        pages.append({"name": page, "editions": editions, "sections": _sections(app.env.get_doctree(page))})
        if page.startswith("notebooks/"):
            _write_download(Path(app.srcdir, f"{page}.ipynb"), Path(app.outdir, f"{page}.ipynb"))
    write_file(Path(app.outdir, "searchindex.js"), f"PAGES={json.dumps(pages, ensure_ascii=False)}".encode())


def _write_formula(translator: Any, node: Any) -> None:
    translator.body.append(mathml(node.astext(), block=isinstance(node, nodes.math_block)))
    raise nodes.SkipNode


def setup(app: Any) -> None:
    """Sphinx's entry point."""
    app.add_html_math_renderer("mathml", (_write_formula, None), (_write_formula, None))
    # Sphinx's own search drops numbers, and can't cut a Chinese question into words.
    app.connect("builder-inited", lambda app: setattr(app.builder, "search", False))
    app.connect("html-collect-pages", lambda app: [(page, {}, "search.html") for page in SEARCHES.values()])
    app.connect("source-read", _drop_switch)
    app.connect("source-read", _add_contents)
    app.connect("html-page-context", _dress_page, priority=900)  # after the theme
    app.connect("build-finished", _write_extras)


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
