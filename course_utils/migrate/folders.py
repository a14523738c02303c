"""Migrating a saved BERT or ERNIE model: convert it, prove it, write it, and prove what was written."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import mindspore as ms
import numpy as np
import paddle

from course_utils import __version__, runtime, with_mindspore
from course_utils.errors import CourseError
from course_utils.files import PathLike, check_writable, replacing, write_json
from course_utils.messages import _
from course_utils.migrate.comparing import compare
from course_utils.migrate.tracing import record
from course_utils.weights import Arrays, Config, SavedModel, open_model, plain_name
from course_utils.weights.migrated import REPORT, check_new_folder, task_to_migrate
from course_utils.weights.parity import TOLERANCE, Report
from course_utils.with_mindspore import exported
from course_utils.with_paddle.bert import load_as_saved

WIDTH = 48


def proof_inputs(config: Config) -> tuple[np.ndarray, np.ndarray]:
    """Random `input_ids` and `token_type_ids` of shape (2, width). The second row is padded, to try the mask."""
    rng, shape = np.random.default_rng(0), (2, min(WIDTH, config.max_position_embeddings))
    ids = rng.choice(np.delete(np.arange(config.vocab_size, dtype=np.int64), config.pad_token_id), shape)
    types = rng.integers(max(config.type_vocab_size, 1), size=shape, dtype=np.int64)
    ids[1, shape[1] * 2 // 3 :], types[1, shape[1] * 2 // 3 :] = config.pad_token_id, 0
    return ids, types


def _expected(model: Any, inputs: tuple[np.ndarray, ...]) -> Arrays:
    calls = record(model, *map(paddle.to_tensor, inputs))
    blocks = {path: layer for path, layer in model.named_sublayers() if re.search(r"(\bembeddings|layers\.\d+)$", path)}
    return {
        **dict(zip(exported.INPUTS, inputs)),
        **{f"layer/{path}": calls[id(layer)][0].outputs[0] for path, layer in blocks.items()},
        **{f"output/{index}": array for index, array in enumerate(calls[id(model)][0].outputs)},
    }


def _with_pooler_of(model: Any, saved: SavedModel) -> SavedModel:
    """Where a folder has no pooler, PaddleNLP draws a random one. The Cell gets the same."""
    drawn = {plain_name(name): weight.numpy() for name, weight in model.named_parameters() if "pooler." in name}
    return replace(saved, checkpoint=replace(saved.checkpoint, arrays={**drawn, **saved.checkpoint.arrays}))


def _require(report: Report) -> Report:
    if not report.passed:
        raise CourseError("{report}\nNothing was written.", report=report.verdict())
    return report


def migrate_folder(
    source: PathLike | SavedModel,
    out: PathLike,
    tolerance: float = TOLERANCE,
    progress: Callable[[str], None] = lambda message: None,
) -> Report:
    """Write a PaddleNLP folder, or a reader from `course train`, to `out` as a MindSpore model that is proven equal.

    If the models differ, or anything else fails, this raises an error and `out` stays as it was.
    """
    target = check_new_folder(out)
    saved = source if isinstance(source, SavedModel) else open_model(source)
    task = task_to_migrate(saved)
    weights = sum(array.nbytes for array in saved.checkpoint.arrays.values())
    check_writable(target, 2 * weights)  # as a checkpoint, and as MindIR
    progress(_("Building the model in both frameworks"))
    model = load_as_saved(saved)
    if task != "classification":  # a classifier that lacks its pooler is refused, as its results would be random
        saved = _with_pooler_of(model, saved)
    cell = with_mindspore.build_model(saved.checkpoint, task)
    progress(_("Comparing layer by layer"))
    inputs = proof_inputs(saved.checkpoint.config)
    report = _require(compare(model, cell, inputs, tolerance=tolerance))
    versions = {"course": __version__, "paddle": paddle.__version__, "mindspore": ms.__version__}
    with replacing(target) as scratch:
        progress(_("Writing the checkpoint and MindIR"))
        scratch.mkdir()
        exported.write_exported(
            scratch, saved, cell, _expected(model, inputs), {**versions, "device": runtime.device()}
        )
        del model, cell, saved  # the files are loaded next, and a laptop has no room for so many copies
        progress(_("Checking the written files"))
        again = _require(exported.verify(scratch, tolerance, mindir=True))
        reloaded = [replace(check, stage="checkpoint") for check in again.stage("output")]
        report = Report((*report.checks, *reloaded, *again.stage("mindir")))
        write_json(scratch / REPORT, report.as_json())
        if target.is_dir():
            target.rmdir()  # it is empty, but Windows replaces no folder
    return report
