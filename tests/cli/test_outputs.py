"""A file is replaced only if the course wrote it and nobody has changed it."""

import shutil

import pytest

from course_utils.cli.outputs import OutputFolder
from course_utils.errors import CourseError


def test_our_own_file_is_replaced_even_after_its_folder_has_moved(tmp_path):
    OutputFolder(tmp_path / "a").write(tmp_path / "a" / "zh" / "x", b"first")
    (tmp_path / "a").rename(tmp_path / "b")
    OutputFolder(tmp_path / "b").write(tmp_path / "b" / "zh" / "x", b"second")
    assert (tmp_path / "b" / "zh" / "x").read_bytes() == b"second"


def test_a_users_file_an_edit_and_a_copy_kept_under_another_name_all_stay(tmp_path):
    folder = OutputFolder(tmp_path)
    folder.write(tmp_path / "edited", b"ours")
    shutil.copy(tmp_path / "edited", tmp_path / "kept")
    (tmp_path / "edited").write_bytes(b"ours, and more")
    (tmp_path / "theirs").write_bytes(b"theirs")
    for name in ("edited", "kept", "theirs"):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(CourseError, match=f"{name} exists"):
            folder.write(tmp_path / name, b"new")
        assert (tmp_path / name).read_bytes() == before


def test_an_empty_file_is_filled(tmp_path):
    (tmp_path / "x").touch()
    OutputFolder(tmp_path).write(tmp_path / "x", b"new")
    assert (tmp_path / "x").read_bytes() == b"new"


def test_checking_leaves_nothing(tmp_path):
    OutputFolder(tmp_path / "new").check(tmp_path / "new" / "x")
    assert not list(tmp_path.iterdir())
