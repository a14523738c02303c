"""What release 0.1.0 stored. These tests use only what its manual and lessons show: see README.md."""

import json
import shutil
from pathlib import Path

import pytest

from course_utils.cli import main

STORED = Path(__file__).parent / "format_1"
collect_ignore = [STORED.name]  # its notebooks are data, not tests


@pytest.fixture(scope="session")
def expected():
    """The results that the release itself gave."""
    return json.loads((STORED / "expected.json").read_text(encoding="utf-8"))


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """A copy of the stored files, for a test to change. The test runs beside it, where the reader's base is not."""
    monkeypatch.chdir(tmp_path)
    return Path(shutil.copytree(STORED, tmp_path / "stored"))


@pytest.fixture
def tiny_base(stored, monkeypatch):
    """The readers' base model has moved since they were trained, and `COURSE_MODEL` says where to."""
    monkeypatch.setenv("COURSE_MODEL", str(stored / "base"))


@pytest.fixture
def course(capsys):
    """`course("progress", ...)` runs a command that must succeed, and returns what it printed."""

    def run(*arguments):
        capsys.readouterr()
        code = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert code == 0, printed.out + printed.err
        return printed.out

    return run
