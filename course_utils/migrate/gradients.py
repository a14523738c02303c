"""Comparing the loss, the gradients and the optimizer's steps."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import mindspore as ms
import numpy as np
import paddle

from course_utils.errors import CourseError
from course_utils.messages import _
from course_utils.migrate.pairing import Pair, Weight
from course_utils.migrate.tracing import as_arrays, restoring, to_numpy, training_without_dropout
from course_utils.weights.parity import LOSS_AFTERWARDS, PILED_UP, Check, largest, measure, worst

SMALLEST_GRADIENT = 0.01  # as a share of the model's largest: some gradients are zero but for rounding


@dataclass(frozen=True)
class Training:
    """How each side trains. A loss is called as `loss(outputs, *labels)`, and returns one number.

    An optimizer is a function that makes one from a list of parameters. Without them, no steps are compared.
    """

    labels: Any  # an array, or a tuple of arrays
    paddle_loss: Callable[..., Any]
    mindspore_loss: Callable[..., Any]
    paddle_optimizer: Callable[[list[Any]], Any] | None = None
    mindspore_optimizer: Callable[[list[Any]], Any] | None = None
    steps: int = 3

    def __post_init__(self) -> None:
        if (self.paddle_optimizer is None) != (self.mindspore_optimizer is None):
            raise CourseError("Give an optimizer for both frameworks, or for neither.")


def _gradient_cause(model: Any) -> str:
    if any(isinstance(x, paddle.nn.LayerNorm) and getattr(x.weight, "stop_gradient", False) for x in model.sublayers()):
        return _("Paddle may be the wrong one: on a CPU, its LayerNorm leaves a frozen weight out of the gradient.")
    return _("Look for a stopped gradient, or another loss.")


def _gradient_checks(
    model: Any, weights: list[Weight], expected: list[np.ndarray], actual: Any, tolerance: float
) -> list[Check]:
    """From the last weight to the first, which is the way that gradients travel."""
    usual_cause = _gradient_cause(model)
    floor, checks = SMALLEST_GRADIENT * max(map(largest, expected)), []
    for weight, theirs, ours in reversed(list(zip(weights, expected, map(to_numpy, actual)))):
        difference, limit = largest(theirs - ours), tolerance * max(largest(theirs), floor)
        ok, cause = difference <= limit and np.isfinite(difference), usual_cause
        if weight.padding_row is not None and ours[weight.padding_row].any():
            cause = _("Paddle never trains the row of padding_idx, and MindSpore does: multiply the output by a mask.")
        checks.append(Check("gradient", weight.name, bool(ok), difference, limit, "" if ok else cause))
    return checks


def _step_cause(optimizers: list[Any], step: int, ratio: float) -> str:
    beta1, beta2 = (getattr(optimizers[0], name, None) for name in ("_beta1", "_beta2"))
    if beta1 and beta2 and step == 1 and abs(ratio * (1 - beta2) ** 0.5 / (1 - beta1) - 1) < 0.1:
        return _(
            "The step is {ratio:.1f} times Paddle's, as Adam's is without bias correction. "
            "nn.AdamWeightDecay has none; mindspore.experimental.optim.AdamW matches.",
            ratio=ratio,
        )
    if isinstance(optimizers[1], ms.nn.Adam) and abs(ratio - 1) < 0.01:
        return _("nn.Adam adds epsilon before the bias correction; experimental.optim.AdamW(weight_decay=0) matches.")
    return _(
        "The largest step is {ratio:.3g} times Paddle's. Compare the rate, weight decay, epsilon and clipping.",
        ratio=ratio,
    )


def _step(optimizers: list[Any], weights: list[Weight], gradients: list[np.ndarray], step: int, limit: float) -> Check:
    """Both optimizers get Paddle's gradients: Adam would blow the rounding in a zero gradient up to a full step."""
    used = [weight for weight in weights if weight.source.grad is not None]
    before = [(weight.value(), to_numpy(weight.target)) for weight in used]
    optimizers[0].step()
    optimizers[1](tuple(ms.Tensor(np.ascontiguousarray(gradient)) for gradient in gradients))
    moves = [(w.value() - theirs, to_numpy(w.target) - ours) for w, (theirs, ours) in zip(used, before)]
    sizes = [max(largest(move[side]) for move in moves) for side in (0, 1)]
    checks = []
    for weight, (theirs, ours), (value, _ours_before) in zip(used, moves, before):
        allowed = 2 * limit * sizes[0] + 4 * float(np.spacing(np.float32(largest(value))))
        difference = largest(theirs - ours)
        checks.append(Check("step", f"{step}: {weight.name}", difference <= allowed, difference, allowed))
    check = worst(checks)
    return check if check.ok else replace(check, cause=_step_cause(optimizers, step, sizes[1] / (sizes[0] or 1)))


def compare_training(
    pairs: list[Pair], inputs: list[np.ndarray], training: Training, tolerance: float
) -> Iterator[Check]:
    """The loss and every gradient, then each step and the loss after it. The models are left as they were."""
    model, cell, tolerance = pairs[0].layer, pairs[0].cell, PILED_UP * tolerance
    paired = [weight for pair in pairs for weight in pair.weights]
    for weight in paired:
        if weight.source.stop_gradient == weight.target.requires_grad:
            side = "Paddle" if weight.source.stop_gradient else "MindSpore"
            yield Check("gradient", weight.name, False, cause=_("It is frozen in {side} only.", side=side))
    weights = [weight for weight in paired if weight.target.requires_grad and not weight.source.stop_gradient]
    sources, targets = [weight.source for weight in weights], [weight.target for weight in weights]
    labels = as_arrays(training.labels)
    # MindSpore's losses want int32 where Paddle's want int64.
    cell_labels = [ms.Tensor(array.astype(np.int32) if array.dtype == np.int64 else array) for array in labels]
    loss_and_gradients = ms.value_and_grad(lambda *x: training.mindspore_loss(cell(*x), *cell_labels), None, targets)

    with restoring(model.parameters(), list(cell.get_parameters())), training_without_dropout(model, cell):
        optimizers = []
        if training.paddle_optimizer and training.mindspore_optimizer:
            optimizers = [training.paddle_optimizer(sources), training.mindspore_optimizer(targets)]
        steps = training.steps if optimizers else 0
        try:
            for done in range(steps + 1):
                model.clear_gradients(set_to_zero=False)
                loss = training.paddle_loss(model(*map(paddle.to_tensor, inputs)), *map(paddle.to_tensor, labels))
                loss.backward()
                gradients = [
                    w.laid_out(np.zeros(w.source.shape, np.float32) if w.source.grad is None else w.source.grad.numpy())
                    for w in weights
                ]
                cell_loss, cell_gradients = loss_and_gradients(*map(ms.Tensor, inputs))
                losses = (to_numpy(loss).ravel(), to_numpy(cell_loss).ravel())
                if done:
                    yield measure("step", f"{done}: {LOSS_AFTERWARDS}", *losses, tolerance)
                else:
                    check = measure("loss", "loss", *losses, tolerance)
                    cause = _(
                        "It is {theirs:.6g} in Paddle and {ours:.6g} in MindSpore.",
                        theirs=losses[0][0],
                        ours=losses[1][0],
                    )
                    yield check if check.ok else replace(check, cause=cause)
                    yield from _gradient_checks(model, weights, gradients, cell_gradients, tolerance)
                if done < steps:
                    yield _step(optimizers, weights, gradients, done + 1, tolerance)
        finally:
            model.clear_gradients(set_to_zero=False)
