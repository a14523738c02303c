"""Migrating a saved model: a PaddleNLP folder of any stock class, or a reader from `course train`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from course_utils import qa, with_paddle
from course_utils.errors import CourseError
from course_utils.files import PathLike
from course_utils.messages import _
from course_utils.migrate import stock
from course_utils.migrate.generating import generate
from course_utils.migrate.porting import Migration, Progress, port_described
from course_utils.migrate.writing import describe
from course_utils.weights import SavedModel, open_model
from course_utils.weights.folders import ADAPTER, weight_files
from course_utils.weights.migrated import check_new_folder, check_not_migrated
from course_utils.weights.parity import TOLERANCE
from course_utils.with_mindspore.bert import ACTIVATIONS
from course_utils.with_mindspore.exported import Inputs


def _as_data(folder: Path, model: object) -> SavedModel | None:
    """The folder as `ask --reader` and `train --base` read it, if the course's own BERT can stand for the model."""
    try:
        saved = open_model(folder)
    except CourseError:
        return None
    config = saved.checkpoint.config
    is_same_family = type(model).__module__.endswith(f".{config.model_type}.modeling")
    return saved if is_same_family and config.hidden_act in ACTIVATIONS else None


def _can_generate(model: object, examples: list[Inputs]) -> bool:
    try:
        generate(model, examples)
    except CourseError:
        return False
    return True


def migrate_folder(
    source: PathLike,
    out: PathLike,
    tolerance: float = TOLERANCE,
    progress: Progress = lambda step: None,
    *,
    task: str | None = None,
    by_hand: PathLike | None = None,
) -> Migration:
    """`port` for a saved model. Its files are read as data. With a `task`, any other kind of model is refused."""
    check_new_folder(out)
    folder = check_not_migrated(source)
    files = weight_files(folder)
    progress(_("Building the model in Paddle"))
    saved: SavedModel | None
    if files[0].name == ADAPTER:
        saved = open_model(folder)
        model = with_paddle.build_model(saved.checkpoint)
        about = describe(model, qa.Tokenizer(saved.checkpoint.vocabulary, saved.checkpoint.lower_case))
    else:
        model, notes = stock.load_model(folder, files)
        saved = _as_data(folder, model)
        about = replace(describe(model, stock.load_tokenizer(folder, model)), notes=tuple(notes))
    if task not in (None, about.head):
        found = about.head or about.name
        raise CourseError(
            "The task of the model in {source} is {task}, not {asked}.", source=source, task=found, asked=task
        )
    about = replace(about, saved=None if by_hand else saved)  # a port of the user's may name its weights otherwise
    examples = stock.examples_for(model)  # those after the first only make arguments optional
    for count in () if by_hand else range(len(examples), 0, -2):
        try:
            return port_described(model, examples[:count], out, about, None, tolerance, progress)
        except CourseError:
            if _can_generate(model, examples[:count]):
                raise
    return port_described(model, examples[:1], out, about, by_hand, tolerance, progress)
