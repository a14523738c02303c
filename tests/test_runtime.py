import os
import platform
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
    ("vendor", "features", "expected"),
    [
        ("AuthenticAMD", "AVX2 FMA3 AVX512F AVX512_SKX", "7"),
        ("AuthenticAMD", "AVX2 FMA3 AVX512F", "5"),
        ("AuthenticAMD", "AVX", None),
        ("GenuineIntel", "AVX2 FMA3", None),
    ],
)
def test_mkl_is_told_of_kernels_only_on_an_amd_that_has_them_on_windows_too(monkeypatch, vendor, features, expected):
    found = np.core._multiarray_umath.__cpu_features__
    for name in found:
        monkeypatch.setitem(found, name, name in features.split())
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(platform, "processor", lambda: f"AMD64 Family 25 Model 80 Stepping 0, {vendor}")
    assert runtime.mkl_cpu_type() == expected


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="only there does the vendor matter")
def test_this_processors_vendor_is_found():
    assert runtime.cpu_description()["vendor_id"] in ("AuthenticAMD", "GenuineIntel", "HygonGenuine", "CentaurHauls")


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the setting is glibc's")
@pytest.mark.parametrize(
    ("settings", "is_kept"),
    [
        ({}, True),
        ({"MALLOC_ARENA_MAX": "2"}, True),
        ({"MALLOC_MMAP_THRESHOLD_": "131072"}, False),
        ({"MALLOC_TRIM_THRESHOLD_": "131072"}, False),
        ({"GLIBC_TUNABLES": "glibc.malloc.mmap_threshold=131072"}, False),
    ],
)
def test_freed_memory_is_kept_unless_the_user_has_told_glibc_otherwise(settings, is_kept):
    code = (
        "import psutil; from course_utils import runtime; runtime._tune(); process = psutil.Process()\n"
        "before = process.memory_info().rss; block = b'x' * 10**8; del block\n"
        "print(process.memory_info().rss - before > 5 * 10**7)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], text=True, env={**os.environ, **settings})
    assert printed.strip() == str(is_kept)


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
