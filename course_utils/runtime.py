"""Loading the frameworks: import order, threads, seeds, the device and log noise."""

from __future__ import annotations

import atexit
import ctypes
import importlib
import os
import platform
import random
import sys
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from course_utils import display
from course_utils.errors import CourseError
from course_utils.messages import N_, _

HARMLESS_WARNINGS = (  # not a message: the libraries' own words
    "No ccache found",
    "Non compatible API",
    "Setuptools is replacing distutils",
    "The value of the smallest subnormal",
    "IProgress not found",
    "pkg_resources is deprecated",
)
_ready: dict[str, Any] = {}


def setup(*frameworks: str, seed: int = 0) -> None:
    """Load and seed "mindspore", "paddle" or both. Call it before importing either."""
    import numpy as np

    if unknown := set(frameworks) - {"mindspore", "paddle"}:
        raise CourseError("Unknown framework {names}: choose from 'mindspore' and 'paddle'.", names=sorted(unknown))
    random.seed(seed)
    np.random.seed(seed)
    if "mindspore" in frameworks:
        load_mindspore().set_seed(seed)
    if "paddle" in frameworks:
        load_paddle().seed(seed)
    if shell := notebook_shell():
        display.use_chinese_font()
        shell.extension_manager.load_extension("course_utils.study.progress")  # notes which cells the learner ran


def threads() -> int:
    """How many threads to compute on: `OMP_NUM_THREADS`, or else the physical cores that we may use."""
    import psutil

    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdigit() and int(asked):
        return int(asked)
    cores = psutil.cpu_count(logical=False) or 1
    return min(cores, len(os.sched_getaffinity(0))) if hasattr(os, "sched_getaffinity") else cores


def cpu_description() -> dict[str, str]:
    """The first processor's entry in /proc/cpuinfo, or the name and vendor that other systems give."""
    info = Path("/proc/cpuinfo")
    if sys.platform == "linux" and info.exists():
        lines = info.read_text().split("\n\n")[0].splitlines()
        fields = {key.strip(): value.strip() for key, _sep, value in (line.partition(":") for line in lines)}
    else:
        fields = {"vendor_id": platform.processor().rpartition(", ")[2]}  # on Windows, "AMD64 ..., AuthenticAMD"
    return {"model name": platform.processor() or platform.machine(), **fields}  # not a message


def mkl_cpu_type() -> str | None:
    """The kernels that Paddle's MKL should use. On AMD it would pick its slowest; on Intel it knows best."""
    if cpu_description().get("vendor_id") != "AuthenticAMD":
        return None
    # NumPy has asked the processor itself, and checked that the system lets programs use what it found.
    features = importlib.import_module("numpy.core._multiarray_umath").__cpu_features__
    if features["AVX512_SKX"]:
        return "7"
    return "5" if features["AVX2"] and features["FMA3"] else None


def _keep_freed_memory() -> None:
    """Have glibc keep freed tensors for reuse. By default each large one goes back to the system to be zeroed again."""
    settings = {"trim_threshold": (-1, -1), "mmap_threshold": (-3, 2**30)}  # mallopt's number for each, and our value
    for name, (number, value) in settings.items():
        is_users = f"MALLOC_{name.upper()}_" in os.environ or name in os.environ.get("GLIBC_TUNABLES", "")
        if not is_users:
            ctypes.CDLL(None).mallopt(number, value)


def _tune() -> None:
    """Settings that the frameworks read once, as they load."""
    os.environ["OMP_NUM_THREADS"] = str(threads())
    if kernels := mkl_cpu_type():
        os.environ.setdefault("MKL_DEBUG_CPU_TYPE", kernels)
    # Paddle's CPU code copies a transposed view more slowly than it transposes, so have it transpose at once.
    os.environ.setdefault("FLAGS_use_stride_kernel", "0")
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # its threads warn at every later fork
    if platform.libc_ver()[0] == "glibc":
        _keep_freed_memory()
    for message in HARMLESS_WARNINGS:
        warnings.filterwarnings("ignore", message=f"(?s).*{message}")  # some begin with a line break


def device() -> str:
    """The device that MindSpore is asked to use: "CPU", or "Ascend" with `COURSE_DEVICE=Ascend`."""
    asked = os.environ.get("COURSE_DEVICE") or "CPU"
    name = {"cpu": "CPU", "ascend": "Ascend"}.get(asked.lower())
    if name is None:
        raise CourseError("COURSE_DEVICE is {asked!r}. Set it to CPU or Ascend.", asked=asked)
    return name


def under_msrun() -> bool:
    """Whether `msrun` started this process, as one of its workers or as their scheduler."""
    return "MS_ROLE" in os.environ


def select_ascend(ms: Any) -> None:
    """Put MindSpore on an Ascend card, or say which of plugin, card and operators is missing."""
    ascend = ms.device_context.ascend
    if not ascend.is_available():
        raise CourseError(
            "COURSE_DEVICE=Ascend, but MindSpore's Ascend plugin did not load. "
            "Install CANN, and source its set_env.sh before you start Python; or unset COURSE_DEVICE to "
            "use the CPU."
        )
    no_card = _("COURSE_DEVICE=Ascend, but no card was found. Check the driver with `npu-smi info`.")
    try:
        cards = ascend.device_count()
    except RuntimeError as error:  # without a driver or a card, CANN reports a failure and not a count of 0
        raise CourseError(f"{no_card}\n{_gist(error)}") from error
    if cards < 1:
        raise CourseError(no_card)
    try:
        ms.set_device("Ascend")
        if not under_msrun():  # there, no tensor may be made before `communication.init()`
            (ms.Tensor([1.0]) + 1).asnumpy()
    except (RuntimeError, TypeError, ValueError) as error:
        message = N_("Ascend could not run an operator. Check the driver, and that CANN matches MindSpore.\n{gist}")
        raise CourseError(message, gist=_gist(error)) from error


def _gist(error: Exception) -> str:
    """MindSpore's message on one line, without its rules and its C++ call stack."""
    words = str(error).split("- C++ Call Stack")[0].split()  # not a message
    return _("MindSpore said: {text}", text=" ".join(word for word in words if word.strip("-"))[:300])


def notebook_shell() -> Any:
    """The IPython shell, if this process is a notebook's kernel. Otherwise None."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell if hasattr(shell, "kernel") else None


def _keep_cell_sources() -> None:
    """In a notebook, save each cell under the file name that Python reports for it.

    `jit` opens that file to quote it, and logs "Get realpath failed" hundreds of times if it is not there.
    """
    shell = notebook_shell()
    if shell is None:
        return
    from ipykernel.compiler import get_file_name

    def save(cell: Any) -> None:
        file = Path(get_file_name(cell.raw_cell))
        if file.exists():
            return
        with suppress(OSError):  # the log lines are harmless, so a full disk must not stop the cell
            file.parent.mkdir(mode=0o700, exist_ok=True)
            file.write_text(cell.raw_cell, encoding="utf-8")
            atexit.register(file.unlink, missing_ok=True)

    shell.events.register("pre_run_cell", save)


def load_mindspore() -> Any:
    """The `mindspore` module, on the chosen device."""
    if "mindspore" not in _ready:
        if "paddle" in sys.modules and "mindspore" not in sys.modules:
            raise CourseError(
                "Paddle is already loaded, and MindSpore can't load after it (both ship libdnnl.so.3). "
                'Restart Python and begin with runtime.setup("mindspore", "paddle").'
            )
        target = device()
        _tune()
        ms = importlib.import_module("mindspore")
        _keep_cell_sources()
        # nn.Adam builds this operator for sparse gradients, even where there are none.
        needless = "'FusedSparseAdam' is deprecated"  # not a message
        ms.log._get_logger().addFilter(lambda record: needless not in record.getMessage())
        if target == "Ascend":
            select_ascend(ms)
        else:
            try:
                ms.set_device("CPU")
            except RuntimeError as error:  # harmless if the caller's own code has already computed on the CPU
                if "has been initialized" not in str(error):  # not a message
                    raise CourseError("MindSpore is already on another device. Set COURSE_DEVICE to it.") from error
            # On a CPU the asynchronous launcher only competes with the operators for the same cores.
            ms.runtime.launch_blocking()
        _ready["mindspore"] = ms
    return _ready["mindspore"]


def _import_paddle() -> Any:
    """Paddle warns of any `OMP_NUM_THREADS` above 1 as it loads, so it is given its threads just afterwards."""
    from threadpoolctl import threadpool_limits

    count = threads()
    importlib.import_module("numpy")  # first, or Paddle would load it while the setting is 1
    os.environ["OMP_NUM_THREADS"] = "1"
    try:
        paddle = importlib.import_module("paddle")
    finally:
        os.environ["OMP_NUM_THREADS"] = str(count)
    paddle.base.core.set_num_threads(count)
    threadpool_limits(count, "openmp")
    return paddle


def load_paddle() -> Any:
    """The `paddle` module, with PaddleNLP loaded and its progress logs turned down."""
    if "paddle" not in _ready:
        _tune()
        try:
            paddle = _import_paddle()
            importlib.import_module("paddlenlp.utils.log").logger.set_level("WARNING")
        except ModuleNotFoundError as error:
            raise CourseError("{name} is not installed. Run `course setup`.", name=error.name) from error
        _ready["paddle"] = paddle
    return _ready["paddle"]
