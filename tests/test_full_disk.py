"""A full or read-only disk gets a message that names the place: before long work, or as soon as it fills."""

import errno
import os
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from course_utils import files
from course_utils.cli import main
from course_utils.errors import DiskError


def leave_free(monkeypatch, size):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(total=2**40, free=size))


def make_read_only(monkeypatch, disk):
    mkdir, tries = os.mkdir, []

    def refusing(path, *args, **kwargs):
        if disk in Path(path).parents:
            tries.append(path)
            raise OSError(errno.EROFS, os.strerror(errno.EROFS))
        mkdir(path, *args, **kwargs)

    monkeypatch.setattr(os, "mkdir", refusing)
    return tries


@pytest.fixture(params=["full", "read-only"])
def disk(request, tmp_path, monkeypatch):
    folder = tmp_path / "U 盘"
    folder.mkdir()
    if request.param == "full":
        leave_free(monkeypatch, 0)
    else:
        make_read_only(monkeypatch, folder)
    return folder


@pytest.mark.parametrize(
    "command",
    [
        "evaluate sample:dev --reader absent --predictions {disk}/a.json",
        "run 00 --save {disk}/out",
        "grade {homework} --no-sandbox --out {disk}/a.csv",
        "train sample:train --limit 4 --base {model} --out {disk}/out",
        "migrate {model} --out {disk}/out",
        "fetch mnist --to {disk}/out",
    ],
    ids=lambda command: command.split()[0],
)
def test_a_command_names_the_place_before_its_work(
    command, frameworks, tiny_model_folder, host, disk, tmp_path, capsys
):
    (tmp_path / "homework" / "a").mkdir(parents=True)
    places = {"disk": disk, "homework": tmp_path / "homework", "model": tiny_model_folder}
    assert main([word.format(**places) for word in command.split()]) == 1
    shown = capsys.readouterr()
    assert f"Can't write {disk}" in shown.err
    assert not re.search("loss|passed|Submissions", shown.out) and not host.paths


def test_the_room_that_the_work_needs_is_asked_for(tmp_path, monkeypatch):
    leave_free(monkeypatch, 100 * 2**20)
    files.check_writable(tmp_path / "a", 50 * 2**20)
    with pytest.raises(DiskError, match=r"needs 401 MB, and the disk has 100\.0 MB"):
        files.check_writable(tmp_path / "a", 400 * 2**20)


def test_a_folder_that_denies_writing_is_tried_once(tmp_path, monkeypatch):
    tries = make_read_only(monkeypatch, tmp_path)
    with pytest.raises(DiskError, match="a.json"):
        files.write_json(tmp_path / "a.json", {})
    assert len(tries) == 1


@pytest.mark.parametrize(
    ("error", "free"),
    [
        (OSError(errno.ENOSPC, "磁盘空间不足"), 2**30),
        (Exception("I/O error: No space left on device (os error 28)"), 2**30),
        (RuntimeError("Failed to write file."), 0),
    ],
)
def test_a_disk_that_fills_midway_is_named_and_the_old_file_stays(tmp_path, monkeypatch, error, free):
    (tmp_path / "a").write_bytes(b"old")
    leave_free(monkeypatch, free)
    message = re.escape(f"{tmp_path / 'a'}: the disk is full")
    with pytest.raises(DiskError, match=message), files.replacing(tmp_path / "a"):
        raise error
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_another_error_is_not_blamed_on_the_disk(tmp_path):
    with pytest.raises(FileNotFoundError), files.replacing(tmp_path / "a"):
        (tmp_path / "absent").read_bytes()


def test_a_download_that_would_not_fit_is_given_up_before_its_first_byte(host, tmp_path, monkeypatch, capsys):
    def announce(request):
        request.send_response(200)
        request.send_header("Content-Length", str(400 * 2**20))
        request.end_headers()

    host.answer = announce
    leave_free(monkeypatch, 100 * 2**20)
    assert main(["fetch", "mnist", "--to", str(tmp_path / "out")]) == 1
    assert "needs 401 MB" in capsys.readouterr().err and len(host.paths) == 1
