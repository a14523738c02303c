import os

import pytest

from course_utils.cli import main
from course_utils.cli.install import doctor, probes


@pytest.mark.parametrize(
    ("code", "finding"),
    [
        ("import os; os._exit(7)", "Crashed with code 7"),
        ("raise ImportError('libgomp.so.1: cannot open')", "ImportError: libgomp.so.1"),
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


@pytest.mark.parametrize("name", ["Python", "Packages", "MindSpore", "Paddle", "Jupyter"])
def test_this_environment_is_sound(frameworks, name):
    status, message = probes.outcome(name)
    assert status == "ok", message


def test_a_wrong_or_missing_package_gets_its_pip_command_but_not_on_an_ascend_host(monkeypatch):
    monkeypatch.setattr(probes.metadata, "requires", lambda name: ["numpy<1", "not-here", "pytest<1; extra == 'x'"])
    status, message = probes.outcome("Packages")
    assert status == "failed" and message.endswith('python -m pip install "numpy<1" "not-here"')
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
