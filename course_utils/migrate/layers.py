"""One comparison of the forward pass, in the modes that the models are in: dropout, each layer, and the outputs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import paddle

from course_utils.errors import CourseError
from course_utils.messages import N_, _, paragraph
from course_utils.migrate import dropout, rounding
from course_utils.migrate.arrays import check_values
from course_utils.migrate.guide import Guide
from course_utils.migrate.kinds import kind_of
from course_utils.migrate.pairing import Pair
from course_utils.migrate.tracing import Call, Calls, Inputs, hooked, recording, tensors_in, to_numpy
from course_utils.weights.parity import PILED_UP, WHOLE, Check

CRASHES = (RuntimeError, ValueError, TypeError, LookupError, AttributeError, AssertionError)
Faults = Mapping[Pair, list[str]]  # what is known to be wrong with a pair before it runs


@dataclass(frozen=True)
class Setup:
    """What every stage of a comparison needs."""

    pairs: list[Pair]  # the whole model first
    inputs: Inputs
    tolerance: float
    logs: tuple[dropout.Log, dropout.Log]  # Paddle's and MindSpore's

    @property
    def model(self) -> Any:
        return self.pairs[0].layer

    @property
    def cell(self) -> Any:
        return self.pairs[0].cell


def first_line(error: Exception) -> str:
    """An error's type, and the beginning of its message."""
    text = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {text}"


def run_paddle(setup: Setup) -> Calls:
    """Every call that Paddle's model makes."""
    try:
        with recording(setup.model) as calls, paddle.no_grad():
            setup.inputs.run(setup.model)
    except CRASHES as error:
        message = N_("Paddle's own model fails on these inputs: {error}")
        if setup.model.training:
            message = N_(
                "In train mode, Paddle's own model fails on these inputs: {error}\n"
                "If the port will never be trained, compare in eval mode with inference_only=True."
            )
        raise CourseError(message, error=first_line(error)) from error
    return calls


def _crash(error: Exception) -> str:
    return _("MindSpore raised {error}", error=first_line(error))


def check_layers(setup: Setup, pairs: list[Pair], calls: Calls, faults: Faults) -> list[Check]:
    """A check for each call of each of `pairs`, in the order in which they end, from a guided run of the cell."""
    guide = Guide(setup.pairs[0], pairs, calls, setup.tolerance)
    try:
        with guide.attached():
            setup.inputs.run(setup.cell)
    except CRASHES as error:
        crashed = guide.running[-1].pair if guide.running else setup.pairs[0]
        guide.checks.append((crashed, Check("layer", crashed.path or WHOLE, False, cause=_crash(error))))

    checks, untold = [], dict(faults)
    for pair, check in guide.checks:
        if pair and (found := untold.pop(pair, None)):
            # A known fault explains the numbers better than a guess does. A shape or a crash is still worth telling.
            rest = check.cause if check.difference is None else ""
            check = replace(check, ok=False, cause=paragraph([*found, rest]))
        checks.append(check)
    for pair, found in untold.items():  # layers that did not run, or could not be compared
        if found or (kind_of(pair.layer) and pair.path):
            cause = paragraph(found) or _("Only its weights and settings were compared.")
            checks.append(Check("layer", pair.path or WHOLE, not found, cause=cause))
    return checks


def _check_outputs(setup: Setup, call: Call, output: Any, layers_agree: bool) -> list[Check]:
    """The cell's `output` from an undisturbed run, against that of Paddle's `call`."""
    expected, actual = call.outputs, [to_numpy(tensor) for tensor in call.counterparts(output)]
    if len(actual) != len(expected) or not expected:
        cause = _("Paddle returns {theirs} tensors, and MindSpore {ours}.", theirs=len(expected), ours=len(actual))
        return [Check("output", WHOLE, False, cause=cause)]
    limit = PILED_UP * setup.tolerance
    checks = [check_values("output", str(index), *both, limit) for index, both in enumerate(zip(expected, actual))]
    if not layers_agree:
        return checks
    checks = rounding.allow_for(checks, setup.model, lambda: tensors_in(setup.inputs.run(setup.model)))
    cause = _("No layer differs by itself: small differences add up, or it is in a part that could not be paired.")
    return [check if check.ok or check.cause else replace(check, cause=cause) for check in checks]


def compare_forward(setup: Setup, faults: Faults) -> tuple[list[Check], list[Pair]]:
    """The checks, and the pairs whose calls could be matched one by one."""
    for log in setup.logs:
        log.drops.clear()
    calls = run_paddle(setup)

    # First the cell runs by itself. That gives its outputs and its dropouts, and shows how often it calls each layer.
    visits: Counter[int] = Counter()
    try:
        with hooked([pair.cell for pair in setup.pairs], lambda cell, args, kwargs: visits.update([id(cell)])):
            output = setup.inputs.run(setup.cell)
    except CRASHES as error:
        checks = check_layers(setup, setup.pairs, calls, faults)  # which says where
        return [*checks, Check("output", WHOLE, False, cause=_crash(error))], []

    # A dropout that one side lacks would change every number after it, so nothing else is worth comparing.
    theirs, ours = setup.logs
    if not any(faults.values()) and (unmatched := dropout.unmatched(theirs.drops, ours.drops)):
        return unmatched, []

    # A layer that one side calls more often, such as a shared ReLU, can't be matched call by call.
    in_step = [pair for pair in setup.pairs if visits[id(pair.cell)] == len(calls[id(pair.layer)])]
    checks = check_layers(setup, in_step, calls, faults)
    layers_agree = all(check.ok for check in checks)
    return checks + _check_outputs(setup, calls[id(setup.model)][0], output, layers_agree), in_step
