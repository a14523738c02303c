"""MindSpore's false alarms stay out of a notebook, and its real warnings stay in."""

import nbformat
from nbclient import NotebookClient

SETUP = """
from course_utils import runtime
runtime.setup("mindspore")
import mindspore as ms
"""
HARMLESS = """
from pathlib import Path

def double(x):  # 加倍
    return x * 2

assert "加倍" in Path(double.__code__.co_filename).read_text(encoding="utf-8")
assert ms.jit(double)(ms.tensor(2.0)).item() == 4
optimizer = ms.nn.Adam(ms.nn.Dense(2, 2).trainable_params())
"""
HARMFUL = "missing = ms.load_param_into_net(ms.nn.Dense(2, 2), {})"


def test_jit_finds_its_source_and_adam_is_quiet_but_a_missing_weight_still_warns(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTEST_CURRENT_TEST")  # with it, the kernel does not collect what C++ writes
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code) for code in (SETUP, HARMLESS, HARMFUL)])
    NotebookClient(notebook, resources={"metadata": {"path": str(tmp_path)}}).execute()
    logged = "".join(output.get("text", "") for cell in notebook.cells for output in cell.outputs)

    assert "realpath" not in logged
    assert "FusedSparseAdam" not in logged
    assert "not loaded" in logged
