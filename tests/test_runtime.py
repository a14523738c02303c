import os
import random
import subprocess
import sys
from types import ModuleType

import numpy as np
import pytest

from course_utils import runtime
from course_utils.errors import CourseError


def test_paddle_before_mindspore_gets_a_message_and_not_an_import_error(monkeypatch):
    monkeypatch.setattr(runtime, "_ready", {})
    monkeypatch.setitem(sys.modules, "paddle", ModuleType("paddle"))
    monkeypatch.delitem(sys.modules, "mindspore", raising=False)
    with pytest.raises(CourseError, match="Restart Python"):
        runtime.setup("mindspore")


def test_mindspore_loads_first_whatever_the_order_asked(monkeypatch):
    order = []
    for name in ("mindspore", "paddle"):
        module = ModuleType(name)
        module.seed = module.set_seed = lambda seed: None
        monkeypatch.setattr(runtime, f"load_{name}", lambda module=module: order.append(module.__name__) or module)
    runtime.setup("paddle", "mindspore")
    assert order == ["mindspore", "paddle"]


def test_a_seed_fixes_python_numpy_and_both_frameworks(frameworks):
    import mindspore as ms
    import paddle

    def draws(seed):
        runtime.setup("mindspore", "paddle", seed=seed)
        return np.array(
            [random.random(), np.random.rand(), ms.nn.Dense(1, 1).weight.asnumpy().item(), paddle.rand([1]).item()]
        )

    assert (draws(1) == draws(1)).all() and (draws(1) != draws(0)).all()


def test_an_unknown_framework_and_a_missing_paddlenlp_are_named(frameworks, monkeypatch):
    with pytest.raises(CourseError, match="torch"):
        runtime.setup("torch")
    monkeypatch.setattr(runtime, "_ready", {})
    monkeypatch.setitem(sys.modules, "paddlenlp.utils.log", None)
    with pytest.raises(CourseError, match="course setup"):
        runtime.load_paddle()


@pytest.mark.parametrize(
    ("vendor", "flags", "expected"),
    [
        ("AuthenticAMD", "avx2 fma avx512f avx512dq avx512cd avx512bw avx512vl", "7"),
        ("AuthenticAMD", "avx2 fma avx512f", "5"),
        ("AuthenticAMD", "avx", None),
        ("GenuineIntel", "avx2 fma", None),
    ],
)
def test_mkl_is_told_of_kernels_only_on_an_amd_that_has_them(vendor, flags, expected):
    assert runtime.mkl_cpu_type({"vendor_id": vendor, "flags": flags}) == expected


def test_the_users_thread_count_is_kept_and_a_senseless_one_is_not(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "300")
    assert runtime.threads() == 300
    for senseless in ("0", "many", ""):
        monkeypatch.setenv("OMP_NUM_THREADS", senseless)
        assert 1 <= runtime.threads() <= os.cpu_count()


def test_the_command_line_loads_no_heavy_library():
    code = "import sys, course_utils.cli as cli; cli.build_parser(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], encoding="utf-8").split()
    assert "course_utils.cli.environment" in loaded and not {"numpy", "mindspore", "paddle", "nbformat"} & set(loaded)


def test_paddle_loads_without_a_warning_and_with_every_thread():
    code = (
        "from course_utils import runtime; runtime.load_paddle(); from threadpoolctl import threadpool_info\n"
        "print({pool['num_threads'] for pool in threadpool_info() if pool['user_api'] == 'openmp'})"
    )
    env = {**os.environ, "OMP_NUM_THREADS": "2"}
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=env)
    assert done.stdout.strip() == "{2}" and "OMP_NUM_THREADS" not in done.stderr
