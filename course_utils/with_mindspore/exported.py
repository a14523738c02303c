"""The folder that `course migrate` writes: running its model, and repeating its proof without Paddle."""

from __future__ import annotations

import linecache
import re
import sys
import traceback
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from types import ModuleType
from typing import Any, Optional

import mindspore as ms
import numpy as np
from mindspore.train.mind_ir_pb2 import ModelProto
from safetensors.numpy import load

from course_utils.errors import CourseError
from course_utils.files import PathLike, read_text
from course_utils.messages import N_, _
from course_utils.paths import copy_into, is_plain, plain_folder, readable
from course_utils.weights import Arrays, SavedModel, open_model
from course_utils.weights.migrated import PROOF, SOURCE, WEIGHTS, intact, read_manifest
from course_utils.weights.parity import PILED_UP, TOLERANCE, Check, Report, measure
from course_utils.with_mindspore import draws
from course_utils.with_mindspore.bert import build_model

Inputs = tuple[Optional[np.ndarray], ...]  # None leaves an argument at its default
Shapes = Sequence[Optional[Sequence[Optional[int]]]]  # one for each argument; a size of None may vary


@dataclass(frozen=True, eq=False)
class Case:
    """A model's arguments, and the outputs that Paddle gave for them."""

    inputs: Inputs
    outputs: list[np.ndarray]

    def shapes(self) -> str:
        """The inputs' shapes, as in "2×16, 2×1×16×16". Equal ones are named once."""
        return ", ".join(dict.fromkeys("×".join(map(str, array.shape)) for array in self.inputs if array is not None))

    def fits(self, shapes: Shapes) -> bool:
        """Whether a graph that was exported for `shapes` takes these inputs."""
        if [array is None for array in self.inputs] != [shape is None for shape in shapes]:
            return False
        pairs = [(array.shape, shape) for array, shape in zip(self.inputs, shapes) if array is not None]
        return all(
            len(sizes) == len(shape or ()) and all(wanted in (None, size) for size, wanted in zip(sizes, shape or ()))
            for sizes, shape in pairs
        )

    def types(self) -> list[str]:
        """NumPy's name for the type of each input."""
        return [array.dtype.name for array in self.inputs if array is not None]

    def without_gaps(self) -> Case:
        """As a graph takes it, which has no argument for a None."""
        return replace(self, inputs=tuple(array for array in self.inputs if array is not None))


def as_tensors(inputs: Inputs) -> list[Any]:
    """The arguments for a Cell."""
    return [None if array is None else ms.Tensor(array) for array in inputs]


def tensors_by_place(value: Any, place: str = "") -> dict[str, ms.Tensor]:
    """The tensors in nested tuples, lists and dictionaries, in order, each under the subscripts that reach it."""
    if not isinstance(value, (tuple, list, Mapping)):
        return {place: value} if isinstance(value, ms.Tensor) else {}
    found = {}
    for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
        found.update(tensors_by_place(item, f"{place}[{key!r}]"))
    return found


def gist(error: BaseException) -> str:
    """An error's type and its first line of substance. MindSpore's may begin with rules and a heading."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip() and not line.startswith("-")]
    return f"{type(error).__name__}: {''.join(lines[:1])[:200]}"


def output_checks(stage: str, model: Any, case: Case, tolerance: float) -> list[Check]:
    """Run a Cell or a graph on one case, and compare each output with Paddle's."""
    try:
        outputs = [tensor.asnumpy() for tensor in tensors_by_place(model(*as_tensors(case.inputs))).values()]
    except Exception as error:  # a port can raise anything
        return [Check(stage, case.shapes(), False, cause=gist(error))]
    if len(outputs) != len(case.outputs):
        counts = {"theirs": len(case.outputs), "ours": len(outputs)}
        cause = _("Paddle returns {theirs} tensors, and MindSpore {ours}.", **counts)
        return [Check(stage, case.shapes(), False, cause=cause)]
    return [
        measure(stage, f"{index} ({case.shapes()})", expected, actual, PILED_UP * tolerance)
        for index, (expected, actual) in enumerate(zip(case.outputs, outputs))
    ]


def run_file(file: Path) -> ModuleType:
    """Execute a Python file as a new module. Unlike `import`, this takes any encoding and leaves no __pycache__."""
    text, module = read_text(file), ModuleType(f"migrated_{uuid.uuid4().hex[:8]}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module  # MindSpore's compiler looks a Cell's module and source up
    linecache.cache[str(file)] = (len(text), None, text.splitlines(keepends=True), str(file))
    exec(compile(text, str(file), "exec", dont_inherit=True), vars(module))
    return module


@contextmanager
def blaming(file: Path) -> Iterator[None]:
    """Turn a failure of the code in `file`, or beside it, into a message that names the line."""
    try:
        yield
    except CourseError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [f for f in frames if file.parent in Path(f.filename).parents and "site-packages" not in f.filename]
        place, reason = f"{own[-1].filename}:{own[-1].lineno}" if own else file, str(error).strip()
        if isinstance(error, SyntaxError):
            place, reason = f"{error.filename}:{error.lineno}", error.msg
        message = N_("{place} failed with {kind}: {reason}")
        raise CourseError(message, place=place, kind=type(error).__name__, reason=reason) from error


class _WithoutGaps(ms.nn.Cell):
    """Takes only tensors, and passes None for the arguments between them."""

    def __init__(self, cell: ms.nn.Cell, shapes: Shapes) -> None:
        super().__init__(auto_prefix=False)
        self.cell = cell
        given = [index for index, shape in enumerate(shapes) if shape is not None]
        self.places = tuple(given.index(index) if index in given else -1 for index in range(len(shapes)))

    def construct(self, *tensors: ms.Tensor) -> Any:
        return self.cell(*[None if place < 0 else tensors[place] for place in self.places])


def _make_movable(graph_file: Path) -> None:
    """A graph above 1 GB notes where its weights lie. On Windows that is an absolute path, which a move would break."""
    graph = ModelProto.FromString(graph_file.read_bytes())
    for parameter in graph.graph.parameter:
        if location := parameter.external_data.location:
            parameter.external_data.location = f"model_variables/{PureWindowsPath(location).name}"
    graph_file.chmod(0o600)
    graph_file.write_bytes(graph.SerializeToString())


def _placeholders(shapes: Shapes, types: Sequence[str]) -> list[ms.Tensor]:
    """A tensor to stand for each argument of a graph. `types` has NumPy's name for the type of each."""
    given = [list(shape) for shape in shapes if shape is not None]
    blanks = [ms.Tensor(np.ones([size or 1 for size in shape], kind)) for shape, kind in zip(given, types)]
    return [
        ms.Tensor(shape=shape, dtype=blank.dtype) if None in shape else blank for shape, blank in zip(given, blanks)
    ]


def _graph(file: Path, placeholders: list[ms.Tensor]) -> ms.nn.GraphCell:
    graph = ms.nn.GraphCell(ms.load(str(file)))
    if any(-1 in tensor.shape for tensor in placeholders):
        graph.set_inputs(*placeholders)  # or it is compiled again for each shape, and may keep sizes of the first
    return graph


def export_mindir(cell: ms.nn.Cell, shapes: Shapes, types: Sequence[str], folder: Path) -> ms.nn.GraphCell:
    """Write the graph for arguments of these shapes and types, and load it again."""
    tensors = _placeholders(shapes, types)
    model = _WithoutGaps(cell, shapes) if None in shapes else cell
    with nullcontext(folder) if is_plain(folder) else plain_folder() as plain:
        ms.export(model, *tensors, file_name=str(plain.resolve() / "model"), file_format="MINDIR")
        if (plain / "model_graph.mindir").exists():
            _make_movable(plain / "model_graph.mindir")
        if plain != folder:
            for part in plain.iterdir():
                copy_into(folder, part)
        return _graph(next(plain.glob("*.mindir")), tensors)


def open_exported(folder: PathLike) -> SavedModel:
    """A migrated BERT or ERNIE, read as data. `build_model(saved.checkpoint, saved.task)` makes a Cell of it."""
    read_manifest(Path(folder).expanduser())  # refuses a folder of another kind
    return open_model(folder)


def load_cell(folder: PathLike, edited: bool = False) -> ms.nn.Cell:
    """The model, in eval mode. This executes the folder's model.py, which must be unchanged unless it is `edited`."""
    path = Path(folder).expanduser().resolve()
    if read_manifest(path)["format"] < 3:  # these have no source, and hold a BERT or an ERNIE
        saved = open_model(path)
        return build_model(saved.checkpoint, saved.known_task())
    intact(path, WEIGHTS)
    source = path / SOURCE if edited else intact(path, SOURCE)
    with blaming(source):
        return run_file(source).load()


def load_mindir(folder: PathLike) -> ms.nn.GraphCell:
    """The exported graph. A graph is a program: load only one you trust."""
    path = Path(folder).expanduser()
    manifest = read_manifest(path)
    files = manifest["files"]
    if not any(name.endswith(".mindir") for name in files):
        raise CourseError("{folder} has no MindIR. Its README says why.", folder=path)
    # Above 1 GB MindSpore keeps the weights in a folder beside the graph.
    parts = [intact(path, name) for name in files if re.fullmatch(r"model_variables/\w+", name)]
    graph = intact(path, "model_graph.mindir" if parts else "model.mindir")
    companions = [path / "model_variables"] if parts else []
    placeholders = _placeholders(manifest["mindir"], manifest["types"]) if manifest["format"] >= 3 else []
    return _graph(readable(graph, *companions), placeholders)


def read_proof(folder: Path) -> tuple[list[Case], Arrays]:
    """The stored cases, and what each block of the model gave for the first of them, by its path."""
    stored = load(intact(folder, PROOF).read_bytes())
    if "input_ids" in stored:  # formats 1 and 2 have one case, which has no number
        outputs = {f"0/{name}": array for name, array in stored.items() if name.startswith("output/")}
        stored.update({"0/input/0": stored["input_ids"], "0/input/1": stored["token_type_ids"], **outputs})

    def numbered(prefix: str) -> list[Any]:
        numbers = [int(name.removeprefix(prefix)) for name in stored if name.startswith(prefix)]
        return [stored.get(f"{prefix}{number}") for number in range(max(numbers) + 1)]

    count = len([name for name in stored if name.endswith("/output/0") and not name.startswith("layer/")])
    cases = [Case(tuple(numbered(f"{n}/input/")), numbered(f"{n}/output/")) for n in range(count)]
    return cases, {name.removeprefix("layer/"): array for name, array in stored.items() if name.startswith("layer/")}


def _block_checks(cell: ms.nn.Cell, case: Case, expected: Arrays, tolerance: float) -> list[Check]:
    paths = {id(block): path for path, block in cell.cells_and_names() if path in expected}
    checks = []

    def check_block(block: ms.nn.Cell, arguments: Any, output: Any) -> Any:
        path = paths[id(block)]
        first = output[0] if isinstance(output, tuple) else output
        checks.append(measure("layer", path, expected[path], first.asnumpy(), tolerance))
        handed_on = ms.Tensor(expected[path])  # the next block starts from Paddle's numbers, so errors don't pile up
        return (handed_on, *output[1:]) if isinstance(output, tuple) else handed_on

    with ExitStack() as hooks:
        for _path, block in cell.cells_and_names():
            if id(block) in paths:
                hooks.callback(block.register_forward_hook(check_block).remove)
        output_checks("output", cell, case, tolerance)  # if this breaks off, so will the run whose checks are kept
    return checks


def verify(folder: PathLike, tolerance: float = TOLERANCE, mindir: bool = False, edited: bool = False) -> Report:
    """Run the saved model on the current device, and compare each block and the outputs with what Paddle gave."""
    path = Path(folder).expanduser()
    manifest, (cases, blocks) = read_manifest(path), read_proof(path)
    cell = load_cell(path, edited)
    with draws.fixed() if manifest.get("samples") else nullcontext():
        # From format 3 on a block may be a whole LSTM or a stack of convolutions, in which rounding adds up.
        checks = _block_checks(cell, cases[0], blocks, tolerance * (PILED_UP if manifest["format"] >= 3 else 1))
        checks += [check for case in cases for check in output_checks("output", cell, case, tolerance)]
    if mindir:
        graph = load_mindir(path)
        for case in cases:
            if manifest["format"] < 3 or case.fits(manifest["mindir"]):
                checks += output_checks("mindir", graph, case.without_gaps(), tolerance)
    return Report(tuple(checks))
