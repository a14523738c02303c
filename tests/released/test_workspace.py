"""A learner's workspace from the release keeps its work and its progress, and its lessons still run."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

SHIPPED = Path(__file__).parents[2] / "notebooks"


@pytest.fixture
def workspace(stored):
    return stored / "workspace"


def start(workspace):
    """`--version` goes on to JupyterLab, which then ends at once."""
    flags = ["--workspace", str(workspace), "--lang", "zh", "--offline", "--version"]
    subprocess.run([sys.executable, "-m", "course_utils.cli", "start", *flags], check=True, timeout=300)


def lesson(workspace, number):
    (file,) = workspace.glob(f"zh/{number}_*.ipynb")
    return file


def code_cells(folder, number):
    cells = nbformat.read(lesson(folder, number), as_version=4).cells
    return [cell for cell in cells if cell.cell_type == "code"]


def code_of(folder, number):
    return [cell.source for cell in code_cells(folder, number)]


def assert_progress_is_kept(course, workspace, expected):
    printed = course("progress", "--workspace", workspace, "--lang", "en")
    for number, counts in expected["progress"].items():
        line = re.search(rf"^\W*{number} .*", printed, re.MULTILINE)[0]
        passed = [int(count) for count in re.findall(r"(\d+)/\d+", line)]  # a lesson may gain exercises
        assert passed == counts, line


def assert_checks_in(course, workspace):
    """A check-in needs the record of the learner's run, the saved outputs, the notes and the remembered name."""
    shutil.rmtree(workspace / "checkins")
    course("checkin", "00", "--workspace", workspace, "--lang", "en")
    (post,) = workspace.glob("checkins/*/post.md")
    for part in ("小李", "2014年", "answer_text", "切片不包含终点，所以不用加一。"):
        assert part in post.read_text(encoding="utf-8")
    assert "小李" in post.with_name("card.html").read_text(encoding="utf-8")


def test_progress_and_check_ins_work_before_an_upgrade(course, workspace, expected):
    assert_progress_is_kept(course, workspace, expected)
    assert_checks_in(course, workspace)


def test_an_upgrade_keeps_the_learners_work_and_renews_the_rest(course, workspace, expected, tiny_base):
    own_files = [lesson(workspace, "00"), lesson(workspace, "09"), *workspace.glob("checkins/*/*")]
    before = [file.read_bytes() for file in own_files]

    start(workspace)

    assert [file.read_bytes() for file in own_files] == before
    for number in ("01", "11"):  # one was missing, and the other untouched
        assert code_of(workspace, number) == code_of(SHIPPED, number)
    assert_progress_is_kept(course, workspace, expected)
    assert_checks_in(course, workspace)


def test_released_lessons_run_on_todays_package(course, workspace, tmp_path):
    """The lessons assert their own claims. In lesson 09, one exercise is answered rightly and one wrongly."""
    executed = tmp_path / "executed"
    # The release's 11 and 14 never ran on Windows: their own cells delete an open file and load from a Chinese path.
    numbers = ["09"] if sys.platform == "win32" else ["09", "11", "14"]
    course("run", *numbers, "--workspace", workspace, "--save", executed)

    for number in numbers:
        assert code_of(executed, number) == code_of(workspace, number)
        assert all(cell.execution_count for cell in code_cells(executed, number))
    printed = "".join(output.get("text", "") for cell in code_cells(executed, "09") for output in cell.outputs)
    assert "✓ window_ranges" in printed
    assert "✗ best_pair" in printed
