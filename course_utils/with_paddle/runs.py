"""Training a reader in Paddle, in a folder where the run can be killed at any moment and resumed."""

from __future__ import annotations

from collections.abc import Sequence

from course_utils.data import Example
from course_utils.files import PathLike
from course_utils.qa import Recipe
from course_utils.weights import Base, SavedReader, open_reader
from course_utils.weights.runs import Report, Run
from course_utils.with_paddle.bert import build_model
from course_utils.with_paddle.lora import add_lora
from course_utils.with_paddle.training import Trainer


def train_reader(
    examples: Sequence[Example],
    out: PathLike,
    recipe: Recipe,
    start: Base | SavedReader,
    report: Report | None = None,
    save_every: float = 30.0,
) -> SavedReader:
    """Fine-tune from a base model or an earlier reader, and save the result in `out`.

    The state is saved every `save_every` seconds. The same call again resumes, or returns the finished reader.
    """
    run = Run(examples, out, recipe, start)
    if run.finished:
        return run.finished
    model = build_model(run.checkpoint, dropout=recipe.dropout)
    if recipe.lora_rank:
        add_lora(model, recipe.lora_rank, seed=recipe.seed)
    run.train(Trainer(model, recipe), report, save_every)
    return open_reader(run.folder)
