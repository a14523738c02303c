"""A whole model with its task, from PaddleNLP's `save_pretrained` or from `course train`."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path

from course_utils.errors import CourseError
from course_utils.files import PathLike, check_writable, read_json
from course_utils.messages import _
from course_utils.qa import Reading
from course_utils.weights.adapters import CARD, open_reader
from course_utils.weights.checkpoint import Checkpoint
from course_utils.weights.folders import load_checkpoint, read_config

TASKS = {"Model": "bare", "ForSequenceClassification": "classification", "ForQuestionAnswering": "qa"}
MIGRATED = "migration.json"  # the file that marks a folder from `course migrate`


@dataclass(frozen=True)
class SavedModel:
    """`task` is "bare", "classification" or "qa". Only the last has a `reading`, and only a classifier `labels`."""

    checkpoint: Checkpoint
    task: str
    reading: Reading | None = None
    labels: dict[str, str] = field(default_factory=dict)  # by class number
    is_migrated: bool = False

    def how_to_read(self) -> Reading:
        """The reading, or an error if the model can't answer questions."""
        if self.reading is None:
            raise CourseError(
                _("This is a {task} model, so it can't answer questions. A reader's task is qa.", task=self.task)
            )
        return self.reading


def _task(folder: Path, family: str, architecture: object, asked: str | None) -> str | None:
    if architecture is None:
        return asked
    known = {family.capitalize() + ending: task for ending, task in TASKS.items()}
    if (task := known.get(str(architecture))) is None:
        raise CourseError(
            _(
                "{folder} holds a {architecture}, which is not one of {names}.",
                folder=folder,
                architecture=architecture,
                names=", ".join(known),
            )
        )
    if asked not in (None, task):
        raise CourseError(
            _(
                "{folder} holds a {architecture}, so its task is {task}, not {asked}.",
                folder=folder,
                architecture=architecture,
                task=task,
                asked=asked,
            )
        )
    return task


def open_model(folder: PathLike, task: str | None = None) -> SavedModel:
    """Open a folder without running any of its code. `task` is needed only if its configuration names no class."""
    path = Path(folder).expanduser()
    if (path / MIGRATED).is_file():
        raise CourseError(_("{path} is already a MindSpore model. `course verify` repeats its proof.", path=path))
    if (path / CARD).is_file():
        reader = open_reader(path)
        return SavedModel(reader.checkpoint(), "qa", reader.reading)
    family = read_config(path).model_type
    stored = read_json(next(file for file in (path / "config.json", path / "model_config.json") if file.is_file()))
    named = stored.get("architectures") or stored.get("init_class")
    task = _task(path, family, named[0] if isinstance(named, list) else named, task)
    checkpoint = load_checkpoint(path)
    if task is None and "classifier.weight" in checkpoint.arrays:
        raise CourseError(
            _("{path} does not say what its classifier is for. Give the task: qa or classification.", path=path)
        )
    task = task or "bare"
    parts = ("pooler.dense.",) if task == "bare" else ("pooler.dense.", "classifier.")
    known = {*checkpoint.config.shapes(), *(part + kind for part in parts for kind in ("weight", "bias"))}
    if extra := [name for name in checkpoint.arrays if name not in known]:
        raise CourseError(
            _(
                "{path} has {count} weights that a {task} model has no place for: {names}.",
                path=path,
                count=len(extra),
                task=task,
                names=", ".join(extra[:5]),
            )
        )
    if family == "ernie":  # PaddleNLP's ERNIE ignores these two settings
        checkpoint = replace(checkpoint, config=replace(checkpoint.config, layer_norm_eps=1e-12, pool_act="tanh"))
    if task == "qa":  # trained outside the course, so it expects plain token types and sliding windows
        length = min(512, checkpoint.config.max_position_embeddings)
        return SavedModel(checkpoint, task, Reading(length, packed=False, match_types=False))
    return SavedModel(checkpoint, task, labels=(stored.get("id2label") or {}) if task == "classification" else {})


def check_new_folder(folder: PathLike) -> Path:
    """The absolute path for a model to be saved at, once it is known that nothing would be overwritten."""
    path = Path(folder).expanduser().resolve()
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise CourseError(
            _("{folder} is not empty. Choose another folder, so that nothing is overwritten.", folder=folder)
        )
    if path == Path.cwd():
        raise CourseError(_("The model can't replace the current folder. Name a new folder inside it."))
    return check_writable(path)
