"""What the server gives the home page. tests/browser has the page at work in JupyterLab."""

import shutil
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from course_utils.cli import main
from course_utils.cli.workspace import lab
from course_utils.cli.workspace.copies import prepare_workspace
from course_utils.cli.workspace.server import do
from course_utils.study.notebooks import read_notebook, write_notebook


@pytest.fixture
def workspace(ship, tmp_path, monkeypatch):
    for edition in ("", "zh/"):
        ship(f"{edition}01_a", "# 01 · One", "## Shapes", ("x = 1",))
        ship(f"{edition}05_b", "# 05 · <b>Five</b>")
    folder = tmp_path / "我的 课程"
    prepare_workspace(folder, "en")
    (folder / "camp_plan.csv").write_text("day,lessons,task\n1,01,<script>Run it.\n", encoding="utf-8")
    monkeypatch.setenv("COURSE_WORKSPACE", str(folder))
    return folder


def ask(job, **fields):
    return BeautifulSoup(do(job, fields).get("html", ""), "html.parser")


def work_in(file, text):
    notebook = read_notebook(file)
    notebook.cells[-1].source = text
    write_notebook(file, notebook)
    return file.read_bytes()


def test_it_leads_to_the_first_lesson_and_later_to_the_cell_last_run_in_whatever_copy(workspace):
    assert ask("page").select_one("#course-resume a")["data-open"] == "01_a.ipynb"
    shutil.copy(workspace / "01_a.ipynb", workspace / "01_mine.ipynb")
    for path in ("01_mine.ipynb", "05_b.ipynb", "01_mine.ipynb", "../01_elsewhere.ipynb"):
        ask("place", path=path, cell="cell-2")
    resume = ask("page").select_one("#course-resume")
    assert (resume.a["data-open"], resume.a["data-cell"]) == ("01_mine.ipynb", "cell-2") and "“Shapes”" in resume.text


def test_a_plans_text_stays_text_and_a_broken_plan_spoils_only_its_own_panel(workspace):
    page = ask("page")
    assert "<script>Run it." in page.select_one("#course-camp").text and not page.select("script, li b")
    (workspace / "camp_plan.csv").write_text("day,lessons\n1,99\n", encoding="utf-8")
    page = ask("page")
    assert "'99' is not a list" in page.select_one("#course-camp .refusal").text
    assert len(page.select("#course-map li")) == 2


def test_starting_over_keeps_every_old_copy(workspace):
    lesson = workspace / "01_a.ipynb"
    clean = lesson.read_bytes()
    assert "had not worked" in ask("start-over", lesson="01").text
    first = work_in(lesson, "x = 2")
    assert "01_a.old.ipynb" in ask("start-over", lesson="01").text
    second = work_in(lesson, "x = 3")
    third = work_in(Path(shutil.copy(lesson, workspace / "01_a.new.ipynb")), "x = 4")
    ask("place", path="01_a.new.ipynb", cell="cell-2")
    assert sorted(do("start-over", {"lesson": "01"})["close"]) == ["01_a.ipynb", "01_a.new.ipynb"]
    now = {file.name: file.read_bytes() for file in workspace.glob("01_*")}
    assert now == {"01_a.ipynb": clean, "01_a.old.ipynb": first, "01_a.old2.ipynb": second, "01_a.new.old.ipynb": third}
    assert ask("page").select_one("#course-resume a")["data-open"] == "01_a.ipynb"


def test_a_plain_start_takes_the_language_last_used(workspace, monkeypatch):
    opened = []

    def open_lab(folder, lang, extra):
        opened.append(lab.lab_environment(folder, lang)["COURSE_LANG"])

    monkeypatch.setattr(lab, "open_lab", open_lab)
    monkeypatch.setattr("course_utils.cli.install.steps.set_up", lambda offline: True)
    for system, flags in [("en", ["--lang", "zh"]), ("en", []), ("zh", ["--lang", "en"]), ("zh", [])]:
        monkeypatch.setenv("COURSE_LANG", "")
        monkeypatch.setenv("LANGUAGE", system)
        assert main(["start", *flags]) == 0
    assert opened == ["zh", "zh", "en", "en"]


def test_a_released_workspace_has_its_progress_its_place_and_its_name(tmp_path, monkeypatch):
    folder = shutil.copytree(Path(__file__).parents[2] / "released" / "format_1" / "workspace", tmp_path / "w")
    monkeypatch.setenv("COURSE_WORKSPACE", str(folder))
    monkeypatch.setenv("COURSE_LANG", "zh")
    page = ask("page")
    assert page.select_one("#course-resume a")["data-open"] == "zh/00_start_here.ipynb"
    assert "练习\xa01/1" in page.select_one("#course-map li").text and page.input["value"] == "小李"
    assert ask("check-in", what="00", name="").img["src"].startswith("data:image/png")
