"""`ported` generates a model, and holds it to Paddle's outputs and gradients on an input that was not traced."""

import importlib.util
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def beside(frameworks):
    """`beside("zoo")` imports a file of models from this folder."""

    def imported(name):
        if f"generating_{name}" not in sys.modules:
            spec = importlib.util.spec_from_file_location(f"generating_{name}", HERE / f"{name}.py")
            sys.modules[spec.name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(sys.modules[spec.name])
        return sys.modules[f"generating_{name}"]

    return imported


@pytest.fixture
def assert_clean(tmp_path):
    """Sources must pass `ruff check` with the project's rules, and be as `ruff format` would leave them."""

    def check(*sources):
        ruff = shutil.which("ruff") or shutil.which("ruff", path=Path(sys.executable).parent)
        if not ruff:
            return  # it comes with the group "lint"
        for index, source in enumerate(sources):
            (tmp_path / f"model_{index}.py").write_text(source, encoding="utf-8")
        settings = ["--no-cache", "--config", str(HERE.parents[2] / "pyproject.toml"), str(tmp_path)]
        for command in (["check"], ["format", "--diff"]):
            done = subprocess.run([ruff, *command, *settings], capture_output=True, encoding="utf-8")
            assert done.returncode == 0, done.stdout + done.stderr

    return check


@pytest.fixture
def ported(frameworks, assert_clean, monkeypatch):
    import mindspore as ms
    import paddle

    from course_utils import migrate
    from course_utils.migrate.generating import generate
    from course_utils.migrate.tracing import tensors_in

    paddle.seed(0)
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "AVX2")  # as a model with convolutions would, but only for this test

    def loss_with(sin):
        return lambda outputs: sum(sin(one + 1).mean() for one in tensors_in(outputs) if one.is_floating_point())

    def port(layer, examples, *untraced):
        layer.eval()
        generated = generate(layer, examples)
        assert_clean(generated.source)
        cell = generated.build()
        migrate.copy_weights(layer, cell)
        training = migrate.Training((), loss_with(paddle.sin), loss_with(ms.ops.sin)) if layer.parameters() else None
        for inputs in untraced:
            report = migrate.compare(layer, cell, inputs, training)
            assert report.passed, f"{report.verdict()}\n{generated.source}"
        return generated, cell

    return port
