import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from course_utils.cli import main
from course_utils.exercises import check, quiz
from course_utils.study.progress import read_progress, record_attempt, record_file


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    folder = tmp_path / "我的 课程"
    monkeypatch.setenv("COURSE_WORKSPACE", str(folder))
    monkeypatch.setenv("COURSE_PROGRESS", "on")
    return folder


def test_a_pass_is_kept_and_shown_with_the_next_step(workspace, capsys):
    check("00.answer_text", lambda passage, start, end: passage[start:end])
    check("00.answer_text", lambda passage, start, end: passage)
    quiz("00.version_conflict", "A")
    assert read_progress(workspace).passed == {"00.answer_text"}
    assert main(["progress"]) == 0
    out = capsys.readouterr().out
    assert "00  not run  exercises 1/1  questions 0/1" in out and "Next: run lesson 00" in out


def test_with_progress_off_nothing_is_recorded(workspace, monkeypatch):
    monkeypatch.setenv("COURSE_PROGRESS", "off")
    quiz("00.version_conflict", "B")
    assert main(["progress"]) == 0
    assert not workspace.exists()


def test_notebooks_writing_at_once_lose_nothing(workspace):
    code = "import sys; from course_utils.study.progress import *\n"
    code += "for i in range(25): record_attempt(f'{sys.argv[1]}.{i}', True)"
    writers = [subprocess.Popen([sys.executable, "-c", code, name]) for name in "abc"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert len(read_progress(workspace).passed) == 75


def test_a_crash_in_the_middle_of_a_write_loses_nothing_earlier(workspace):
    record_attempt("00.before", True)
    code = (
        "import os; from course_utils.study.progress import _database, find_workspace\n"
        "with _database(find_workspace()) as database:\n"
        "    database.execute('PRAGMA cache_size = 1')\n"  # so that the half-made change reaches the file
        "    database.execute('DELETE FROM attempts')\n"
        "    database.executemany('INSERT INTO attempts VALUES (?, 1, 0)', [('x' * 999,)] * 99)\n"
        "    os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 9
    record_attempt("00.after", True)
    assert read_progress(workspace).passed == {"00.before", "00.after"}


@pytest.mark.parametrize("cause", ["newer version", "damaged"])
def test_a_record_that_cannot_be_read_is_left_alone_and_checks_go_on(workspace, capsys, cause):
    record_attempt("00.before", True)
    with closing(sqlite3.connect(record_file(workspace))) as database:
        database.execute("PRAGMA user_version = 2")
    if cause == "damaged":
        record_file(workspace).write_bytes(b"not a database" * 99)
    before = record_file(workspace).read_bytes()
    quiz("00.version_conflict", "B")
    assert main(["progress"]) == 1
    out, err = capsys.readouterr()
    assert "passed" in out and "not saved" in out and cause in err
    assert record_file(workspace).read_bytes() == before


def test_progress_loads_no_heavy_library(workspace):
    code = "import sys; from course_utils.cli import main; main(['progress'])\n"
    code += "print({'numpy', 'nbformat'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).stdout.strip().endswith(b"set()")


def test_solution_shows_the_code_and_the_reasons(capsys):
    assert main(["solution", "0"]) == 0
    out = capsys.readouterr().out
    assert "return passage[start:end]" in out and "leaves out its end" in out and "√ B." in out
    assert main(["solution", "99"]) == 1


@pytest.mark.parametrize("key", ["02.encode", "2.Encode", "02。encode"])
def test_one_exercises_solution_gives_nothing_else_away(capsys, key):
    assert main(["solution", key]) == 0
    out = capsys.readouterr().out
    assert "def encode(" in out and out.count("###") == 1 and "√" not in out
    assert main(["solution", "02.decode"]) == 1
    assert "Choose from: rescale_settings" in capsys.readouterr().err


def test_a_solution_can_be_piped_on_a_chinese_windows(capsys, monkeypatch):
    monkeypatch.setenv("COURSE_LANG", "zh")
    assert main(["solution", "0"]) == 0
    out = capsys.readouterr().out
    assert out.encode("cp936", errors="replace").decode("cp936") == out
