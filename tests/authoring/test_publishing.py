"""The site and the slides. They need the docs group: `python -m uv run --group docs pytest tests/authoring`."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from course_utils.study.notebooks import read_notebook

pytest.importorskip("myst_nb", reason="the docs group is not installed")

FORMULAS = "Both $x^2$ and\n\n$$\n\\frac{a}{b}\n$$\n\nSee [two](02_b.ipynb)."


def assert_offline_with_formulas(page):
    assert [formula["display"] for formula in page("math")] == ["inline", "block"] and page.find("mfrac")
    assert not [tag for tag in page(["script", "link", "img"]) if "//" in tag.get("src", tag.get("href", ""))[:8]]


def test_slides_hold_every_cell_break_at_headings_and_need_no_network(ship):
    from course_utils.authoring.slides import make_slides

    lesson = ship("01_a", "# One", FORMULAS, "## Long\n\n" + "A paragraph.\n\n" * 20, ("print('<b>')",))
    page = BeautifulSoup(make_slides(read_notebook(lesson)), "html.parser")
    assert_offline_with_formulas(page)
    slides = page("section")
    assert [slide.find(["h1", "h2"]).text for slide in slides] == ["One", "Long", "Long"]
    assert sum(slide.text.count("A paragraph.") for slide in slides) == 20
    assert "print('<b>')" in slides[-1].text and "stored" in slides[-1].text


def test_the_site_shows_stored_outputs_links_the_lessons_and_indexes_chinese(ship, tmp_path):
    checkout = ship("01_a", "# One", FORMULAS, ("raise SystemExit",)).parents[1]
    ship("02_b", "# Two")
    ship("zh/01_a", "# 第一课\n\n这里讲数据下沉。")
    (checkout / "README.md").write_text("# Course\n", encoding="utf-8")
    (checkout / "docs").mkdir()
    for name in ("conf.py", "site.css"):
        shutil.copy(Path(__file__).parents[2] / "docs" / name, checkout / "docs")
    # In a process of its own, because Sphinx changes docutils and logging for good.
    code = "import sys, pathlib, course_utils.authoring.site as s; s.build_site(*map(pathlib.Path, sys.argv[1:]))"
    site = tmp_path / "网站 out"
    subprocess.run([sys.executable, "-c", code, checkout, site], check=True)
    page = BeautifulSoup((site / "notebooks" / "01_a.html").read_bytes(), "html.parser")
    assert_offline_with_formulas(page)
    assert "stored" in page.article.text and page.article.find("a", href="02_b.html") and (site / "index.html").exists()
    index = json.loads((site / "searchindex.js").read_text("utf-8").removeprefix("Search.setIndex(")[:-1])
    assert {index["docnames"][index["terms"][pair]] for pair in ("数据", "据下", "下沉")} == {"notebooks/zh/01_a"}
