"""The folder that `course migrate` writes: saving it, and repeating its proof without Paddle."""

from __future__ import annotations

import re
from contextlib import ExitStack, nullcontext
from dataclasses import asdict
from pathlib import Path, PureWindowsPath
from typing import Any

import mindspore as ms
import numpy as np
from mindspore.train.mind_ir_pb2 import ModelProto
from safetensors.numpy import load, save

from course_utils.files import PathLike, checksum, write_json
from course_utils.paths import copy_into, is_plain, plain_folder, readable
from course_utils.weights import Arrays, SavedModel, open_model
from course_utils.weights.migrated import CONFIG, FORMAT, MANIFEST, PROOF, VOCABULARY, WEIGHTS, intact, read_manifest
from course_utils.weights.parity import PILED_UP, TOLERANCE, Check, Report, measure
from course_utils.with_mindspore.bert import build_model

INPUTS = ("input_ids", "token_type_ids")


def _make_movable(graph_file: Path) -> None:
    """A graph above 1 GB notes where its weights lie. On Windows that is an absolute path, which a move would break."""
    graph = ModelProto.FromString(graph_file.read_bytes())
    for parameter in graph.graph.parameter:
        if location := parameter.external_data.location:
            parameter.external_data.location = f"model_variables/{PureWindowsPath(location).name}"
    graph_file.chmod(0o600)
    graph_file.write_bytes(graph.SerializeToString())


def _export_mindir(cell: ms.nn.Cell, folder: Path) -> None:
    """For any batch size and width."""
    inputs = [ms.Tensor(shape=[None, None], dtype=ms.int64) for _unused in INPUTS]
    with nullcontext(folder) if is_plain(folder) else plain_folder() as plain:
        ms.export(cell, *inputs, file_name=str(plain.resolve() / "model"), file_format="MINDIR")
        if plain != folder:
            for part in plain.iterdir():
                copy_into(folder, part)
    if (folder / "model_graph.mindir").exists():
        _make_movable(folder / "model_graph.mindir")


def write_exported(folder: Path, model: SavedModel, cell: ms.nn.Cell, proof: Arrays, made_with: dict[str, str]) -> None:
    """Fill an empty folder. `proof` has the INPUTS, and what Paddle gave for them as "layer/PATH" and "output/N"."""
    write_json(folder / CONFIG, asdict(model.checkpoint.config))
    if model.checkpoint.vocabulary:
        model.checkpoint.write_vocabulary(folder / VOCABULARY)
    (folder / PROOF).write_bytes(save({name: np.ascontiguousarray(array) for name, array in proof.items()}))
    ms.save_checkpoint([{"name": path, "data": p} for path, p in cell.parameters_and_names()], str(folder / WEIGHTS))
    _export_mindir(cell, folder)
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    for file in files:
        file.chmod((folder / PROOF).stat().st_mode)  # MindSpore lets only the owner read, and no one delete on Windows
    manifest = {
        "format": FORMAT,
        "task": model.task,
        "reading": model.reading and asdict(model.reading),
        "labels": model.labels,
        "lower_case": model.checkpoint.lower_case,
        "made_with": made_with,
        "files": {file.relative_to(folder).as_posix(): checksum(file) for file in files},
    }
    write_json(folder / MANIFEST, manifest)


def open_exported(folder: PathLike) -> SavedModel:
    """A migrated folder's model. `build_model(saved.checkpoint, saved.task)` makes a Cell of it."""
    read_manifest(Path(folder).expanduser())  # refuses a folder of another kind
    return open_model(folder)


def load_mindir(folder: PathLike) -> ms.nn.GraphCell:
    """The exported graph, for int64 `(input_ids, token_type_ids)`. A graph is a program: load only one you trust."""
    path = Path(folder).expanduser()
    # Above 1 GB MindSpore keeps the weights in a folder beside the graph.
    parts = [intact(path, name) for name in read_manifest(path)["files"] if re.fullmatch(r"model_variables/\w+", name)]
    graph = intact(path, "model_graph.mindir" if parts else "model.mindir")
    companions = [path / "model_variables"] if parts else []
    return ms.nn.GraphCell(ms.load(str(readable(graph, *companions))))


def _output_checks(stage: str, outputs: Any, proof: Arrays, tolerance: float) -> list[Check]:
    tensors = outputs if isinstance(outputs, (tuple, list)) else [outputs]
    limit = PILED_UP * tolerance
    return [measure(stage, str(i), proof[f"output/{i}"], tensor.asnumpy(), limit) for i, tensor in enumerate(tensors)]


def verify(folder: PathLike, tolerance: float = TOLERANCE, mindir: bool = False) -> Report:
    """Run the saved model on the current device, and compare each block and the outputs with what Paddle gave."""
    path = Path(folder).expanduser()
    saved = open_exported(path)
    cell, proof = build_model(saved.checkpoint, saved.known_task()), load(intact(path, PROOF).read_bytes())
    inputs = [ms.Tensor(proof[name]) for name in INPUTS]
    blocks = {id(block): name for name, block in cell.cells_and_names() if f"layer/{name}" in proof}
    checks = []

    def check_block(block: ms.nn.Cell, arguments: Any, output: ms.Tensor) -> ms.Tensor:
        expected = proof[f"layer/{blocks[id(block)]}"]
        checks.append(measure("layer", blocks[id(block)], expected, output.asnumpy(), tolerance))
        return ms.Tensor(expected)  # the next block starts from Paddle's numbers, so errors don't pile up

    with ExitStack() as hooks:
        for _name, block in cell.cells_and_names():
            if id(block) in blocks:
                hooks.callback(block.register_forward_hook(check_block).remove)
        cell(*inputs)
    checks += _output_checks("output", cell(*inputs), proof, tolerance)
    if mindir:
        checks += _output_checks("mindir", load_mindir(path)(*inputs), proof, tolerance)
    return Report(tuple(checks))
