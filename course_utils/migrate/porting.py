"""The one way of every migration: get the source, prove it, write the folder, and prove what was written."""

from __future__ import annotations

import html
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import paddle

from course_utils.errors import CourseError
from course_utils.files import PathLike, check_writable, replacing, write_json
from course_utils.messages import _
from course_utils.migrate import writing
from course_utils.migrate.cases import given_cases, is_repeatable, of_size_one, require_repeatable
from course_utils.migrate.comparing import fast_convolutions
from course_utils.migrate.generating import generate
from course_utils.migrate.generating.generator import Generated, places_at_one
from course_utils.migrate.modes import with_views
from course_utils.migrate.nesting import flattened
from course_utils.migrate.pairing import copy_weights
from course_utils.migrate.proving import Note, Proof, agrees, prove, require
from course_utils.migrate.sampling import same_draws
from course_utils.migrate.user_code import hand_written_source
from course_utils.weights.migrated import REPORT, SOURCE, check_new_folder
from course_utils.weights.parity import TOLERANCE, Report
from course_utils.with_mindspore import exported

Progress = Callable[[str], None]


@dataclass(frozen=True, repr=False)
class Migration(Report):
    """The report of a migration. `notes` say what was and was not shown, as the folder's README does."""

    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return "\n".join([super().__repr__(), *(f"- {note}" for note in self.notes)])

    def _repr_html_(self) -> str:
        items = "".join(f"<li>{html.escape(note)}</li>" for note in self.notes)
        return f"{super()._repr_html_()}<ul>{items}</ul>"


def port(
    layer: Any,
    examples: Any,
    out: PathLike,
    *,
    tokenizer: Any = None,
    by_hand: PathLike | None = None,
    tolerance: float = TOLERANCE,
    progress: Progress = lambda step: None,
    **pairing: Any,
) -> Migration:
    """Write a Paddle layer to the new folder `out` as a MindSpore model that is proven equal.

    `examples` is a list of inputs, each a tuple of arrays. With a PaddleNLP `tokenizer`, the folder also gets a script
    from text to result. `by_hand` names a Python file whose `build()` makes your own port, to be used in place of
    generated source; `pairing` is then as for `copy_weights`.

    If the models differ, or anything else fails, this raises an error and `out` stays as it was.
    """
    if not isinstance(layer, paddle.nn.Layer):
        raise CourseError("The model must be a paddle.nn.Layer, and this is a {kind}.", kind=type(layer).__name__)
    if pairing and not by_hand:
        raise CourseError("{names} can be given only with `by_hand`.", names=", ".join(pairing))
    layer, examples = flattened(layer, examples)
    about = writing.describe(layer, tokenizer)
    return port_described(layer, examples, out, about, by_hand, tolerance, progress, **pairing)


@contextmanager
def _in_eval_mode(layer: Any) -> Iterator[None]:
    modes = [(part, part.training) for part in layer.sublayers(include_self=True)]
    layer.eval()
    try:
        yield
    finally:
        for part, training in modes:
            part.training = training


def _built(source: str, folder: Path, layer: Any, **pairing: Any) -> Any:
    """The Cell that the folder's own model.py makes, with the layer's weights."""
    (folder / SOURCE).write_bytes(source.encode())
    with exported.blaming(folder / SOURCE):
        cell = exported.run_file(folder / SOURCE).build()
    copy_weights(layer, cell, **pairing)
    return cell.set_train(False)


def _traced(layer: Any, given: list[exported.Case], folder: Path, tolerance: float) -> tuple[Generated, Any]:
    """The source and its cell. `if length > 1` is often a mere shortcut, as in a causal mask, and needs no guard."""
    examples = [case.inputs for case in given]
    generated = generate(layer, examples)
    places, smallest = set(), []
    for cases in filter(None, (of_size_one(layer, given, axis) for axis in (0, 1) if generated.above_one)):
        if reached := generated.above_one & places_at_one(layer, [case.inputs for case in cases]):
            places |= reached
            smallest += cases
    if places:
        lenient = generate(layer, examples, places)
        cell = _built(lenient.source, folder, layer)
        if all(agrees(layer, cell, case, tolerance) for case in smallest):
            return lenient, cell
        del cell
    return generated, _built(generated.source, folder, layer)


def _generated(
    layer: Any, given: list[exported.Case], folder: Path, tolerance: float, progress: Progress
) -> tuple[Any, Proof]:
    """Where an untraced input goes wrong, it is traced too: then the line at fault is ported, or else named."""
    for seed in range(2):
        progress(_("Tracing the model and writing its source"))
        generated, cell = _traced(layer, given, folder, tolerance)
        progress(_("Comparing layers, gradients and untraced inputs"))
        proof = prove(layer, cell, given, tolerance, seed)
        if not proof.differing:
            break
        given = [*given, *proof.differing]
    return cell, replace(proof, notes=[*proof.notes, *(Note(*remark) for remark in generated.remarks)])


@with_views()
def port_described(
    layer: Any,
    examples: Any,
    out: PathLike,
    about: writing.About,
    by_hand: PathLike | None,
    tolerance: float,
    progress: Progress,
    **pairing: Any,
) -> Migration:
    """`port`, for a caller that knows more `about` the model than the layer shows."""
    target = check_new_folder(out)
    source = hand_written_source(by_hand) if by_hand else None
    check_writable(target, 8 * sum(int(weight.size) for weight in layer.parameters()))  # in float32, twice
    with _in_eval_mode(layer), fast_convolutions(layer), replacing(target) as folder, ExitStack() as later:
        given = given_cases(layer, examples)
        if not is_repeatable(layer, given[0]):
            later.enter_context(same_draws())
            given, about = given_cases(layer, examples), replace(about, samples=True)
        folder.mkdir()
        if source:
            cell = _built(source, folder, layer, **pairing)
            progress(_("Comparing layers, gradients and untraced inputs"))
            proof = prove(layer, cell, given, tolerance, **pairing)
        else:
            cell, proof = _generated(layer, given, folder, tolerance, progress)
        if not all(check.ok for check in proof.checks):
            require_repeatable(layer, given[0])
        require(proof.checks)

        progress(_("Writing the checkpoint and MindIR"))
        checks, notes = writing.write_folder(folder, layer, cell, given, proof, about, tolerance)
        del cell  # the files are loaded next, and a laptop has no room for so many copies
        progress(_("Checking the written files"))
        checks += writing.check_folder(folder, tolerance)
        require(checks)

        report = Migration((*proof.checks, *checks), tuple(note.text() for note in notes))
        write_json(folder / REPORT, report.as_json())
        if target.is_dir():
            target.rmdir()  # it is empty, but Windows replaces no folder
    return report
