"""Comparing the optimizers: their first steps, and their learning rates from there on."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import mindspore as ms
import numpy as np
from mindspore.experimental import optim
from paddle.optimizer import lr

from course_utils.messages import _
from course_utils.migrate import rounding
from course_utils.migrate.gradients import (
    SMALLEST_SHARE,
    Training,
    backward,
    cell_loss,
    paddle_gradient,
    paddle_loss,
    targets_of,
    trained_weights,
)
from course_utils.migrate.layers import Setup
from course_utils.migrate.modes import restoring
from course_utils.migrate.pairing import Weight
from course_utils.migrate.tracing import to_numpy
from course_utils.weights.parity import LEARNING_RATE, LOSS_AFTERWARDS, PILED_UP, Check, largest, measure, worst
from course_utils.with_mindspore.step import AdamW

HORIZON = 100_000  # steps of Paddle's schedule
MOST_ASKED = 2_000  # steps at which MindSpore is asked for its rate, since each takes a few operators


@dataclass(frozen=True)
class Optimizers:
    """Both optimizers, and their schedulers if they have any."""

    theirs: Any
    ours: Any
    their_scheduler: Any
    our_scheduler: Any

    @classmethod
    def of(cls, training: Training, weights: list[Weight]) -> Optimizers:
        """New ones, for these weights."""
        assert training.paddle_optimizer and training.mindspore_optimizer
        theirs = training.paddle_optimizer([weight.source for weight in weights])
        made = training.mindspore_optimizer(targets_of(weights))
        ours, our_scheduler = made if isinstance(made, tuple) else (made, None)
        rate = theirs._learning_rate
        goes_by_steps = isinstance(rate, lr.LRScheduler) and not isinstance(rate, lr.ReduceOnPlateau)
        return cls(theirs, ours, rate if goes_by_steps else None, our_scheduler)


def _step_cause(optimizers: Optimizers, weight: Weight, step: int, ratio: float) -> str:
    beta1, beta2 = (getattr(optimizers.theirs, name, None) for name in ("_beta1", "_beta2"))
    if beta1 and beta2 and step == 1 and abs(ratio * (1 - beta2) ** 0.5 / (1 - beta1) - 1) < 0.1:
        return _(
            "The step is {ratio:.1f} times Paddle's, as Adam's is without bias correction. "
            "nn.AdamWeightDecay has none; mindspore.experimental.optim.AdamW matches.",
            ratio=ratio,
        )
    ours = optimizers.ours
    if isinstance(ours, ms.nn.Optimizer) and ours.exec_weight_decay and not ours.is_group:
        spared = [parameter for parameter, decays in zip(ours.parameters, ours.decay_flags) if not decays]
        if any(parameter is weight.target for parameter in spared):
            return _(
                "MindSpore's weight_decay skips parameters named gamma or beta, and Paddle's does not. "
                "Pass all the parameters as one group, with its own weight_decay."
            )
    if isinstance(ours, ms.nn.Adam) and abs(ratio - 1) < 0.01:
        return _("nn.Adam adds epsilon before the bias correction; experimental.optim.AdamW(weight_decay=0) matches.")
    return _(
        "The largest step is {ratio:.3g} times Paddle's. Compare the rate, weight decay, epsilon and clipping.",
        ratio=ratio,
    )


def _step(optimizers: Optimizers, weights: list[Weight], step: int, tolerance: float) -> Check:
    """Both optimizers get Paddle's gradients: Adam would blow the rounding in a zero gradient up to a full step."""
    gradients = {id(target): np.zeros(target.shape, np.float32) for target in targets_of(weights)}
    for weight in weights:
        gradients[id(weight.target)][weight.rows] = paddle_gradient(weight)
    used = [weight for weight in weights if weight.source.grad is not None]
    before = [(weight.value(), weight.held().copy()) for weight in used]
    optimizers.theirs.step()
    optimizers.ours(tuple(map(ms.Tensor, gradients.values())))

    moves = [(w.value() - theirs, w.held() - ours) for w, (theirs, ours) in zip(used, before)]
    their_size, our_size = (max(largest(move[side]) for move in moves) for side in (0, 1))
    checks = []
    for weight, (theirs, ours), (value, _held) in zip(used, moves, before):
        rounding_of_weight = 4 * float(np.spacing(np.float32(largest(value))))
        limit = 2 * tolerance * max(largest(theirs), SMALLEST_SHARE * their_size) + rounding_of_weight
        difference = largest(theirs - ours)
        checks.append(Check("step", f"{step}: {weight.name}", difference <= limit, difference, limit))
    check = worst(checks)
    if check.ok:
        return check
    return replace(check, cause=_step_cause(optimizers, used[checks.index(check)], step, our_size / (their_size or 1)))


def _paddle_rates(optimizers: Optimizers, every: int) -> np.ndarray:
    """The rate at each step until it has sunk to its lowest. Past that, each framework goes its own way."""
    rates = [optimizers.theirs.get_lr()]
    while optimizers.their_scheduler and len(rates) * every < HORIZON:
        try:
            optimizers.their_scheduler.step()
        except ValueError:  # OneCycleLR refuses to go past its end
            break
        rates.append(optimizers.theirs.get_lr())
    if len(set(rates)) == 1:
        return np.full(HORIZON, rates[0])
    all_rates = np.array(rates)
    margin = 1e-6 * all_rates.max()
    peak = int(np.argmax(all_rates >= all_rates.max() - margin))
    end = peak + int(np.argmax(all_rates[peak:] <= all_rates[peak:].min() + margin))
    return np.repeat(all_rates[: end + 1], every)


def _cell_rates(optimizers: Optimizers, every: int, count: int) -> dict[int, float]:
    """The rate at some of the first `count` steps; in a group, the first group's. Empty for an unknown optimizer."""
    ours = optimizers.ours
    if isinstance(ours, AdamW):
        rates = ours.rates.asnumpy()
        return dict(enumerate(np.full(count, rates[0]) if len(rates) == 1 else rates[:count]))
    if isinstance(ours, optim.Optimizer):
        if optimizers.our_scheduler is None:
            return dict.fromkeys(range(count), float(ours.param_groups[0]["lr"]))
        stepped = {}
        for step in range(0, min(count, MOST_ASKED * every), every):
            stepped[step] = float(ours.param_groups[0]["lr"])
            optimizers.our_scheduler.step()
        return stepped
    if not isinstance(ours, ms.nn.Optimizer):
        return {}
    rate = ours.learning_rate[0] if ours.is_group_lr else ours.learning_rate
    if not ours.dynamic_lr:
        return dict.fromkeys(range(count), float(rate))
    listed = getattr(rate, "learning_rate", None)  # where it was given a rate for each step
    if isinstance(listed, ms.Tensor) and listed.ndim == 1:
        return dict(enumerate(listed.asnumpy()[:count]))
    steps = np.unique(np.linspace(0, count - 1, MOST_ASKED // 10, dtype=int)).tolist()
    return {step: float(rate(ms.Tensor([step], ms.int32))) for step in steps}


def _check_schedule(optimizers: Optimizers, every: int, tolerance: float) -> Iterator[Check]:
    """A few steps can't show a decay that sets in at step 1,000."""
    theirs = _paddle_rates(optimizers, every)
    ours = _cell_rates(optimizers, every, len(theirs))
    steps = np.array(list(ours), int)
    expected, actual = theirs[steps], np.array(list(ours.values()), float)
    if not expected.any() or (np.ptp(theirs) == 0 and np.ptp(actual) == 0):
        return  # the steps compare two constant rates, and know about groups
    if actual.any() and _has_groups(optimizers.ours):
        actual *= expected.max() / actual.max()  # a group may have a multiple of the rate
    differences, limit = np.abs(expected - actual), tolerance * float(expected.max())
    if differences.max() <= limit:
        yield Check("step", LEARNING_RATE, True, float(differences.max()), limit)
        return
    first = int(np.argmax(differences > limit))
    cause = _(
        "At step {step} it is {theirs:.4g} in Paddle and {ours:.4g} in MindSpore. "
        "If Paddle's scheduler is stepped once an epoch, give Training its scheduler_every.",
        step=steps[first] + 1,
        theirs=expected[first],
        ours=actual[first],
    )
    yield Check("step", LEARNING_RATE, False, float(differences[first]), limit, cause)


def _has_groups(optimizer: Any) -> bool:
    if isinstance(optimizer, optim.Optimizer):
        return len(optimizer.param_groups) > 1
    return bool(getattr(optimizer, "is_group_lr", False))


def compare_steps(setup: Setup, training: Training) -> Iterator[Check]:
    """The learning rates, then each step and the loss after it. The weights are put back."""
    weights, tolerance = trained_weights(setup.pairs), PILED_UP * setup.tolerance
    yield from _check_schedule(Optimizers.of(training, weights), training.scheduler_every, tolerance)

    optimizers = Optimizers.of(training, weights)
    with restoring([weight.source for weight in weights], targets_of(weights)):
        backward(setup, training)
        for step in range(1, training.steps + 1):
            check = _step(optimizers, weights, step, tolerance)
            yield check
            for scheduler in (optimizers.their_scheduler, optimizers.our_scheduler):
                if scheduler and step % training.scheduler_every == 0:
                    scheduler.step()
            theirs, ours = to_numpy(backward(setup, training)).ravel(), to_numpy(cell_loss(setup, training)).ravel()
            losses = [measure("step", f"{step}: {LOSS_AFTERWARDS}", theirs, ours, tolerance)]
            if check.ok:
                losses = rounding.allow_for(losses, setup.model, lambda: [paddle_loss(setup, training)])
            yield from losses
