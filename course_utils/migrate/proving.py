"""The proof of a port, generated or written by hand: outputs on every case, then layers, gradients and train mode."""

from __future__ import annotations

import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import mindspore as ms
import numpy as np
import paddle

from course_utils.errors import CourseError
from course_utils.messages import N_, _, language, translate
from course_utils.migrate.cases import Untraced, untraced_cases
from course_utils.migrate.comparing import compare
from course_utils.migrate.gradients import Training
from course_utils.migrate.tracing import tensors_in
from course_utils.weights.migrated import SOURCE
from course_utils.weights.parity import Check, Report
from course_utils.with_mindspore.exported import Case, Inputs, as_tensors, output_checks

UNTRACED = N_("untraced")  # a stage of the report


@dataclass(frozen=True)
class Note:
    """Something that the user should know of a port. The README has it in both languages, so it is translated late."""

    message: str
    fields: dict[str, Any] = field(default_factory=dict)

    def text(self, lang: str | None = None) -> str:
        """In `lang`, or else in the current language."""
        return translate(self.message, lang or language()).format(**self.fields)


@dataclass(frozen=True)
class Proof:
    """What was compared, and how that went."""

    checks: list[Check]
    untraced: Untraced
    notes: list[Note]
    differing: list[Case]  # the untraced cases on which the port is wrong


def require(checks: list[Check]) -> None:
    """Stop the migration unless every check passed."""
    if not (report := Report(tuple(checks))).passed:
        raise CourseError("{report}\nNothing was written.", report=report.verdict())


def _refusal(cell: Any, inputs: Inputs) -> str:
    """What model.py says, if it turns these inputs down with a `raise` of its own. That is a limit, and no mistake."""
    try:
        cell(*as_tensors(inputs))
    except Exception as error:
        last = traceback.extract_tb(error.__traceback__)[-1]
        if last.filename.endswith(SOURCE) and (last.line or "").startswith("raise "):
            return str(error) or type(error).__name__
    return ""


def _squared_error(outputs: Any, to_tensor: Any) -> Any:
    """A loss that every output feeds, in either framework. Its targets are random, so that no gradient cancels."""
    rng, loss = np.random.default_rng(0), 0
    for output in tensors_in(outputs):
        if "float" in str(output.dtype).lower():
            error = output.clip(-1e3, 1e3) - to_tensor(np.array(rng.normal(size=tuple(output.shape)), np.float32))
            loss = loss + (error * error).mean()
    return loss


def _training(layer: Any, case: Case) -> Training | None:
    """None if there is no gradient to compare."""
    learns = any(not parameter.stop_gradient for parameter in layer.parameters())
    if not learns or all(output.dtype.kind != "f" for output in case.outputs):
        return None
    return Training(
        (),
        paddle_loss=lambda outputs: _squared_error(outputs, paddle.to_tensor),
        mindspore_loss=lambda outputs: _squared_error(outputs, ms.Tensor),
    )


def _what_was_shown(given: list[Case], untraced: Untraced, training: Training | None) -> list[Note]:
    shapes = {"given": _listed(given), "others": _listed(untraced.cases)}
    notes = [
        Note(N_("Outputs were compared on the examples, {given}, and on inputs made from them: {others}."), shapes)
    ]
    if training:
        message = N_("Layers, gradients and train mode were compared on {shapes}. No optimizer step was.")
    else:
        message = N_("Layers were compared on {shapes}. The outputs have no gradient, so none was compared.")
    notes.append(Note(message, {"shapes": untraced.cases[0].shapes()}))
    if not untraced.free:
        notes.append(Note(N_("No other size could be run, so the port is shown to be right only at these sizes.")))
    if len(given) == 1:
        message = N_(
            "There was one example. If `forward` does something else for inputs unlike all of these, "
            "that was not shown: add an example of each kind."
        )
        notes.append(Note(message))
    return notes


def _listed(cases: list[Case]) -> str:
    return "; ".join(dict.fromkeys(case.shapes() for case in cases))


def _tried(layer: Any, cell: Any, example: Case, tolerance: float, seed: int) -> Proof:
    """The outputs on inputs that are made from one example, leaving out any that model.py turns down."""

    def trial(notes: list[Note], allowed: Callable[[Inputs], bool]) -> Proof:
        untraced = untraced_cases(layer, example, seed, allowed)
        results = [output_checks(UNTRACED, cell, case, tolerance) for case in untraced.cases]
        differing = [case for case, checks in zip(untraced.cases, results) if not Report(tuple(checks)).passed]
        return Proof([check for checks in results for check in checks], untraced, notes, differing)

    proof = trial([], lambda inputs: True)
    if reason := next(filter(None, (_refusal(cell, case.inputs) for case in proof.differing)), ""):
        note = Note(N_("model.py turns down some inputs that Paddle takes: {reason}"), {"reason": reason})
        return trial([note], lambda inputs: not _refusal(cell, inputs))
    return proof


def agrees(layer: Any, cell: Any, case: Case, tolerance: float) -> bool:
    """Whether outputs, layers, train mode and gradients agree on this one input."""
    if not Report(tuple(output_checks(UNTRACED, cell, case, tolerance))).passed:
        return False
    return compare(layer, cell, case.inputs, _training(layer, case), tolerance=tolerance).passed


def prove(layer: Any, cell: Any, given: list[Case], tolerance: float, seed: int = 0, **pairing: Any) -> Proof:
    """Compare a port that has its weights with the layer. Both are in eval mode. Each seed tries other inputs."""
    firsts: dict[tuple[bool, ...], Case] = {}  # the first example for each choice of optional arguments
    for example in given:
        firsts.setdefault(tuple(array is None for array in example.inputs), example)
    trials = [_tried(layer, cell, example, tolerance, seed) for example in firsts.values()]
    untraced, differing = trials[0].untraced, [case for trial in trials for case in trial.differing]

    # `compare` names the layer at fault, so it gets an input that goes wrong if there is one.
    case = (differing or untraced.cases)[0]
    training = _training(layer, case)
    checks = list(compare(layer, cell, case.inputs, training, tolerance=tolerance, **pairing).checks)
    checks += [check for example in given for check in output_checks("output", cell, example, tolerance)]
    checks += [check for trial in trials for check in trial.checks]
    if len(given) == 1 and all(all(map(np.array_equal, c.inputs, given[0].inputs)) for c in untraced.cases):  # type: ignore[arg-type]
        cause = _("Paddle runs no input but the example itself, and that alone proves nothing. Add another example.")
        checks.append(Check(UNTRACED, case.shapes(), False, cause=cause))
    return Proof(checks, untraced, _what_was_shown(given, untraced, training) + trials[0].notes, differing)
