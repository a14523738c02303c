"""Which notebook counts as the learner's run of a lesson, and why none does."""

import os
import time

import pytest
from nbformat import v4

from course_utils.cli import main
from course_utils.study.notebooks import write_notebook
from course_utils.study.progress import Place, read_progress, record_run, remember_place
from course_utils.study.standing import standings

CODE = "if score:\n    print(score, '#')"


@pytest.fixture
def workspace(ship, tmp_path):
    """One in which the result cell of lesson 01 has run."""
    ship("01_a", "# One")
    record_run(tmp_path / "w", CODE, 2)
    return tmp_path / "w"


def save(file, code=CODE, count=2, tags=("result",), age=-60):
    outputs = [v4.new_output("stream", text="1")] if count else []
    cells = [
        v4.new_code_cell("score = 1", execution_count=1),
        v4.new_code_cell(code, execution_count=count, outputs=outputs, metadata={"tags": list(tags)}),
    ]
    write_notebook(file, v4.new_notebook(cells=cells, metadata={"course": {"lesson": "01"}}))
    os.utime(file, (time.time() - age,) * 2)
    return file


def standing(workspace):
    return standings(workspace, read_progress(workspace))["01"]


@pytest.mark.parametrize("code", [f"# 我的注释\n{CODE}", f"{CODE}  # why", CODE.replace("\n", "\n\n    # so\n")])
def test_a_comment_added_afterwards_changes_nothing(workspace, code):
    assert save(workspace / "01_a.ipynb", code) == standing(workspace).own_run


@pytest.mark.parametrize("name", ["01_a.new.ipynb", "01_a-Copy1.ipynb", "zh/我的第一课.ipynb"])
def test_a_copy_under_any_name_counts_and_the_last_saved_wins(workspace, name):
    save(workspace / "01_a.ipynb", age=0)
    assert save(workspace / name) == standing(workspace).own_run


def test_a_notebook_in_another_folder_counts_only_once_the_learner_has_worked_in_it(workspace):
    file = save(workspace / "homework" / "a.ipynb")
    assert standing(workspace).own_run is None
    remember_place(workspace, Place("homework/a.ipynb", "cell-1"))
    assert standing(workspace).own_run == standing(workspace).file == file


@pytest.mark.parametrize(
    ("name", "state", "words"),
    [
        ("01_a", {"code": CODE.replace("'#'", "'#!'")}, "A result cell of 01_a.ipynb was changed after it ran"),
        ("01_a", {"count": None}, "01_a.ipynb has not been run as far as its results"),
        ("01_a", {"count": None, "age": 60}, "You ran 01_a.ipynb, but have not saved it"),
        ("01_a", {"tags": ()}, "is gone from 01_a.ipynb"),
        ("01_a.old", {}, "started this lesson over"),
    ],
)
def test_progress_and_a_check_in_say_why_a_lesson_is_not_run(workspace, capsys, name, state, words):
    save(workspace / f"{name}.ipynb", **state)
    (workspace / "camp_plan.csv").write_text("day,lessons\n1,01\n", encoding="utf-8")
    assert main(["progress", "--workspace", str(workspace)]) == 0
    assert main(["checkin", "01", "--workspace", str(workspace)]) == 1
    out, err = capsys.readouterr()
    assert "not run" in out and words in out and words in err
