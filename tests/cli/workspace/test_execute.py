import json
import sys

import pytest

from course_utils.cli import main
from course_utils.cli.workspace.copies import prepare_workspace
from course_utils.study.notebooks import read_notebook


def test_a_learners_lesson_runs_in_this_python_in_an_empty_folder_and_stays_as_it_was(ship, tmp_path, monkeypatch):
    code = f"""
import os, sys
assert (sys.prefix, os.listdir(), os.environ["COURSE_PROGRESS"]) == ({sys.prefix!r}, [], "off")
print("一", flush=True); print("二", flush=True); display(3); print("四")
"""
    ship("01_a", (code,))
    workspace, kernel = tmp_path / "我的 课程", tmp_path / "kernels" / "python3"
    prepare_workspace(workspace, "en")
    kernel.mkdir(parents=True)
    spec = {"argv": ["another-python"], "display_name": "", "language": "python"}
    (kernel / "kernel.json").write_text(json.dumps(spec), encoding="utf-8")
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    monkeypatch.delenv("COURSE_PROGRESS")
    before = (workspace / "01_a.ipynb").read_bytes()
    assert main(["run", "--workspace", str(workspace), "--save", str(tmp_path / "out")]) == 0
    cell = read_notebook(tmp_path / "out" / "01_a.ipynb").cells[0]
    assert [output.get("text") for output in cell.outputs] == ["一\n二\n", None, "四\n"] and not cell.metadata
    assert (workspace / "01_a.ipynb").read_bytes() == before


def test_a_failure_or_a_crash_is_shown_the_rest_still_runs_and_no_shipped_lesson_is_spoilt(ship, capsys):
    failing = ship("01_a", ("x = 1",), ("assert x == 2, 'x is off'",))
    ship("02_b", ("import os; os._exit(1)",))
    passing, before = ship("03_c", ("print('fresh')",)), failing.read_bytes()
    assert main(["run", "--save", str(failing.parent)]) == 1
    shown = capsys.readouterr().out
    for part in ("Code cell 2 of 2", "AssertionError: x is off", "The kernel died", "1 of 3 passed"):
        assert part in shown
    assert failing.read_bytes() == before and read_notebook(passing).cells[0].outputs[0].text == "fresh\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--save", "mine"], "your own notebooks"),
        (["--save", "mine/zh"], "your own notebooks"),
        (["--save", "checkout/notebooks/zh"], "shipped lessons"),
        (["--workspace", "mine", "--save", "checkout/notebooks"], "shipped lessons"),
        (["--workspace", "nowhere"], "course start"),
        (["--workspace", "mine"], "damaged"),
        (["99"], "no lesson 99"),
    ],
)
def test_a_mistake_is_explained_before_anything_runs(ship, tmp_path, monkeypatch, capsys, arguments, cause):
    ship("01_a", ("1",))
    prepare_workspace(tmp_path / "mine", "en")
    (tmp_path / "mine" / "01_a.ipynb").write_bytes(b'{"cells": [')
    monkeypatch.chdir(tmp_path)
    assert main(["run", *arguments]) == 1
    assert cause in capsys.readouterr().err


def test_save_replaces_its_own_copy_but_not_one_that_has_been_worked_in(ship, tmp_path, capsys):
    ship("01_a", ("import random; random.random()",))
    command, copy = ["run", "--save", str(tmp_path / "out")], tmp_path / "out" / "01_a.ipynb"
    assert main(command) == main(command) == 0
    edited = copy.read_bytes().replace(b"import random", b"import random, math")
    copy.write_bytes(edited)
    capsys.readouterr()
    assert main(command) == 1
    shown = capsys.readouterr()
    assert str(copy) in shown.err and not shown.out and copy.read_bytes() == edited


def test_a_shipped_lesson_that_is_edited_while_it_runs_keeps_the_edit(ship, monkeypatch, capsys):
    file = ship("01_a", ("import os, pathlib; pathlib.Path(os.environ['LESSON']).write_text('edited')",))
    monkeypatch.setenv("LESSON", str(file))
    assert main(["run", "--save", str(file.parent)]) == 1
    assert "changed while it ran" in capsys.readouterr().err and file.read_text() == "edited"
