"""Comparing the loss and the gradients."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import mindspore as ms
import numpy as np
import paddle

from course_utils.errors import CourseError
from course_utils.messages import _, paragraph
from course_utils.migrate import rounding
from course_utils.migrate.guide import Guide
from course_utils.migrate.kinds import kind_of
from course_utils.migrate.layers import CRASHES, Setup, first_line
from course_utils.migrate.modes import restoring
from course_utils.migrate.pairing import Pair, Weight, copy_weight
from course_utils.migrate.tracing import Inputs, recording, to_numpy
from course_utils.weights.parity import PILED_UP, WHOLE, Check, largest, measure

SMALLEST_SHARE = 0.01  # of the model's largest gradient: some are zero but for rounding
RETRIES, NUDGE = 2, 1e-3


@dataclass(frozen=True)
class Training:
    """How each side trains. A loss is called as `loss(outputs, *labels)`, and returns one number.

    An optimizer is a function that makes one from a list of parameters. Without them, no steps are compared.
    MindSpore's may return `(optimizer, scheduler)`. Schedulers are stepped after every `scheduler_every` steps.
    """

    labels: Any  # an array, or a tuple of arrays
    paddle_loss: Callable[..., Any]
    mindspore_loss: Callable[..., Any]
    paddle_optimizer: Callable[[list[Any]], Any] | None = None
    mindspore_optimizer: Callable[[list[Any]], Any] | None = None
    steps: int = 3
    scheduler_every: int = 1

    def __post_init__(self) -> None:
        if (self.paddle_optimizer is None) != (self.mindspore_optimizer is None):
            raise CourseError("Give an optimizer for both frameworks, or for neither.")


def paddle_loss(setup: Setup, training: Training) -> Any:
    """Run Paddle's model and its loss."""
    labels, keywords = Inputs.of(training.labels).converted(paddle.to_tensor)
    return training.paddle_loss(setup.inputs.run(setup.model), *labels, **keywords)


def _as_label(array: np.ndarray, flat: bool) -> Any:
    if array.dtype.kind != "i":
        return ms.Tensor(array)
    return ms.Tensor(array[..., 0] if flat and array.shape[-1:] == (1,) else array, ms.int32)


def cell_loss(setup: Setup, training: Training) -> Any:
    """Run the cell and its loss. Paddle takes int64 classes of shape (N,) or (N, 1), and MindSpore int32 of (N,)."""
    outputs, given = setup.inputs.run(setup.cell), Inputs.of(training.labels)
    try:
        labels, keywords = given.converted(lambda array: _as_label(array, flat=False))
        return training.mindspore_loss(outputs, *labels, **keywords)
    except CRASHES:
        labels, keywords = given.converted(lambda array: _as_label(array, flat=True))
        return training.mindspore_loss(outputs, *labels, **keywords)


def _learns(target: Any) -> bool:
    return isinstance(target, ms.Parameter) and target.requires_grad


def trained_weights(pairs: list[Pair]) -> list[Weight]:
    """The weights that both sides train."""
    return [w for pair in pairs for w in pair.weights if _learns(w.target) and not w.source.stop_gradient]


def targets_of(weights: list[Weight]) -> list[Any]:
    """Each once: in attention, three weights share one."""
    return list({id(weight.target): weight.target for weight in weights}.values())


def paddle_gradient(weight: Weight) -> np.ndarray:
    """From the latest `backward`, in the cell's layout."""
    gradient = weight.source.grad
    if gradient is not None and not gradient.is_selected_rows():
        return weight.laid_out(gradient.numpy())
    dense = np.zeros(weight.source.shape, np.float32)
    if gradient is not None:  # `Embedding(sparse=True)` gives one row for each id that it looked up
        rows = gradient.get_selected_rows()  # on Windows, `numpy()` fails on it once PaddleNLP is loaded
        np.add.at(dense, rows.rows(), np.array(rows.get_tensor()))
        if weight.unread_row is not None:  # a sparse gradient trains the row of padding_idx, to no effect
            dense[weight.unread_row] = 0
    return weight.laid_out(dense)


def _learns_half(norm: Any) -> bool:
    return sum(weight is not None and not weight.stop_gradient for weight in (norm.weight, norm.bias)) == 1


@contextmanager
def _norms_unfrozen(model: Any) -> Iterator[None]:
    """Get round two bugs of Paddle's on a CPU, which are no fault of the port.

    LayerNorm leaves a frozen weight out of its input's gradient. BatchNorm gives its weight a gradient only if its
    bias gets one too, and the other way round.
    """
    layers = model.sublayers(include_self=True)
    halves = [layer for layer in layers if kind_of(layer) == "BatchNorm" and _learns_half(layer)]
    norms = [*halves, *(layer for layer in layers if isinstance(layer, paddle.nn.LayerNorm))]
    weights = [(norm, name, getattr(norm, name)) for norm in norms for name in ("weight", "bias")]
    frozen = [weight for _norm, _name, weight in weights if weight is not None and weight.stop_gradient]
    lacking = [(norm, name) for norm, name, weight in weights if weight is None and norm in halves]
    for norm, name in lacking:
        vars(norm)[name] = paddle.to_tensor(np.full(norm._mean.shape, name == "weight", "float32"), stop_gradient=False)
    for weight in frozen:
        weight.stop_gradient = False
    try:
        yield
    finally:
        for norm, name in lacking:
            vars(norm)[name] = None
        for weight in frozen:
            weight.clear_gradient(False)
            weight.stop_gradient = True


def backward(setup: Setup, training: Training) -> Any:
    """Paddle's loss. Its gradients are left on the weights."""
    setup.model.clear_gradients(set_to_zero=False)
    with _norms_unfrozen(setup.model):
        loss = paddle_loss(setup, training)
        loss.backward()
    return loss


def _check_loss(expected: Any, actual: Any, tolerance: float) -> Check:
    theirs, ours = to_numpy(expected).ravel(), to_numpy(actual).ravel()
    check = measure("loss", "loss", theirs, ours, tolerance)
    cause = _("It is {theirs:.6g} in Paddle and {ours:.6g} in MindSpore.", theirs=theirs[0], ours=ours[0])
    return check if check.ok else replace(check, cause=paragraph([cause, check.cause]))


def _check_gradients(weights: list[Weight], cell_gradients: dict[int, Any], tolerance: float) -> list[Check]:
    """From the last weight to the first, which is the way that gradients travel."""
    expected = [paddle_gradient(weight) for weight in weights]
    sizes = [largest(gradient) for gradient in expected]
    floor, checks = SMALLEST_SHARE * max(sizes, default=0), []
    for weight, theirs, size in reversed(list(zip(weights, expected, sizes))):
        ours = cell_gradients[id(weight.target)].asnumpy()[weight.rows]
        difference, limit = largest(theirs - ours), tolerance * max(size, floor)
        ok = difference <= limit < np.inf
        cause = "" if ok else _("Look for a stopped gradient, or another loss.")
        if not ok and weight.padding_row is not None and ours[weight.padding_row].any():
            cause = _("Paddle never trains the row of padding_idx, and MindSpore does: multiply the output by a mask.")
        checks.append(Check("gradient", weight.name, ok, difference, limit, cause))
    return checks


def _allow_for_zeros(checks: list[Check], weights: list[Weight], setup: Setup, training: Training) -> list[Check]:
    """Pass a gradient that is nothing but rounding in Paddle too, as that of a bias before BatchNorm is."""
    failed = [(check, weight) for check, weight in zip(checks, weights) if not check.ok]

    def gradients() -> list[np.ndarray]:
        with paddle.enable_grad():
            backward(setup, training)
        return [paddle_gradient(weight) for _check, weight in failed]

    sizes = [largest(paddle_gradient(weight)) for _check, weight in failed]
    allowed = rounding.allow_for([check for check, _weight in failed], setup.model, gradients)
    zeros = {check.name: check for check, size in zip(allowed, sizes) if check.ok and size <= (check.limit or 0)}
    return [zeros.get(check.name, check) for check in checks]


def _check_freezing(pairs: list[Pair]) -> Iterator[Check]:
    for weight in (weight for pair in pairs for weight in pair.weights):
        frozen, learns = weight.source.stop_gradient, _learns(weight.target)
        if frozen == learns and (frozen or weight.source.grad is not None):  # an unused weight may as well be frozen
            side = "Paddle" if frozen else "MindSpore"
            yield Check("gradient", weight.name, False, cause=_("It is frozen in {side} only.", side=side))


def _compare_once(setup: Setup, in_step: list[Pair], training: Training) -> list[Check]:
    """The cell's forward pass is guided, so each ReLU and each max pooling gets Paddle's numbers, bit for bit.

    By itself, one unit in a million would fall on the other side of zero, and change the gradients before it.
    """
    with recording(setup.model) as calls:
        try:
            loss = backward(setup, training)
        except CRASHES as error:
            raise CourseError(
                "Paddle itself fails on this loss and these labels: {error}", error=first_line(error)
            ) from error
    weights = trained_weights(setup.pairs)
    targets = targets_of(weights)
    try:
        with Guide(setup.pairs[0], in_step, calls, setup.tolerance, backward=True).attached():
            if targets:
                our_loss, gradients = ms.value_and_grad(lambda: cell_loss(setup, training), None, targets)()
            else:
                our_loss, gradients = cell_loss(setup, training), ()
    except CRASHES as error:
        return [Check("loss", WHOLE, False, cause=_("MindSpore raised {error}", error=first_line(error)))]
    tolerance = PILED_UP * setup.tolerance
    by_target = {id(target): gradient for target, gradient in zip(targets, gradients)}
    return [
        *_check_freezing(setup.pairs),
        _check_loss(loss, our_loss, tolerance),
        *_allow_for_zeros(_check_gradients(weights, by_target, tolerance), weights[::-1], setup, training),
    ]


def compare_gradients(setup: Setup, in_step: list[Pair], training: Training) -> list[Check]:
    """The loss and each gradient. `in_step` are the pairs that can be guided."""
    checks = _compare_once(setup, in_step, training)
    failures = [check for check in checks if not check.ok]
    if not failures or any(check.stage == "loss" or check.difference is None for check in failures):
        return checks

    # A ReLU that the guide can't reach, as in `Dense(activation="relu")`, may still have met such a unit.
    # With slightly other weights that unit is clear of zero, whereas a wrong gradient stays wrong.
    weights, rng = trained_weights(setup.pairs), np.random.default_rng(0)
    with restoring([weight.source for weight in weights], targets_of(weights)):
        for _retry in range(RETRIES):
            for weight in weights:
                values = weight.source.numpy()
                noise = NUDGE * rng.standard_normal(values.shape, np.float32)
                weight.source.set_value(np.asarray(values * (1 + noise), values.dtype))
                copy_weight(weight)
            again = _compare_once(setup, in_step, training)
            if all(check.ok for check in again):
                return again
    return checks
