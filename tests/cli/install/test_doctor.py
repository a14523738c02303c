import os
import platform
import subprocess
import sys
from types import SimpleNamespace

import pytest

from course_utils.cli import main
from course_utils.cli.install import doctor, probes, system


@pytest.mark.parametrize(
    ("code", "finding"),
    [
        ("import os; os._exit(7)", "Crashed with code 7"),
        ("raise ImportError('Library not loaded: @rpath/libz.1.dylib')", "ImportError: Library not loaded"),
    ],
)
def test_a_broken_framework_is_a_finding_and_the_other_probes_still_run(tmp_path, monkeypatch, capsys, code, finding):
    (tmp_path / "mindspore.py").write_text(code, encoding="utf-8")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(probes, "PROBES", dict.fromkeys(["MindSpore", "Python"]))
    assert main(["doctor"]) == 1
    lines = capsys.readouterr().out.splitlines()
    assert finding in lines[0] and "docs/install.md" in lines[1] and lines[2].split()[:2] == ["Python", "ok"]


def test_a_file_that_hides_a_library_is_named_and_does_not_upset_the_doctor(tmp_path, monkeypatch):
    workspace = tmp_path / "我的 课程"
    (workspace / "zh").mkdir(parents=True)
    for name in ("datasets.py", "zh/download.py", "random.py", "notes.py"):
        (workspace / name).write_text("raise SystemExit(3)", encoding="utf-8")
    monkeypatch.chdir(workspace)
    status, message = doctor.examine("Workspace", workspace)
    assert status == "warning" and "datasets.py" in message and "download.py" in message and "notes" not in message


@pytest.mark.parametrize("name", ["System", "Python", "Packages", "MindSpore", "Attention", "Paddle", "Jupyter"])
def test_this_environment_is_sound(frameworks, name):
    status, message = probes.outcome(name)
    assert status == "ok", message


def test_a_wrong_or_missing_package_gets_its_pip_command_but_not_on_an_ascend_host(monkeypatch):
    monkeypatch.setattr(probes.metadata, "requires", lambda name: ["numpy<1", "not-here", "pytest<1; extra == 'x'"])
    status, message = probes.outcome("Packages")
    assert status == "failed" and message.splitlines()[1:] == [
        'python -m pip install "numpy<1"',
        'python -m pip install "not-here"',
    ]
    monkeypatch.setenv("COURSE_DEVICE", "Ascend")
    status, message = probes.outcome("Packages")
    assert status == "warning" and "pip install" not in message


def test_an_ascend_host_may_lack_paddle(monkeypatch):
    monkeypatch.setattr(probes, "find_spec", lambda name: None)
    monkeypatch.setattr(probes.shutil, "which", lambda name: f"/usr/local/bin/{name}")
    assert probes.outcome("Paddle")[0] == "warning"


def test_missing_downloads_are_warnings_and_the_doctor_fetches_nothing(host):
    for status, message in map(probes.outcome, ["Model", "Datasets"]):
        assert status == "warning" and "course setup" in message
    assert not host.paths


def test_a_cache_that_cannot_be_written_names_course_home(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("COURSE_HOME", str(tmp_path / "file" / "cache"))
    status, message = probes.outcome("Cache")
    assert status == "failed" and "COURSE_HOME" in message


@pytest.mark.parametrize(
    ("error", "fix"),
    [
        ("Library not loaded: @rpath/libz.1.dylib", "conda"),
        ("libgomp.so.1: cannot open shared object file", "libgomp1"),
        ("version `GLIBC_2.28' not found", "Ubuntu 20.04"),
        ("DLL load failed while importing _c_expression", "Visual C++"),
    ],
)
def test_a_missing_system_library_gets_its_own_fix(monkeypatch, error, fix):
    def load():
        raise ImportError("a long path " * 50 + error)

    monkeypatch.setitem(probes.PROBES, "MindSpore", load)
    assert fix in probes.outcome("MindSpore")[1]


@pytest.mark.parametrize(
    ("name", "machine", "version", "fix"),
    [
        ("Darwin", "arm64", "14.4.1", "update macOS"),
        ("Darwin", "arm64", "14.5", None),
        ("Darwin", "arm64", "26.0", None),
        ("Darwin", "x86_64", "15.1", "arm64"),
        ("Linux", "x86_64", "2.17", "glibc 2.28"),
        ("Linux", "x86_64", "", "glibc 2.28"),
        ("Linux", "aarch64", "2.28", None),
        ("Windows", "win32", "", "64-bit"),
        ("Windows", "win-amd64", "", None),
    ],
)
def test_a_system_that_the_wheels_cannot_run_on_fails_with_the_fix(monkeypatch, name, machine, version, fix):
    monkeypatch.setattr(platform, "system", lambda: name)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setattr(system.sysconfig, "get_platform", lambda: machine)
    monkeypatch.setattr(platform, "mac_ver", lambda: (version, (), machine))
    monkeypatch.setattr(platform, "libc_ver", lambda: ("glibc" if version else "", version))
    status, message = probes.outcome("System")
    assert (status == "failed" and fix in message) if fix else status == "ok"


@pytest.mark.parametrize("code", [-4, 3221225501])
def test_an_illegal_instruction_is_known_by_each_systems_exit_code(tmp_path, monkeypatch, code):
    monkeypatch.setattr(subprocess, "run", lambda *args, **options: subprocess.CompletedProcess(args, code, b"", b""))
    assert "newer processor" in doctor.examine("Paddle", tmp_path)[1]


def test_an_image_whose_mindspore_is_too_old_is_named_before_anything_trips_over_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "mindspore", SimpleNamespace(__version__="2.5.0"))
    status, message = probes.outcome("MindSpore")
    assert status == "failed" and "2.5.0 is too old" in message and "docs/ascend.md" in message


def test_a_softmax_that_fails_only_in_the_narrow_band_fails_the_doctor(frameworks, monkeypatch):
    from mindspore import ops

    from course_utils.with_mindspore import bert

    def as_on_windows(scores):
        below = ops.amax(scores, -1, True) - scores
        return ops.softmax(scores.masked_fill((below > 87.7).logical_and(below < 88), float("nan")), -1)

    monkeypatch.setattr(bert, "softmax", as_on_windows)
    status, message = probes.outcome("Attention")
    assert status == "failed" and "NaN" in message


def test_the_digits_are_really_read_from_the_users_cache(frameworks, tmp_path, monkeypatch):
    monkeypatch.setenv("COURSE_HOME", str(tmp_path / "张 三"))
    assert probes.outcome("Digits") == ("ok", "MindSpore read 100 test digits")
    images = next(tmp_path.rglob("t10k-images*"))
    images.write_bytes(bytes(images.stat().st_size))
    status, message = probes.outcome("Digits")
    assert status == "failed" and "COURSE_HOME" in message
