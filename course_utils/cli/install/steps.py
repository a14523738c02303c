"""Making ready what an installer can't: PaddleNLP, the base model and the datasets."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Callable
from importlib.util import find_spec

from course_utils import data
from course_utils.errors import CourseError, explain
from course_utils.messages import _
from course_utils.study.lessons import lessons_needing_the_model

PADDLENLP = "paddlenlp==3.0.0b4"


def install_paddlenlp() -> str:
    """Install PaddleNLP without its list of requirements, which contradicts MindSpore's."""
    if find_spec("paddle") is None:
        return _("left out, as Paddle is not installed. The MindSpore lessons run without it")
    if find_spec("paddlenlp") is None:
        print(_("Installing {package} ...", package=PADDLENLP), flush=True)
        if subprocess.call([sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", PADDLENLP]):
            raise CourseError(
                "pip could not install it. Set PIP_INDEX_URL to a mirror near you, and run `course setup` again."
            )
    return _("ready")


def terms(name: str) -> str:
    """Who made a dataset or model, and on what terms it may be used."""
    item = data.resource(name)
    return _("{title}. Credit: {credit}. Terms: {terms}.", title=item.title, credit=item.credit, terms=_(item.terms))


def _fetch(name: str) -> None:
    if not data.resource(name).is_cached():
        print(_("Getting {what}", what=terms(name)), flush=True)
    data.fetch(name)


def get_model() -> str:
    """Download the base model, unless `COURSE_MODEL` names a folder that holds it, and convert it for PaddleNLP."""
    from course_utils.weights import pretrained_folder

    try:
        if not os.environ.get("COURSE_MODEL"):
            _fetch(data.BASE_MODEL)
        return _("ready. PaddleNLP's `from_pretrained` loads it from {folder}", folder=pretrained_folder())
    except CourseError as error:
        numbers = " ".join(lessons_needing_the_model())
        needed = _("Lessons {numbers} need the model; the others run without it.", numbers=numbers)
        raise CourseError(f"{error}\n{needed}") from error


def get_datasets() -> str:
    """Download MNIST and CMRC 2018. The full scale needs both, so the first failure ends the waiting."""
    try:
        for name in sorted(data.CORE_DATASETS):  # CMRC first: it has one host to wait for, and MNIST two
            _fetch(name)
    except CourseError as error:
        comfort = _("Until then, every lesson runs on the small data.")
        raise CourseError(f"{error}\n{comfort}") from error
    return _("ready")


def set_up(offline: bool = False) -> bool:
    """Try every step, say how each went, and return whether all succeeded."""
    steps: dict[str, Callable[[], str]] = {
        "PaddleNLP": install_paddlenlp,
        _("Model"): get_model,
        _("Datasets"): (lambda: _("left out (--offline)")) if offline else get_datasets,
    }
    succeeded = True
    for title, step in steps.items():
        try:
            print(_("{title}: {outcome}", title=title, outcome=step()), flush=True)
        except (CourseError, OSError) as error:
            succeeded = False
            print(_("{title}: {outcome}", title=title, outcome=explain(error)), file=sys.stderr, flush=True)
    return succeeded
