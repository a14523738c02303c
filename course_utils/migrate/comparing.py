"""Is this cell the same model as that Paddle layer?"""

from __future__ import annotations

from contextlib import nullcontext
from typing import Any

from mindspore import nn

from course_utils.messages import _
from course_utils.migrate import causes
from course_utils.migrate.gradients import Training, compare_training
from course_utils.migrate.kinds import ADVICE, drop_rate
from course_utils.migrate.layers import WHOLE, compare_layers
from course_utils.migrate.pairing import Pair, pair_layers
from course_utils.migrate.tracing import as_arrays, restoring, training_without_dropout
from course_utils.weights.parity import TOLERANCE, Check, Report


def _stray_dropouts(pairs: list[Pair]) -> list[Check]:
    """Paddle often drops with a function, so there is no layer to compare with. Keeping under half gives it away."""
    paired = {id(pair.cell) for pair in pairs}
    checks = []
    for path, cell in pairs[0].cell.cells_and_names():
        if isinstance(cell, nn.Dropout) and id(cell) not in paired and cell.p is None and cell.keep_prob < 0.5:
            cause = _("Its dropout rate is {rate}. {advice}", rate=drop_rate(cell), advice=_(ADVICE["dropout"]))
            checks.append(Check("layer", path, False, cause=cause))
    return checks


def compare(
    model: Any,
    cell: Any,
    inputs: Any,
    training: Training | None = None,
    *,
    tolerance: float = TOLERANCE,
    **pairing: Any,
) -> Report:
    """Compare a Paddle model with its MindSpore port on `inputs`: an array, or a tuple with one for each argument.

    First every layer and the outputs; if these agree, the loss, gradients and steps of `training`. Both models
    keep their weights and modes. `pairing` is as for `copy_weights`.
    """
    pairs, arrays = pair_layers(model, cell, **pairing), as_arrays(inputs)
    faults = {pair: causes.faults(pair) for pair in pairs}
    # A layer that one side lacks upsets what follows it, so it is reported first.
    checks = [Check("layer", WHOLE, False, cause=fault) for fault in faults.pop(pairs[0])] + _stray_dropouts(pairs)
    statistics = [w for pair in pairs for w in pair.weights if w.kind == "BatchNorm"]
    modes = training_without_dropout(model, cell) if model.training and cell.training else nullcontext()
    with restoring([w.source for w in statistics], [w.target for w in statistics]), modes:
        checks += compare_layers(pairs, faults, arrays, tolerance)
    if training and all(check.ok for check in checks):
        checks += compare_training(pairs, arrays, training, tolerance)
    return Report(tuple(checks))
