"""What `course doctor` checks. Each probe says what it found, or raises an error that names the fix.

`python -m course_utils.cli.install.probes NAME` runs one, and prints its finding as JSON on the last line.
"""

from __future__ import annotations

import importlib
import json
import os
import platform
import shutil
import sys
import tempfile
from collections.abc import Callable
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from course_utils import runtime
from course_utils.errors import CourseError
from course_utils.files import cache_folder
from course_utils.messages import _
from course_utils.study.workspace import find_workspace

DISTRIBUTION = "mindspore-paddle-course"
SHADOWED = ("datasets", "download", "course_utils", "mindspore", "paddle", "paddlenlp", "tokenizers", "numpy", "random")


class Caution(CourseError):
    """The course works, but not all of it."""


def _on_ascend_host() -> bool:
    return shutil.which("npu-smi") is not None or runtime.device() == "Ascend"


def python() -> str:
    """The interpreter's version."""
    found = f"{platform.python_version()}, {platform.system()} {platform.machine()}"
    if not (3, 10) <= sys.version_info[:2] <= (3, 12):
        kind = Caution if _on_ascend_host() and sys.version_info[:2] == (3, 9) else CourseError
        raise kind(_("{found}. The whole course needs Python 3.10 to 3.12: see docs/install.md.", found=found))
    return found


def packages() -> str:
    """Whether the installed versions are those that the course asks for."""
    from packaging.requirements import Requirement

    from course_utils.cli.install.steps import PADDLENLP

    try:
        wanted = [Requirement(line) for line in metadata.requires(DISTRIBUTION) or []]
    except metadata.PackageNotFoundError:
        raise Caution(_("Not compared: the course runs from a checkout, on this machine's own packages.")) from None
    wanted.append(Requirement("dill>=0.3.7"))
    if find_spec("paddlenlp"):
        wanted.append(Requirement(PADDLENLP))
    installed = {}
    for requirement in wanted:
        if requirement.marker is None:  # the others are the exact pins, which a plain pip install need not follow
            installed[requirement] = next((d.version for d in metadata.distributions(name=requirement.name)), "")
    wrong = [r for r, version in installed.items() if not version or not r.specifier.contains(version, True)]
    if not wrong:
        return _("as the course asks")
    found = ", ".join(r.name + " " + (installed[r] or _("missing")) for r in wrong)
    if _on_ascend_host():
        raise Caution(_("{found}. On an Ascend host, keep the image's own MindSpore.", found=found))
    groups = {
        "": [r for r in wrong if r.name != "paddlenlp"],
        "--no-deps ": [r for r in wrong if r.name == "paddlenlp"],
    }
    fixes = [f"python -m pip install {flag}" + " ".join(f'"{r}"' for r in rs) for flag, rs in groups.items() if rs]
    raise CourseError(_("{found}. Run: {command}", found=found, command=" && ".join(fixes)))


def mindspore() -> str:
    """A product of matrices on the chosen device."""
    ms = runtime.load_mindspore()
    ones = ms.ops.ones((2, 3), ms.float32)
    ms.ops.matmul(ones, ones.T).asnumpy()
    found = f"{ms.__version__}, {runtime.device()}"
    if _on_ascend_host() and runtime.device() == "CPU":
        raise Caution(_("{found}. To use this host's card, set COURSE_DEVICE=Ascend.", found=found))
    return found


def paddle() -> str:
    """Paddle beside MindSpore, as in the migration lessons, and PaddleNLP's BERT."""
    if find_spec("paddle") is None and _on_ascend_host():
        raise Caution(_("Not installed. The MindSpore lessons, lesson 14 among them, run without it."))
    if find_spec("mindspore"):
        importlib.import_module("mindspore")
    framework = runtime.load_paddle()
    framework.matmul(framework.ones([2, 3]), framework.ones([3, 2])).numpy()
    importlib.import_module("paddlenlp.transformers.bert.tokenizer_fast")
    return f"{framework.__version__}, PaddleNLP {metadata.version('paddlenlp')}"


def jupyter() -> str:
    """JupyterLab and its kernel."""
    importlib.import_module("ipykernel.kernelapp")
    return f"JupyterLab {importlib.import_module('jupyterlab').__version__}"


def cache() -> str:
    """Whether downloads can be kept."""
    folder = next(parent for parent in (cache_folder(), *cache_folder().parents) if parent.exists())
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        message = _("{folder} can't be written to. Set COURSE_HOME to a folder that can.")
        raise CourseError(message.format(folder=cache_folder())) from None
    free = shutil.disk_usage(folder).free / 1e9
    found = _("{folder}, {free:.1f} GB free", folder=cache_folder(), free=free)
    if free < 2:
        raise Caution(_("{found}. Free 2 GB, or set COURSE_HOME to another disk.", found=found))
    return found


def _absent(*names: str) -> list[str]:
    from course_utils import data

    items = map(data.resource, names)
    return [item.title for item in items if not all(file.is_at(item.folder / file.name) for file in item.files)]


def model() -> str:
    """The base model, without downloading it."""
    from course_utils.cli.install.steps import check_model_folder
    from course_utils.data import BASE_MODEL
    from course_utils.study.lessons import lessons_needing_the_model

    if chosen := os.environ.get("COURSE_MODEL"):
        try:
            check_model_folder(Path(chosen))
        except CourseError as error:
            raise CourseError(_("{error} Correct COURSE_MODEL, or unset it.", error=error)) from error
    elif _absent(BASE_MODEL):
        message = _(
            "Missing or damaged, and lessons {numbers} need it. Run `course setup`, with HF_ENDPOINT if need be."
        )
        raise Caution(message.format(numbers=" ".join(lessons_needing_the_model())))
    return chosen or BASE_MODEL


def datasets() -> str:
    """MNIST and CMRC 2018, and the scale at which lessons will run."""
    from course_utils import data

    scale = data.scale()
    if absent := _absent(*data.CORE_DATASETS):
        message = _("{names}: missing or damaged. For the full scale, run `course setup`.")
        raise Caution(message.format(names=", ".join(absent)))
    return _("MNIST and CMRC 2018; lessons run at the {scale} scale", scale=scale)


def workspace() -> str:
    """Files beside the notebooks that Python would import in place of a library."""
    root = find_workspace()
    patterns = [
        f"{folder}{name}{end}" for folder in ("", "zh/") for name in SHADOWED for end in (".py", "/__init__.py")
    ]
    if hiding := [str(root / pattern) for pattern in patterns if (root / pattern).is_file()]:
        raise Caution(_("{files} hides the library of that name. Rename it.", files=", ".join(hiding)))
    return str(root) if root.is_dir() else _("`course start` will make {folder}", folder=root)


PROBES: dict[str, Callable[[], str]] = {
    "Python": python,
    "Packages": packages,
    "MindSpore": mindspore,
    "Paddle": paddle,
    "Jupyter": jupyter,
    "Cache": cache,
    "Model": model,
    "Datasets": datasets,
    "Workspace": workspace,
}


def outcome(name: str) -> tuple[str, str]:
    """One probe's status ("ok", "warning" or "failed") and message."""
    try:
        return "ok", PROBES[name]()
    except CourseError as error:
        return "warning" if isinstance(error, Caution) else "failed", str(error)
    except Exception as error:  # a broken install can raise anything on import
        advice = _("Mend the packages, or make the environment anew: docs/install.md lists the usual errors.")
        return "failed", f"{type(error).__name__}: {' '.join(str(error).split())[:300]}\n{advice}"


if __name__ == "__main__":
    print("\n" + json.dumps(outcome(sys.argv[1])))
