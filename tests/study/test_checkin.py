import base64
import copy
import io
import os
import platform
import re
import shutil
import socket
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from nbclient import NotebookClient
from nbformat import v4
from PIL import Image

from course_utils import display, files
from course_utils.cli import main
from course_utils.exercises.cells import fill_exercises
from course_utils.study import check_in
from course_utils.study.notebooks import clear_outputs, read_notebook, write_notebook

NAME = "00_start_here.ipynb"
PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
RESULT = f"""
import os, sys
print("accuracy 0.97 <b>")
print("in", os.getcwd(), "on lab-pc-7")
print("log noise", file=sys.stderr)
display({{"image/png": "{PNG}", "text/plain": "<Figure>"}}, raw=True)
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A workspace in which a real kernel has run a small lesson, with its exercise solved and notes written."""
    workspace = tmp_path_factory.mktemp("我的 课程").resolve()
    (workspace / ".course").mkdir()
    cells = [
        v4.new_markdown_cell("# 00 · Start here"),
        v4.new_code_cell("from course_utils import runtime\nruntime.setup()\nprint('not a result')"),
        v4.new_code_cell(RESULT, metadata={"tags": ["result"]}),
        v4.new_markdown_cell("## Exercises"),
    ]
    for index, cell in enumerate(cells):
        cell.id = f"cell-{index}"
    notebook = v4.new_notebook(cells=cells)
    fill_exercises(notebook, "00")
    notebook.cells[5].source = notebook.cells[5].source.replace(
        "raise NotImplementedError", "return passage[start:end]"
    )
    notebook.cells[-1].source += "\n\n切片**不含**终点 <script>alert(1)</script> C:\\Users\\li\\a.txt"
    env = {**os.environ, "COURSE_PROGRESS": "on", "COURSE_WORKSPACE": ""}
    NotebookClient(notebook, kernel_name="python3").execute(cwd=str(workspace), env=env)
    write_notebook(workspace / NAME, notebook)
    (workspace / "camp_plan.csv").write_text("day,lessons,title\n3,00,First steps\n", encoding="utf-8")
    return workspace


@pytest.fixture
def workspace(finished, tmp_path, monkeypatch):
    """That workspace afresh. The course ships the very same outputs, as a seeded lesson would."""
    monkeypatch.setattr(socket, "gethostname", lambda: "lab-pc-7")
    shipped, bundled = tmp_path / "shipped", files.bundled
    write_notebook(shipped / NAME, read_notebook(finished / NAME))
    monkeypatch.setattr(files, "bundled", lambda name: shipped if name == "notebooks" else bundled(name))
    monkeypatch.setenv("COURSE_WORKSPACE", str(finished))
    saved = shutil.copytree(finished, tmp_path / "saved")
    yield finished
    shutil.rmtree(finished)
    shutil.copytree(saved, finished)


def read(workspace, name):
    return (workspace / "checkins" / name).read_text(encoding="utf-8")


def test_the_post_holds_the_learners_own_work_and_nothing_private(workspace):
    assert main(["checkin", "--day", "3", "--name", "<i>小李</i>"]) == 0
    post, card = read(workspace, "day-03/post.md"), BeautifulSoup(read(workspace, "day-03/card.html"), "html.parser")
    assert post.startswith("# Day 3 | First steps\n") and "&lt;i>小李" in post and "](lesson-00-1.png)" in post
    assert (workspace / "checkins/day-03/lesson-00-1.png").read_bytes() == base64.b64decode(PNG)
    for text in (post, card.get_text()):
        for wanted in ("accuracy 0.97 <b>", "in … on …", "passed: 1/1", "right: 0/1", "不含", "CPU", "camp-style"):
            assert wanted in text
        assert f"Python {platform.python_version()}" in text
        for unwanted in ("课程", "\\li", "log noise", "not a result", "<Figure>", "Double-click"):
            assert unwanted not in text
    assert card.img["src"].endswith(PNG) and not card.select("script, i, pre b")


def test_lesson_numbers_find_their_day_the_name_is_kept_and_no_post_is_overwritten(workspace):
    main(["checkin", "--day", "3", "--name", "小李"])
    (workspace / "checkins/day-03/post.md").write_text("edited", encoding="utf-8")
    assert main(["checkin", "0"]) == 0
    assert read(workspace, "day-03/post.md") == "edited" and "小李" in read(workspace, "day-03_2/post.md")


def test_a_name_that_nobody_types_leaves_the_post_unsigned(workspace, monkeypatch):
    silent_terminal = io.StringIO()
    silent_terminal.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", silent_terminal)
    assert main(["checkin", "--day", "3"]) == 0
    assert "Anonymous" in read(workspace, "day-03/post.md")


@pytest.mark.parametrize("state", ["shipped outputs", "no outputs", "edited since", "missing", "damaged"])
def test_a_lesson_that_the_learner_has_not_run_is_refused(workspace, capsys, state):
    notebook = read_notebook(workspace / NAME)
    if state == "shipped outputs":
        (workspace / ".course/progress.sqlite").unlink()
    elif state == "no outputs":
        write_notebook(workspace / NAME, clear_outputs(notebook))
    elif state == "edited since":
        notebook.cells[2].source += "print(1)"
        write_notebook(workspace / NAME, notebook)
    elif state == "missing":
        (workspace / NAME).unlink()
    else:
        (workspace / NAME).write_bytes(b"{")
    assert main(["checkin", "00"]) == 1
    assert "No saved run of your own for lesson 00" in capsys.readouterr().err
    assert not (workspace / "checkins").exists()


def test_a_run_of_the_other_edition_counts_and_so_does_one_with_a_spare_cell(workspace, capsys):
    notebook = read_notebook(workspace / NAME)
    write_notebook(workspace / NAME, clear_outputs(copy.deepcopy(notebook)))
    notebook.cells.append(v4.new_code_cell(RESULT, metadata={"tags": ["result"]}))
    write_notebook(workspace / "zh" / NAME, notebook)
    assert main(["checkin", "00"]) == main(["progress"]) == 0
    assert "Next: in lesson 00, solve question 1." in capsys.readouterr().out


def test_a_chinese_workspace_gets_a_title_as_camps_write_it(workspace, monkeypatch):
    monkeypatch.setenv("COURSE_LANG", "")
    monkeypatch.setenv("LANGUAGE", "en")
    (workspace / "zh").mkdir()
    (workspace / NAME).rename(workspace / "zh" / NAME)
    (workspace / "camp_plan.csv").write_text("day,lessons,title,title_zh\n2,00,Start,快速入门\n", encoding="utf-8")
    assert main(["checkin", "--day", "2"]) == 0
    assert read(workspace, "day-02/post.md").startswith("# 第2天 | 快速入门\n")


@pytest.mark.parametrize("words", [[], ["--day", "9"]])
def test_a_missing_or_unknown_day_is_explained(workspace, capsys, words):
    assert main(["checkin", *words]) == 1
    assert "a day of the plan (3 to 3" in capsys.readouterr().err


def picture(colour, kind="png", **options):
    Image.new("RGB", (40, 30), colour).save(content := io.BytesIO(), kind, **options)
    return content.getvalue()


def pasted(text, colour):
    return v4.new_markdown_cell(
        text, attachments={"shot.png": {"image/png": base64.b64encode(picture(colour)).decode()}}
    )


def add_cells(workspace, *cells):
    notebook = read_notebook(workspace / NAME)
    notebook.cells += cells
    write_notebook(workspace / NAME, notebook)


def test_notes_arrive_whole_from_every_cell_with_their_pictures(workspace, capsys):
    notes = Path(__file__).with_name("notes.md").read_text(encoding="utf-8")
    (workspace / "我的 图.png").write_bytes(picture("blue"))
    add_cells(
        workspace,
        pasted(notes, "red"),
        pasted('## 心得\n<img src="attachment:shot.png" width=90> ![](我的%20图.png) `![](a.png)`\n```\nopen', "lime"),
        v4.new_code_cell("print(6 * 7)", outputs=[v4.new_output("stream", text="42\n")]),
        v4.new_code_cell("check_in(day=3)"),
        v4.new_markdown_cell("## Summary\n\nours", id="cell-21"),
        v4.new_markdown_cell("a scribble elsewhere"),
        v4.new_markdown_cell("## Further reading", id="cell-22"),
        v4.new_code_cell("scribble = 1"),
        v4.new_markdown_cell(
            f"最后 ![][图]\n\n[图]: data:image/png;base64,{base64.b64encode(picture('pink')).decode()}"
        ),
    )
    assert main(["checkin", "00"]) == 0
    post, said = read(workspace, "day-03/post.md"), capsys.readouterr().out
    for line in [*notes.split("\n")[2:9], "## 心得", "`![](a.png)`", "open\n```\n", "print(6 * 7)", "```text\n42"]:
        assert line in post
    assert not re.search("attachment|xiaoli|李小明|check_in|Summary|base64|scribble", post)
    assert "xiaoli@gpu07.lab.example.edu, 李小明" in said and "not saved by then" in said and "left out: 1" in said
    folder = workspace / "checkins" / "day-03"
    files = [(folder / name).read_bytes() for name in re.findall(r"\((lesson-.+?)\)", post)[1:]]
    assert files == [picture(colour) for colour in ("red", "lime", "blue", "pink")]
    with Image.open(folder / "card.png") as card:
        colours = {colour for _count, colour in card.getcolors(10**6)}
    assert {(255, 0, 0), (0, 255, 0), (0, 0, 255)} <= colours
    assert len(BeautifulSoup(read(workspace, "day-03/card.html"), "html.parser")("img")) == 5 + 2  # two are formulas


def test_a_photo_loses_its_exif_data_and_what_is_no_picture_of_the_workspace_is_named(workspace, tmp_path, capsys):
    exif = Image.Exif()
    exif[0x013B] = "photographer"
    (workspace / "photo.jpg").write_bytes(picture("red", "jpeg", exif=exif))
    (tmp_path / "outside.png").write_bytes(picture("red"))
    outside = Path(os.path.relpath(tmp_path / "outside.png", workspace)).as_posix()
    add_cells(workspace, v4.new_markdown_cell(f"![](photo.jpg) ![](camp_plan.csv) ![](attachment:gone) ![]({outside})"))
    assert main(["checkin", "00"]) == 0
    (photo,) = workspace.glob("checkins/day-03/lesson-00-[2-9].*")
    assert b"photographer" not in photo.read_bytes()
    assert "Paste them into the notes: camp_plan.csv, attachment:gone, ../" in capsys.readouterr().out


def test_a_result_is_quoted_as_the_notebook_shows_it(workspace):
    notebook = read_notebook(workspace / NAME)
    shown = [display.highlight("在2014年列入", 1, 6), display.table(["a|b", "F1"], [["x_1", 85.9]])]
    forms = [{"text/html": one.html, "text/plain": "Answer(text=...)"} for one in shown]
    notebook.cells[2].outputs = [v4.new_output("display_data", data) for data in forms]
    write_notebook(workspace / NAME, notebook)
    assert main(["checkin", "00"]) == 0
    card = BeautifulSoup(read(workspace, "day-03/card.html"), "html.parser")
    assert "在【2014年】列入" in card.text and "Answer(" not in card.text + read(workspace, "day-03/post.md")
    assert [cell.text for cell in card(["th", "td"])] == ["a|b", "F1", "x_1", "85.9"]


def test_a_cell_checks_in_and_shows_the_card(workspace, monkeypatch, capsys):
    shown = []
    monkeypatch.setattr("IPython.display.display", shown.append)
    check_in(day=3, name="小李")
    check_in(day=4)
    assert [image.data for image in shown] == [(workspace / "checkins/day-03/card.png").read_bytes()]
    assert "a day of the plan" in capsys.readouterr().out
