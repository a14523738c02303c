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
from collections.abc import Callable
from importlib import metadata
from importlib.util import find_spec

from course_utils import runtime
from course_utils.cli.install.system import check_system, fix_for
from course_utils.errors import CourseError, DiskError
from course_utils.files import cache_folder, check_writable
from course_utils.messages import N_, _
from course_utils.study.workspace import find_workspace

DISTRIBUTION = "mindspore-paddle-course"
OLDEST_MINDSPORE = (2, 7, 1)  # the oldest that the course is tested on
SHADOWED = ("datasets", "download", "course_utils", "mindspore", "paddle", "paddlenlp", "tokenizers", "numpy", "random")


class Caution(CourseError):
    """The course works, but not all of it."""


def _on_ascend_host() -> bool:
    return shutil.which("npu-smi") is not None or runtime.device() == "Ascend"


def system() -> str:
    """The operating system and its version."""
    return check_system(has_own_mindspore=_on_ascend_host())


def python() -> str:
    """The interpreter's version."""
    found = platform.python_version()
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
        raise Caution("Not compared: the course runs from a checkout, on this machine's own packages.") from None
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
        raise Caution("{found}. On an Ascend host, keep the image's own MindSpore.", found=found)
    lines = [_("{found}. Run:", found=found)]
    for requirement in wrong:
        flags = "--no-deps " if requirement.name == "paddlenlp" else ""
        lines.append(f'python -m pip install {flags}"{requirement}"')  # not a message
    raise CourseError("\n".join(lines))


def mindspore() -> str:
    """MindSpore's version, and a product of matrices on the chosen device."""
    from packaging.version import Version

    version = importlib.import_module("mindspore").__version__
    if Version(version).release < OLDEST_MINDSPORE:
        raise CourseError(
            "{version} is too old. Choose an image with MindSpore 2.7.1 or newer, or upgrade it together with "
            "CANN: see docs/ascend.md.",
            version=version,
        )
    ms = runtime.load_mindspore()
    ones = ms.ops.ones((2, 3), dtype=ms.float32)
    ms.ops.matmul(ones, ones.T).asnumpy()
    found = f"{version}, {runtime.device()}"
    if _on_ascend_host() and runtime.device() == "CPU":
        raise Caution("{found}. To use this host's card, set COURSE_DEVICE=Ascend.", found=found)
    return found


def digits() -> str:
    """MindSpore reads the digits from this user's cache, whatever its path, as lessons 01 to 04 do."""
    from course_utils import data

    if _on_ascend_host() and data.scale() == "small" and find_spec("mlxtend") is None:
        raise Caution('Lessons 01 to 04 need them. Run `python -m pip install "mlxtend<0.24"`.')
    ms = runtime.load_mindspore()
    folder = data.digits_folder()
    try:
        test_digits = ms.dataset.MnistDataset(str(folder), usage="test", num_samples=100, num_parallel_workers=1)
        count = sum(1 for _row in test_digits.create_tuple_iterator(num_epochs=1, output_numpy=True))
    except (RuntimeError, ValueError) as error:
        raise CourseError(
            "MindSpore can't read {folder}. Delete it, or set COURSE_HOME to a path in Latin letters.", folder=folder
        ) from error
    return _("MindSpore read {count:,} test digits", count=count)


def attention() -> str:
    """The course's attention, on scores that lie at every distance below the largest, and on masked ones."""
    import numpy as np

    from course_utils.weights import Config
    from course_utils.with_mindspore import bert

    ms = runtime.load_mindspore()
    layer = bert.Attention(Config(vocab_size=1, hidden_size=8, num_attention_heads=1))
    mask = np.linspace(0, -110, 1024, dtype=np.float32)
    mask[-16:] = bert.MASKED
    tokens = ms.ops.ones((1, len(mask), 8), dtype=ms.float32)  # all alike, so the mask alone sets the scores apart
    output = layer(tokens, tokens, tokens, ms.Tensor(mask.reshape(1, 1, 1, -1))).asnumpy()
    if not np.isfinite(output).all():
        raise CourseError("MindSpore's softmax gives NaN here, so BERT would too. Use Linux, or WSL 2 on Windows.")
    return _("a masked softmax stays finite")


def paddle() -> str:
    """Paddle beside MindSpore, as in the migration lessons, and PaddleNLP's BERT."""
    if find_spec("paddle") is None and _on_ascend_host():
        raise Caution("Not installed. The MindSpore lessons, lesson 14 among them, run without it.")
    if find_spec("mindspore"):
        importlib.import_module("mindspore")
    framework = runtime.load_paddle()
    framework.matmul(framework.ones([2, 3]), framework.ones([3, 2])).numpy()
    importlib.import_module("paddlenlp.transformers.bert.tokenizer_fast")
    return f"{framework.__version__}, PaddleNLP {metadata.version('paddlenlp')}"


def jupyter() -> str:
    """JupyterLab and its kernel."""
    importlib.import_module("ipykernel.kernelapp")
    if find_spec("jupyterlab") is None and _on_ascend_host():
        raise Caution("JupyterLab is not installed. Open the lessons in the platform's own.")
    return f"JupyterLab {importlib.import_module('jupyterlab').__version__}"


def cache() -> str:
    """Whether downloads can be kept."""
    folder = next(parent for parent in (cache_folder(), *cache_folder().parents) if parent.exists())
    try:
        check_writable(cache_folder() / "models")
    except DiskError:
        raise CourseError(
            "{folder} can't be written to. Set COURSE_HOME to a folder that can.", folder=cache_folder()
        ) from None
    free = shutil.disk_usage(folder).free / 1e9
    found = _("{folder}, {free:.1f} GB free", folder=cache_folder(), free=free)
    if free < 2:
        raise Caution("{found}. Free 2 GB, or set COURSE_HOME to another disk.", found=found)
    return found


def _absent(*names: str) -> list[str]:
    from course_utils import data

    items = map(data.resource, names)
    return [item.title for item in items if not all(file.is_at(item.folder / file.name) for file in item.files)]


def model() -> str:
    """The base model, without downloading it."""
    from course_utils.data import BASE_MODEL
    from course_utils.study.lessons import lessons_needing_the_model
    from course_utils.weights import load_checkpoint

    if chosen := os.environ.get("COURSE_MODEL"):
        try:
            if not load_checkpoint(chosen).vocabulary:
                raise CourseError("{folder} has no vocab.txt.", folder=chosen)
        except CourseError as error:
            raise CourseError("{error} Correct COURSE_MODEL, or unset it.", error=error) from error
    elif _absent(BASE_MODEL):
        numbers = " ".join(lessons_needing_the_model())
        raise Caution("Missing or damaged, and lessons {numbers} need it. Run `course setup`.", numbers=numbers)
    return chosen or BASE_MODEL


def datasets() -> str:
    """MNIST and CMRC 2018, and the scale at which lessons will run."""
    from course_utils import data

    scale = data.scale()
    if absent := _absent(*data.CORE_DATASETS):
        names = ", ".join(absent)
        raise Caution("{names}: missing or damaged. For the full scale, run `course setup`.", names=names)
    return _("MNIST and CMRC 2018; lessons run at the {scale} scale", scale=scale)


def workspace() -> str:
    """Files beside the notebooks that Python would import in place of a library."""
    root = find_workspace()
    patterns = [
        f"{folder}{name}{end}" for folder in ("", "zh/") for name in SHADOWED for end in (".py", "/__init__.py")
    ]
    if hiding := [str(root / pattern) for pattern in patterns if (root / pattern).is_file()]:
        raise Caution("{files} hides the library of that name. Rename it.", files=", ".join(hiding))
    return str(root) if root.is_dir() else _("`course start` will make {folder}", folder=root)


def sandbox() -> str:
    """The sandbox of `course grade`."""
    from course_utils.cli.grading.sandbox import sandbox_command

    try:
        sandbox_command([])
    except CourseError as error:
        raise Caution("Only teachers need this.\n{fix}", fix=error) from error
    return _("`course grade` can use it")


PROBES: dict[str, Callable[[], str]] = {
    N_("System"): system,
    "Python": python,
    N_("Packages"): packages,
    "MindSpore": mindspore,
    N_("Attention"): attention,
    "Paddle": paddle,
    "Jupyter": jupyter,
    N_("Cache"): cache,
    N_("Digits"): digits,
    N_("Model"): model,
    N_("Datasets"): datasets,
    N_("Workspace"): workspace,
    N_("Sandbox"): sandbox,
}


def outcome(name: str) -> tuple[str, str]:
    """One probe's status ("ok", "warning" or "failed") and message."""
    try:
        return "ok", PROBES[name]()
    except CourseError as error:
        return "warning" if isinstance(error, Caution) else "failed", str(error)
    except Exception as error:  # a broken install can raise anything on import
        return "failed", f"{type(error).__name__}: {' '.join(str(error).split())[:300]}\n{fix_for(str(error))}"


if __name__ == "__main__":
    print("\n" + json.dumps(outcome(sys.argv[1])))
