import json
import os
import subprocess
import sys
import time

import psutil
import pytest
import requests

from course_utils.cli import main
from course_utils.cli.install import steps as install
from course_utils.cli.workspace.copies import prepare_workspace
from course_utils.cli.workspace.lab import lab_command
from course_utils.errors import CourseError


@pytest.mark.skipif(os.name != "posix", reason="there, JupyterLab takes over the process")
def test_start_serves_the_home_page_with_a_token_though_nothing_can_be_downloaded(host, tmp_path):
    workspace, runtime, log = tmp_path / "我的 课程", tmp_path / "runtime", tmp_path / "log"
    plugin = "@jupyterlab/translation-extension"
    users = tmp_path / "config" / "lab" / "user-settings" / plugin / "plugin.jupyterlab-settings"
    users.parent.mkdir(parents=True)
    users.write_bytes(b'{"locale": "fr_FR"}')
    env = {**os.environ, "JUPYTER_RUNTIME_DIR": str(runtime), "JUPYTER_CONFIG_DIR": str(tmp_path / "config")}
    flags = ["--lang", "zh", "--workspace", str(workspace), "--no-browser", "--port", "0"]
    with log.open("wb") as stream:
        command = [sys.executable, "-m", "course_utils.cli", "start", *flags]
        lab = subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=stream, stderr=stream)
    try:
        for _ in range(1500):
            if lab.poll() is not None or list(runtime.glob("*-open.html")):
                break
            time.sleep(0.2)
        said = log.read_text(encoding="utf-8", errors="replace")
        assert lab.poll() is None and "HF_ENDPOINT" in said and "COURSE_DATA_MIRROR" in said, said
        server = json.loads(next(runtime.glob("jpserver-*.json")).read_bytes())

        def get(path, token=server["token"]):
            return requests.get(server["url"] + path, params={"token": token}, allow_redirects=False, timeout=120)

        lesson = "zh/00_start_here.ipynb"
        assert server["url"].startswith("http://127.0.0.1:") and get("api/contents", token="").status_code == 403
        home = server["url"] + "course/page"
        assert requests.post(home, timeout=120).status_code == 403
        assert lesson in requests.post(home, params={"token": server["token"]}, timeout=120).text
        assert get(f"api/contents/{lesson}").json()["type"] == "notebook"
        assert get(f"lab/api/settings/{plugin}:plugin").json()["settings"] == {"locale": "zh_CN"}
        inherited = psutil.Process(lab.pid).environ()
        assert (inherited["COURSE_WORKSPACE"], inherited["COURSE_LANG"]) == (str(workspace), "zh")
        assert users.read_bytes() == b'{"locale": "fr_FR"}'
    finally:
        lab.terminate()
        lab.wait()


def test_a_flag_of_the_users_replaces_our_default(ship, tmp_path):
    ship("00_a", "a")
    prepare_workspace(tmp_path / "w", "en")
    command = lab_command(tmp_path / "w", ["--ip", "localhost"])
    assert command[-2:] == ["--ip", "localhost"] and "127.0.0.1" not in " ".join(command)


@pytest.mark.parametrize(("user", "flags", "times"), [(0, [], 1), (0, ["--allow-root"], 1), (1000, [], 0)])
def test_root_needs_no_flag(ship, tmp_path, monkeypatch, user, flags, times):
    ship("00_a", "a")
    prepare_workspace(tmp_path / "w", "en")
    monkeypatch.setattr(os, "geteuid", lambda: user, raising=False)
    command = lab_command(tmp_path / "w", flags)
    assert command.count("--ServerApp.allow_root=True") + command.count("--allow-root") == times


def test_setup_tries_every_step_and_says_which_lessons_lack_the_model(host, ship, capsys):
    ship("01_a", "# One")
    ship("09_b", "# Nine", needs_model=True)
    assert main(["setup"]) == 1
    errors = capsys.readouterr().err
    assert "Lessons 09 need the model" in errors and "small data" in errors


def test_with_a_model_folder_an_offline_setup_asks_no_host(host, tiny_model_folder, monkeypatch, capsys):
    monkeypatch.setenv("COURSE_MODEL", str(tiny_model_folder))
    assert main(["setup", "--offline"]) == 0
    monkeypatch.setenv("COURSE_MODEL", str(tiny_model_folder / "nowhere"))
    assert main(["setup", "--offline"]) == 1
    assert "There is no folder" in capsys.readouterr().err and not host.paths


@pytest.mark.parametrize(
    ("present", "installs"), [({"paddle"}, True), ({"paddle", "paddlenlp"}, False), (set(), False)]
)
def test_paddlenlp_is_installed_without_its_requirements_and_only_beside_paddle(monkeypatch, present, installs):
    calls = []
    monkeypatch.setattr(install, "find_spec", lambda name: name if name in present else None)
    monkeypatch.setattr(install.subprocess, "call", lambda command: calls.append(command[-2:]) or 1)
    if installs:
        with pytest.raises(CourseError, match="PIP_INDEX_URL"):
            install.install_paddlenlp()
    else:
        install.install_paddlenlp()
    assert calls == [["--no-deps", "paddlenlp==3.0.0b4"]] * installs
