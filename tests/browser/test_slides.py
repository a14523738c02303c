"""Every lesson's slides, and a teacher's own, as Chromium draws them at 1280 × 720."""

import base64
import io

import pytest
from nbformat import v4

from course_utils.cli.slides.page import make_slides
from course_utils.messages import LANGUAGES
from course_utils.study import lessons
from course_utils.study.notebooks import write_notebook

pytestmark = pytest.mark.browser

# Each slide is shown in turn. A diagram's labels are measured as they are scaled.
FAULTS = """() => slides.flatMap((slide, index) => {
  show(index);
  const faults = [], frame = slide.getBoundingClientRect(), parts = slide.querySelector(".parts");
  if (parts.scrollHeight > parts.clientHeight || parts.scrollWidth > parts.clientWidth) faults.push("overflows");
  if (!parts.children.length) faults.push("is empty");
  const texts = document.createTreeWalker(slide, NodeFilter.SHOW_TEXT), range = document.createRange();
  while (texts.nextNode()) {
    const text = texts.currentNode, holder = text.parentElement, svg = holder.closest("svg");
    range.selectNode(text);
    const box = range.getBoundingClientRect(), limit = svg ? svg.getBoundingClientRect() : frame;
    if (!text.data.trim() || !box.width) continue;
    const size = parseFloat(getComputedStyle(holder).fontSize) * (svg ? holder.getScreenCTM().a : frame.width / 1280);
    if (size < 24) faults.push(`${size} px: ${text.data}`);
    const isCut = box.left < limit.left - 1 || box.right > limit.right + 1 || (!svg && box.bottom > limit.bottom);
    if (isCut) faults.push(`cut off: ${text.data}`);
  }
  return faults.map((fault) => `slide ${index + 1} ${fault}`);
})"""


@pytest.fixture
def present(page, tmp_path):
    """`present(file)` opens a notebook's slides from the disk. They may ask for nothing else, and raise no error."""
    trouble = []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda request: request.url.endswith(".slides.html") or trouble.append(request.url))

    def open_slides(file):
        target = tmp_path / f"{file.parent.name} {file.stem}.slides.html"
        made = make_slides(file)
        target.write_text(made.html, encoding="utf-8")
        page.goto(target.as_uri())
        page.wait_for_selector("body.ready", state="attached")
        return made

    yield open_slides
    assert not trouble


def own_notebook(tmp_path, *cells):
    write_notebook(tmp_path / "mine.ipynb", v4.new_notebook(cells=list(cells)))
    return tmp_path / "mine.ipynb"


@pytest.mark.parametrize("lang", LANGUAGES)
def test_in_every_lesson_all_text_is_24_pixels_or_more_and_nothing_overflows(page, present, lang):
    faults = {}
    for number, file in lessons.lesson_files(lang).items():
        faults[number] = present(file).notices + page.evaluate(FAULTS)
        assert page.locator(".right").count() == len(lessons.describe(file).questions)
    assert {number: found for number, found in faults.items() if found} == {}


def test_what_is_too_long_or_too_wide_goes_on_and_none_of_it_is_lost(page, present, tmp_path):
    from PIL import Image

    photo = io.BytesIO()
    Image.new("RGB", (900, 3000)).save(photo, "PNG")
    columns = [f"column{number}" for number in range(30)]
    notebook = own_notebook(
        tmp_path,
        v4.new_markdown_cell("## A list\n\n" + "".join(f"1. item{number}\n" for number in range(40))),
        v4.new_markdown_cell("\n".join("|".join(row) for row in (columns, ["---"] * 30, ["1"] * 30))),
        v4.new_markdown_cell("| row |\n|---|\n" + "".join(f"| row{number} |\n" for number in range(40))),
        v4.new_markdown_cell(f"![photo.png](data:image/png;base64,{base64.b64encode(photo.getvalue()).decode()})"),
        v4.new_markdown_cell("$$" + " + ".join(f"x_{{{number}}}^2" for number in range(15)) + "$$"),
        v4.new_code_cell("\n".join(f"line{number} = f({'1, ' * number})" for number in range(50))),
    )
    present(notebook)
    assert page.evaluate(FAULTS) == []
    shown = " ".join(page.locator(".parts :is(li, th, td, .line)").all_text_contents()).split()
    for name, count in {"item": 40, "column": 30, "row": 40, "line": 50}.items():
        assert {f"{name}{number}" for number in range(count)} <= set(shown)
    assert page.locator(".parts ol").last.evaluate("list => list.start + list.children.length") == 41

    page.add_style_tag(content=".parts td { font-size: 23px } .parts .line { line-height: 3 }")  # the measure can fail
    faults = " ".join(page.evaluate(FAULTS))
    assert "23 px" in faults and "overflows" in faults


def test_a_lecture_by_keyboard_with_a_quiz_the_notes_and_the_overview(page, present):
    present(lessons.lesson_file("02", "zh"))
    current = page.locator("section.current")
    page.keyboard.press("ArrowRight")
    with page.expect_popup() as opened:
        page.keyboard.press("s")
    notes = opened.value.locator(".notes")
    assert notes.inner_text().startswith("2 / ") and "用时" not in current.inner_text()
    opened.value.keyboard.press("PageDown")  # a presenter's clicker works in either window
    assert current.locator(".number").inner_text().startswith("3 / ") and notes.inner_text().startswith("3 / ")
    opened.value.close()
    page.keyboard.press("n")
    assert page.locator(".notes p").nth(1).is_visible()
    assert current.bounding_box()["height"] <= page.locator(".notes").bounding_box()["y"] + 1

    page.keyboard.press("Escape")
    page.locator("section:has(.options)").first.click()
    why = current.locator(".right .answer")
    backgrounds = "rows => new Set(rows.map(row => getComputedStyle(row).backgroundColor)).size"
    assert not why.is_visible() and current.locator("li").evaluate_all(backgrounds) == 1
    page.keyboard.press("Space")
    assert why.is_visible() and why.inner_text() and current.locator("li").evaluate_all(backgrounds) == 2
    assert page.pdf(prefer_css_page_size=True).count(b"/Type /Page\n") == page.locator("section").count()
    place = current.locator(".number").inner_text()
    page.reload()
    assert current.locator(".number").inner_text() == place
