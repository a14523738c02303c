"""The whole site, built once, and read from the disk in Chromium. It needs the dependency group `docs` too."""

import re
import subprocess
import sys
from urllib.parse import quote

import pytest
from bs4 import BeautifulSoup

from course_utils.study import lessons
from course_utils.study.notebooks import read_notebook

pytestmark = pytest.mark.browser

PHONE = {"width": 375, "height": 740}
LESSON = lessons.lesson_file("07c").stem


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    out = tmp_path_factory.mktemp("site") / "网站 out"
    # In a process of its own, because Sphinx changes docutils and logging for good.
    subprocess.run([sys.executable, "-m", "course_utils.authoring", "site", "--out", out], check=True)
    return out.resolve()


def is_chinese(name):
    return "/zh/" in str(name).replace("\\", "/") or "zh-CN" in str(name)


def test_every_page_leads_on_within_its_edition_links_to_the_other_and_needs_no_network(site):
    for file in site.rglob("*.html"):
        html = file.read_text(encoding="utf-8")
        assert not re.search(r'<(script|link|img) [^>]*(src|href)="(https?:)?//', html), file
        assert not re.search(r">(English|中文)</span></a></p>", html), file  # the switch is the one such link
        page = BeautifulSoup(re.sub(r"(?s)<section .*</section>", "", html), "html.parser")  # its frame is enough
        assert page.html["lang"] == ("zh-CN" if is_chinese(file) else "en")
        own = [link["href"] for link in page.select(".sidebar-tree a, .related-pages a, a.sidebar-brand")]
        own = [file.parent / link for link in {*own, page.select_one(".sidebar-search-container")["action"]} - {"#"}]
        assert all(link.is_file() and is_chinese(link.resolve()) == is_chinese(file) for link in own), file
        twin = (file.parent / page.select_one(".other-edition")["href"]).resolve()
        assert twin.is_file() and is_chinese(twin) != is_chinese(file)


def test_a_chinese_lesson_has_chinese_buttons_its_twin_its_formulas_and_a_whole_download(site, page, tmp_path):
    page.goto((site / "notebooks" / f"{LESSON}.html").as_uri())
    page.get_by_role("link", name="中文", exact=True).click()
    page.wait_for_url(f"**/notebooks/zh/{LESSON}.html")
    for selector in (".next-page .context", ".prev-page .context", ".toc-title", ".back-to-top", "summary", ".caption"):
        assert not page.locator(selector).first.text_content().isascii(), selector
    assert page.locator(".next-page").get_attribute("href") == f"{lessons.lesson_file('08').stem}.html"
    assert page.locator("math[display=block] mfrac").first.is_visible()
    cell = page.locator(".cell_output td").first.evaluate("cell => ({...getComputedStyle(cell)})")
    assert float(cell["paddingLeft"][:-2]) >= 8 and cell["borderBottomWidth"] == "1px"

    link = page.get_by_role("link", name="下载")
    download = read_notebook(site / "notebooks" / "zh" / link.get_attribute("href"))
    shipped = read_notebook(lessons.lesson_file("07c", "zh"))
    code = [[cell for cell in notebook.cells if cell.cell_type == "code"] for notebook in (download, shipped)]
    assert code[0] == code[1] and "](data:image/svg" in download.cells[0].source
    assert not any("](images/" in cell.source for cell in download.cells)


@pytest.mark.parametrize(
    ("start", "query", "best"),
    [
        ("search", "12", "notebooks/12_"),
        ("search", "7B", "notebooks/07b_"),
        ("search", "What is normalization?", "notebooks/02_"),
        ("search.zh-CN", "梯度下降是什么", "notebooks/zh/04_"),
        ("search", "How do I make slides?", "docs/teaching"),
        ("search.zh-CN", "第１２课", "notebooks/zh/12_"),
        ("search.zh-CN", "什么是归一化", "notebooks/zh/02_"),
        ("search", "什么是归一化", "notebooks/zh/02_"),
        ("search.zh-CN", "昇腾数据下沉怎么用", "notebooks/zh/14_"),
        ("search.zh-CN", "<b>qqqq(", None),
    ],
)
def test_a_search_puts_the_right_page_first(site, page, start, query, best):
    page.goto(f"{(site / f'{start}.html').as_uri()}?q={quote(query)}")
    found = page.locator("#found a").evaluate_all("links => links.map(link => link.getAttribute('href'))")
    assert found[0].startswith(best) if best else not found


def test_on_a_phone_no_page_scrolls_sideways_and_a_diagram_stays_legible(site, page):
    page.set_viewport_size(PHONE)
    for name in ("index", "README.zh-CN", "docs/teaching", "docs/zh/migration", f"notebooks/zh/{LESSON}"):
        page.goto((site / f"{name}.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], name
        assert page.locator(".other-edition").is_visible()
    scale = page.locator("article img[src$='.svg']").first.evaluate("image => image.width / image.naturalWidth")
    assert 13 * scale > 11
