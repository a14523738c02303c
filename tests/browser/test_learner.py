"""A learner's day in JupyterLab, on a laptop in Chinese and on a phone in English and the dark theme.

Each step leaves a screenshot in the test's temporary folder.
"""

import base64
import io
import json
import re
import subprocess
import time
from types import SimpleNamespace

import pytest
from nbformat import v4
from PIL import Image

from course_utils.cli.workspace.copies import prepare_workspace
from course_utils.cli.workspace.lab import lab_command, lab_environment
from course_utils.files import write_json
from course_utils.messages import _
from course_utils.study.lessons import lesson_file
from course_utils.study.notebooks import read_notebook, write_notebook
from course_utils.study.workspace import LAB_SETTINGS

pytestmark = pytest.mark.browser
LAPTOP, PHONE = ("zh", "Light", 1280, 900), ("en", "Dark", 390, 844)
PATIENCE = 25_000  # milliseconds
PASTE = """(editor, png) => {
  const clipboardData = new DataTransfer();
  clipboardData.items.add(new File([Uint8Array.from(atob(png), c => c.charCodeAt(0))], "a.png", {type: "image/png"}));
  editor.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true, cancelable: true}));
}"""


def shorten(file):
    """Leave a lesson its exercises and notes, and give it a result that needs no framework."""
    notebook = read_notebook(file)
    start = next(index for index, cell in enumerate(notebook.cells) if "exercises" in cell.metadata.get("tags", []))
    notebook.cells[:start] = [
        v4.new_code_cell("from course_utils import runtime\nruntime.setup()"),
        v4.new_code_cell("import os\nprint('F1 85.9 in', os.getcwd())", metadata={"tags": ["result"]}),
    ]
    write_notebook(file, notebook)


@pytest.fixture
def lab(request, page, tmp_path, monkeypatch):
    """JupyterLab as `course start` opens it."""
    lang, theme, width, height = request.param
    workspace, runtime = tmp_path / "我的 课程", tmp_path / "runtime"
    settings = {"COURSE_LANG": lang, "COURSE_PROGRESS": "on", "JUPYTER_RUNTIME_DIR": str(runtime)}
    folders = {name: str(tmp_path / name) for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR")}
    for name, value in {**settings, **folders}.items():
        monkeypatch.setenv(name, value)
    prepare_workspace(workspace, lang)
    shorten(lesson := lesson_file("00", lang, workspace))
    (workspace / "camp_plan.csv").write_text("day,lessons,task\n1,00,Run it.\n2,01,Go on.\n", encoding="utf-8")
    themes = workspace / LAB_SETTINGS / "@jupyterlab" / "apputils-extension" / "themes.jupyterlab-settings"
    write_json(themes, {"theme": f"JupyterLab {theme}"})
    command, env = lab_command(workspace, ["--no-browser", "--port=0"]), lab_environment(workspace, lang)
    with (tmp_path / "log").open("wb") as log:
        server = subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    try:
        while not list(runtime.glob("*-open.html")):
            assert server.poll() is None, (tmp_path / "log").read_text(encoding="utf-8")
            time.sleep(0.1)
        found = json.loads(next(runtime.glob("jpserver-*.json")).read_bytes())
        page.set_viewport_size({"width": width, "height": height})
        page.set_default_timeout(PATIENCE)
        page.goto(f"{found['url']}lab?token={found['token']}")
        yield SimpleNamespace(workspace=workspace, lesson=lesson)
        page.screenshot(path=tmp_path / "last.png")
    finally:
        server.terminate()
        server.wait()


@pytest.mark.parametrize("lab", [LAPTOP, PHONE], ids=["laptop", "phone"], indirect=True)
def test_from_the_home_page_through_hints_and_notes_to_a_check_in_and_a_fresh_start(lab, page, tmp_path):
    from playwright.sync_api import expect

    expect.set_options(timeout=PATIENCE)
    home, notebook = page.locator("#course-home"), page.locator(".jp-NotebookPanel:visible")
    cells = notebook.locator(".jp-Cell")

    def look(name):
        page.screenshot(path=tmp_path / f"{name}.png")
        assert home.evaluate("home => home.scrollWidth <= home.clientWidth")

    def go_home():
        notebook.locator("[data-jp-item-name=course-home]").click()

    def run(cell, source):
        cell.locator(".cm-content").fill(source)
        page.keyboard.press("Control+Enter")

    # Nothing is run yet, and a check-in says so.
    expect(home.locator("#course-camp")).to_contain_text("Run it.")
    look("home")
    home.get_by_role("button", name=_("Check in")).click()
    expect(home.locator(".refusal")).to_contain_text("00")
    with page.expect_websocket(lambda socket: "/channels" in socket.url):  # a cell that is run sooner is dropped
        home.locator("#course-resume .button").click()
    expect(page.locator("#jp-main-statusbar")).to_contain_text(re.compile("Idle|空闲"))
    for index in (0, 1):
        run(cells.nth(index), read_notebook(lab.lesson).cells[index].source)
        expect(cells.nth(index).locator(".jp-InputPrompt")).to_have_text(f"[{index + 1}]:")
    expect(cells.nth(1)).to_contain_text("F1 85.9 in /")

    # A wrong answer. Its help opens one fold at a time.
    answer, code = cells.nth(4), read_notebook(lab.lesson).cells[4].source
    run(answer, code.replace("raise NotImplementedError", "return passage[start : end + 1]"))
    verdict = answer.locator(".jp-OutputArea-output")
    expect(verdict).to_contain_text("✗ answer_text")
    for fold in verdict.locator("summary").all():
        assert "passage[start:end]" not in verdict.inner_text()
        fold.click()
    assert "passage[start:end]" in verdict.inner_text()
    look("hints")
    run(answer, code.replace("raise NotImplementedError", "return passage[start:end]"))
    expect(verdict).to_contain_text("✓ answer_text")

    # Notes in a second cell, with a pasted picture, and never saved by hand.
    cells.nth(7).locator(".jp-RenderedMarkdown").click()
    for key in ("b", "m", "Enter"):
        page.keyboard.press(key)
    editor = cells.nth(8).locator(".cm-content")
    editor.fill(notes := r"切片 $x_{a:b}$ 不含终点，见 https://www.mindspore.cn/docs ")
    Image.new("RGB", (60, 40), "red").save(png := io.BytesIO(), "png")
    editor.evaluate(PASTE, base64.b64encode(png.getvalue()).decode())
    expect(editor).to_contain_text("attachment:")
    with page.expect_response(lambda response: response.request.method == "PUT" and "/contents/" in response.url):
        page.keyboard.press("Alt+Enter")
    run(cells.nth(9), 'from course_utils.study import check_in\ncheck_in("00", day=9)')
    expect(cells.nth(9).locator(".jp-RenderedImage img")).to_be_visible()
    assert notes in (lab.workspace / "checkins/day-09/post.md").read_text(encoding="utf-8")
    run(answer, code.replace("raise NotImplementedError", "return passage[start:end]"))
    expect(answer.locator(".jp-InputPrompt")).to_have_text("[6]:")
    cells.first.locator(".cm-content").click()
    go_home()
    expect(home.locator("#course-map li").first).to_contain_text(re.compile(rf"(?<!not ){_('run')} ·\s+\S+\s1/1"))
    expect(home.locator(".refusal")).to_have_count(0)
    home.get_by_label(_("Name or nickname")).fill("小李")
    home.get_by_role("button", name=_("Check in")).click()
    expect(home.locator(".checkin img")).to_be_visible()
    expect(home.locator(".badge")).to_be_visible()
    expect(home.locator(".checkin")).to_contain_text(str(lab.workspace))  # as what was hidden
    look("checked-in")
    post = (lab.workspace / "checkins/day-01/post.md").read_text(encoding="utf-8")
    assert notes in post and "小李" in post and "](lesson-00-1.png)" in post and "我的 课程" not in post

    # Back to where the learner stopped, and then over again, with the notebook still open.
    home.locator("#course-resume .button").click()
    expect(answer).to_have_class(re.compile("jp-mod-active"))
    expect(answer).to_be_in_viewport()
    go_home()
    home.get_by_role("button", name=_("Start over")).click()
    expect(home).to_contain_text("00_start_here.old.ipynb")
    look("started-over")
    assert "不含终点" in lab.lesson.with_suffix(".old.ipynb").read_text(encoding="utf-8")
    home.get_by_text(_("Open the lesson")).click()
    expect(cells.first).to_contain_text("00 ·")
    expect(page.locator(".jp-Dialog")).to_have_count(0)

    page.set_viewport_size({"width": 400, "height": 800})
    expect(page.locator("#filebrowser")).to_be_hidden()


@pytest.mark.parametrize("lab", [("en", "Light", 1280, 900)], ids=["laptop"], indirect=True)
def test_hints_stay_folded_in_an_untrusted_notebook_and_a_terminal_knows_the_command(lab, page, tmp_path):
    from playwright.sync_api import expect

    from course_utils.exercises.definitions import load_sheet
    from course_utils.exercises.judging import FAILED, Verdict
    from course_utils.exercises.showing import as_html

    expect.set_options(timeout=PATIENCE)
    html = as_html(load_sheet("00").exercises[0], "answer_text", Verdict(FAILED, "Expected: 1", "Count again."))
    output = v4.new_output("display_data", {"text/html": html + "<script>document.title = 'ran'</script>"})
    write_notebook(
        lab.lesson,
        v4.new_notebook(cells=[v4.new_code_cell(outputs=[output])], metadata=read_notebook(lab.lesson).metadata),
    )
    page.locator("#course-resume .button").click()
    verdict = page.locator(".jp-OutputArea-output > div")
    expect(verdict).to_have_css("background-color", "rgba(239, 68, 68, 0.13)")
    assert page.title() != "ran" and "Count again" not in verdict.inner_text()
    verdict.get_by_text("A hint", exact=True).click()
    assert "Count again" in verdict.inner_text() and "___" not in verdict.inner_text()
    page.screenshot(path=tmp_path / "untrusted.png")

    page.keyboard.press("Control+Shift+L")
    page.locator(".jp-LauncherCard", has_text="Terminal").click()
    expect(page.locator(".xterm-helper-textarea")).to_be_focused()
    page.keyboard.type('cd "$COURSE_WORKSPACE" && course --version > version && mv version said\n')
    deadline = time.monotonic() + 30
    while not (lab.workspace / "said").exists() and time.monotonic() < deadline:
        page.wait_for_timeout(200)
    assert re.fullmatch(r"[\d.]+\n", (lab.workspace / "said").read_text(encoding="utf-8"))
