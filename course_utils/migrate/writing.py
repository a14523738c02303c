"""Filling the folder around a proven model.py: checkpoint, MindIR, the stored proof and the manifest."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import mindspore as ms
import numpy as np
import paddle
from safetensors.numpy import save

from course_utils import __version__, runtime
from course_utils.errors import CourseError
from course_utils.files import checksum, scratch_folder, write_json
from course_utils.messages import N_
from course_utils.migrate import scripts
from course_utils.migrate.cases import Axes, Untraced
from course_utils.migrate.proving import Note, Proof
from course_utils.migrate.tracing import tensors_in, to_numpy
from course_utils.paths import plain_folder
from course_utils.weights import Arrays, SavedModel, open_model
from course_utils.weights.migrated import CONFIG, FORMAT, MANIFEST, PROOF, VOCABULARY, WEIGHTS, read_manifest
from course_utils.weights.parity import Check, Report
from course_utils.with_mindspore import build_model, exported
from course_utils.with_mindspore.exported import Case, Shapes

# What a stock class is for, by how its name ends.
HEADS = {
    "ForSequenceClassification": "classification",
    "ForTokenClassification": "tokens",
    "ForQuestionAnswering": "qa",
    "UIEM?": "extraction",
    "ForMaskedLM": "masked_lm",
    "(ForCausalLM|LMHeadModel)": "causal_lm",
    "Model": "bare",
}
CONTAINERS = (paddle.nn.LayerList, paddle.nn.Sequential)
MOST_BLOCK_BYTES = 32 * 2**20
CHECKPOINT, AS_DATA = N_("checkpoint"), N_("as data")  # stages of the report
SAMPLES = N_(
    "The model draws random numbers even in eval mode, and so does the port. For the proof, both got the same numbers "
    "and no dropout dropped anything. There is no MindIR, since a graph can't be compared in that way."
)


@dataclass(frozen=True)
class About:
    """What a model is for, as far as that is known."""

    name: str
    head: str | None = None  # a value of HEADS
    labels: dict[str, str] = field(default_factory=dict)
    tokenizer: Any = None  # PaddleNLP's, or for a reader from `course train` the course's own
    positions: int | None = None  # the most tokens that it takes
    saved: SavedModel | None = None  # of a BERT or an ERNIE, which the course's other commands read as data
    notes: tuple[Note, ...] = ()
    samples: bool = False  # it draws random numbers even in eval mode


def most_tokens(layer: Any) -> int | None:
    """The limit in its configuration, or in that of a part. A model with none may give -1."""
    configs = [getattr(part, "config", None) for part in layer.sublayers(include_self=True)]
    limits = [getattr(config, "max_position_embeddings", None) or 0 for config in configs]
    return next((limit for limit in limits if limit > 0), None)


def describe(layer: Any, tokenizer: Any = None) -> About:
    """What the layer itself shows. Only a stock class's name says what its outputs mean."""
    name, is_stock = type(layer).__name__, type(layer).__module__.startswith("paddlenlp.transformers.")
    head = next((head for ending, head in HEADS.items() if is_stock and re.search(f"{ending}$", name)), None)
    labels = layer.config.id2label if head in ("classification", "tokens") else {}
    positions = most_tokens(layer)
    return About(name, head, {str(key): str(label) for key, label in (labels or {}).items()}, tokenizer, positions)


def _blocks(layer: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """The model in coarse parts: each item of a list of layers, and each other part that has weights."""
    for name, child in layer.named_children():
        is_item = isinstance(layer, CONTAINERS) and not isinstance(child, CONTAINERS)
        if not is_item and any(isinstance(part, CONTAINERS) for part in child.sublayers(include_self=True)):
            yield from _blocks(child, f"{path}{name}.")
        elif child.parameters() and not getattr(child, "_act", None):  # BatchNorm's `act` is not in its cell
            yield path + name, child


def _block_outputs(layer: Any, cell: Any, case: Case) -> Arrays:
    """What Paddle's blocks give, for those that both models call once and that give the same shape in both."""
    cells, outputs, shapes, calls = dict(cell.cells_and_names()), {}, {}, Counter[str]()

    def watch(path: str, block: Any, hooks: ExitStack) -> None:
        def in_paddle(_layer: Any, _arguments: Any, output: Any) -> None:
            calls[path] += 1
            outputs[path] = next(map(to_numpy, tensors_in(output)), None)

        def in_mindspore(_cell: Any, _arguments: Any, output: Any) -> None:
            calls[path] += 1
            shapes[path] = getattr(output[0] if isinstance(output, tuple) else output, "shape", ())

        hooks.callback(block.register_forward_post_hook(in_paddle).remove)
        hooks.callback(cells[path].register_forward_hook(in_mindspore).remove)

    with ExitStack() as hooks, paddle.no_grad():
        for path, block in _blocks(layer):
            if path in cells:
                watch(path, block, hooks)
        layer(*(None if array is None else paddle.to_tensor(array) for array in case.inputs))
        cell(*exported.as_tensors(case.inputs))
    kept = {p: a for p, a in outputs.items() if a is not None and calls[p] == 2 and shapes.get(p) == a.shape}
    return kept if sum(array.nbytes for array in kept.values()) <= MOST_BLOCK_BYTES else {}


def _write_proof(file: Path, layer: Any, cell: Any, cases: list[Case]) -> None:
    stored = {f"layer/{path}": array for path, array in _block_outputs(layer, cell, cases[0]).items()}
    for number, case in enumerate(cases):
        stored.update({f"{number}/input/{i}": array for i, array in enumerate(case.inputs) if array is not None})
        stored.update({f"{number}/output/{i}": array for i, array in enumerate(case.outputs)})
    file.write_bytes(save({name: np.array(array, order="C") for name, array in stored.items()}))


def _shapes(example: Case, free: list[Axes]) -> Shapes:
    places = {place for axes in free for place in axes}
    return [
        None if array is None else [None if (index, axis) in places else size for axis, size in enumerate(array.shape)]
        for index, array in enumerate(example.inputs)
    ]


@contextmanager
def _without_debugging_output() -> Iterator[None]:
    """When a graph fails, MindSpore's C++ logs hundreds of lines, and leaves a folder rank_0 in the user's project."""
    with plain_folder() as dump, patch.dict(os.environ, MS_OM_PATH=str(dump)), open(os.devnull, "wb") as nowhere:
        errors = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(errors, 2)
            os.close(errors)


def _write_mindir(
    folder: Path, cell: Any, example: Case, untraced: Untraced, tolerance: float
) -> tuple[Shapes | None, list[Check], list[Note]]:
    """The most general graph that is right: with every size dynamic, or only the first, or none. Or else no graph."""
    free = untraced.free
    notes: list[Note] = []
    for count in sorted({len(free), min(len(free), 1), 0}, reverse=True):
        shapes = _shapes(example, free[:count])
        with scratch_folder(folder) as trial, _without_debugging_output():
            try:
                graph = exported.export_mindir(cell, shapes, example.types(), trial)
            except (OSError, MemoryError, CourseError):  # the machine's trouble, and not the model's
                raise
            except Exception as error:  # MindSpore's compiler has no family of errors
                reason = exported.gist(error)
            else:
                fitting = [case for case in untraced.cases if case.fits(shapes)] or [example]
                taken = [case.without_gaps() for case in fitting]
                checks = [c for case in taken for c in exported.output_checks("mindir", graph, case, tolerance)]
                if all(check.ok for check in checks):
                    for part in trial.iterdir():
                        part.rename(folder / part.name)
                    return shapes, checks, notes
                reason = str(Report(tuple(checks)).first_failure)
        message = N_("There is no MindIR for the shapes {shapes}, where ? is any size. MindSpore gave: {reason}")
        notes.append(Note(message, {"shapes": ", ".join(filter(None, map(scripts.spelt, shapes))), "reason": reason}))
    return None, [], notes


def _write_as_data(folder: Path, saved: SavedModel | None) -> dict[str, Any]:
    """What `open_model` needs beside the checkpoint, so that it never has to execute model.py."""
    if saved is None:
        return {"task": None, "reading": None}
    write_json(folder / CONFIG, asdict(saved.checkpoint.config))
    if saved.checkpoint.vocabulary:
        saved.checkpoint.write_vocabulary(folder / VOCABULARY)
    reading = saved.reading and asdict(saved.reading)
    return {"task": saved.task, "reading": reading, "lower_case": saved.checkpoint.lower_case}


def write_folder(
    folder: Path, layer: Any, cell: Any, given: list[Case], proof: Proof, about: About, tolerance: float
) -> tuple[list[Check], list[Note]]:
    """Write all but model.py and the report. Returns the MindIR's checks, and every note that the README has."""
    example = given[0]
    # The smallest comes first, as each block's output is stored for it.
    cases = sorted([example, *proof.untraced.cases], key=lambda case: sum(map(np.size, case.inputs)))  # type: ignore[arg-type]
    _write_proof(folder / PROOF, layer, cell, cases)
    ms.save_checkpoint([{"name": path, "data": p} for path, p in cell.parameters_and_names()], str(folder / WEIGHTS))
    if about.samples:
        graph, checks, graph_notes = None, list[Check](), [Note(SAMPLES)]
    else:
        graph, checks, graph_notes = _write_mindir(folder, cell, example, proof.untraced, tolerance)
    call = scripts.describe_call(layer, cell, proof.untraced.cases[0], _shapes(example, proof.untraced.free), given)

    notes = [*about.notes, *proof.notes, *graph_notes]
    made_with = {"course": __version__, "paddle": paddle.__version__, "mindspore": ms.__version__}
    made_with["device"] = runtime.device()
    manifest = {"format": FORMAT, "model": about.name, "head": about.head, "labels": about.labels}
    manifest["samples"] = about.samples
    manifest.update(_write_as_data(folder, about.saved), mindir=graph, types=example.types(), made_with=made_with)
    notes = scripts.write_scripts(folder, manifest, call, about.tokenizer, about.positions, notes)

    files = sorted(file for file in folder.rglob("*") if file.is_file())
    for file in files:
        file.chmod((folder / PROOF).stat().st_mode)  # MindSpore lets only the owner read, and no one delete on Windows
    manifest["files"] = {file.relative_to(folder).as_posix(): checksum(file) for file in files}
    write_json(folder / MANIFEST, manifest)
    return checks, notes


def check_folder(folder: Path, tolerance: float) -> list[Check]:
    """The stored proof, on the model that `load()` gives, and on the one that the course reads as data."""
    checks = [replace(check, stage=CHECKPOINT) for check in exported.verify(folder, tolerance).checks]
    if read_manifest(folder)["task"]:
        saved = open_model(folder)
        cell = build_model(saved.checkpoint, saved.known_task())
        checks += exported.output_checks(AS_DATA, cell, exported.read_proof(folder)[0][-1], tolerance)
    return checks
