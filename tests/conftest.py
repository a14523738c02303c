"""A small course of our own, in place of the shipped lessons, and a server to download from."""

import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from nbformat import v4

from course_utils import files
from course_utils.data import transfer
from course_utils.study.notebooks import write_notebook


@pytest.fixture(autouse=True)
def language_restored(monkeypatch):
    """A command's `--lang` sets the language of its whole process, so it is put back after every test."""
    monkeypatch.setenv("COURSE_LANG", "en")


@pytest.fixture(autouse=True)
def no_cpu_times_under_wine(monkeypatch):
    """Wine reports the caller's CPU time as every child's. The grader's limit on the clock still holds."""
    if sys.platform == "win32" and "WINEPREFIX" in os.environ:
        monkeypatch.setattr("psutil.Process.cpu_times", lambda process: (0, 0, 0, 0))


@pytest.fixture
def ship(tmp_path, monkeypatch):
    """`ship("01_a", "# Title", ("print(1)",))` writes a shipped lesson. Text is Markdown, and a tuple is code."""
    checkout, real = tmp_path / "checkout", files.bundled
    monkeypatch.setattr(files, "bundled", lambda name: real(name) if name == "data" else checkout / name)

    def write(name, *sources, **declared):
        cells = [v4.new_markdown_cell(s) if isinstance(s, str) else v4.new_code_cell(*s) for s in sources]
        for index, cell in enumerate(cells):
            cell.id = f"cell-{index}"
            if cell.cell_type == "code":
                cell.outputs, cell.execution_count = [v4.new_output("stream", text="stored\n")], index
        file = checkout / "notebooks" / f"{name}.ipynb"
        write_notebook(
            file, v4.new_notebook(cells=cells, metadata={"language_info": {"name": "python"}, "course": declared})
        )
        return file

    return write


@pytest.fixture(scope="session", autouse=True)
def no_dataset_host():
    """A test downloads from a loopback server, or else gets the base model from the hub."""
    resume = transfer.resume

    def guarded(url, *arguments):
        if not url.startswith("http://127.0.0.1:") and "/bert-base-chinese/resolve/main/" not in url:
            pytest.fail(f"A test asked for {url}")
        resume(url, *arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(transfer, "resume", guarded)
        yield


@pytest.fixture
def host(tmp_path, monkeypatch):
    """An empty cache, and a loopback server as mirror and hubs. `host.answer(request)` replies; at first, 404."""
    state = SimpleNamespace(answer=lambda request: request.send_error(404), paths=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.paths.append(self.path)
            state.answer(self)

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *args: None  # a client may hang up
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        state.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("COURSE_HOME", str(tmp_path / "缓存 home"))
        monkeypatch.setenv("COURSE_DATA_MIRROR", state.url)
        monkeypatch.setenv("HF_ENDPOINT", state.url)
        monkeypatch.setenv("COURSE_MODELSCOPE", state.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for name in ("COURSE_MODEL", "HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"):
            monkeypatch.delenv(name, raising=False)
        yield state
        server.shutdown()
