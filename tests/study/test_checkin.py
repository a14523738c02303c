import base64
import copy
import io
import os
import platform
import shutil
import socket
from pathlib import Path, PureWindowsPath

import pytest
from bs4 import BeautifulSoup
from nbclient import NotebookClient
from nbformat import v4

from course_utils import files
from course_utils.cli import main
from course_utils.exercises.cells import fill_exercises
from course_utils.study.notebooks import clear_outputs, read_notebook, write_notebook
from course_utils.study.privacy import scrub

NAME = "00_start_here.ipynb"
PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
RESULT = f"""
import os, socket, sys
print("accuracy 0.97 <b>")
print("in", os.getcwd(), "on", socket.gethostname())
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
        for unwanted in ("课程", "Users", "log noise", "not a result", "<Figure>", "Double-click"):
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
    assert "Next: in lesson 00, solve version_conflict." in capsys.readouterr().out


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


@pytest.mark.parametrize(
    "private",
    [
        "/home/li/data/a.json",
        "/data/张 三/a.txt",
        "~/notes.txt",
        r"C:\Users\Li Ming\a.txt",
        "D:/课程/a",
        r"\\lab\share\a",
        "http://mirror.lab:8000/x",
        "10.0.0.7:8888",
        "li@lab-pc-7.example.edu",
    ],
)
def test_paths_and_hosts_are_scrubbed(private, monkeypatch):
    monkeypatch.setattr(socket, "gethostname", lambda: "lab-pc-7")
    assert scrub(f"保存到{private}，完成", Path("/w/x")) == "保存到…，完成"


@pytest.mark.parametrize("shown", [r"C:\Users\张 三", "C:/Users/张 三", r"C:\\Users\\张 三"])
def test_a_windows_user_name_is_scrubbed_whole_however_python_shows_the_path(shown, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: PureWindowsPath(r"C:\Users\张 三"))
    assert scrub(f"'{shown}'", Path("/w/x")) == "'…'"


@pytest.mark.parametrize(
    "text", ["EM/F1 63.5/83.6", "训练/验证/测试", "3/4 and tokens/s", "MindSpore 2.10.0", "x / y / z"]
)
def test_ordinary_slashes_and_numbers_stay(text):
    assert scrub(text, Path("/w/x")) == text
