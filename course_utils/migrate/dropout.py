"""Comparing dropout, although two frameworks never draw the same mask.

For the comparison every dropout, be it a layer or a function, keeps all its values. It still scales them by
1 / (1 - rate), so one in the wrong place changes the numbers. It also notes its rate, so that a missing one is named.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any
from unittest.mock import patch

import paddle

from course_utils.messages import _, paragraph
from course_utils.migrate.pairing import Pair
from course_utils.migrate.settings import describe
from course_utils.migrate.tracing import hooked
from course_utils.migrate.trees import Tree
from course_utils.weights.parity import WHOLE, Check
from course_utils.with_mindspore.draws import dropouts_that_keep_all

SAMPLERS = ("uniform", "gaussian", "bernoulli", "randint", "randperm", "multinomial", "rrelu", "gumbel_softmax")


@dataclass(frozen=True)
class Drop:
    """One call of a dropout."""

    rate: float
    draws: int  # how many values, or whole channels, it keeps or drops one by one
    path: str  # of the innermost layer that was running
    block: str  # Paddle's path of the innermost paired block around it


class Log:
    """The dropouts that one model has applied, and its layers that drew random numbers in some other way."""

    def __init__(self, modules: dict[str, Any], blocks: dict[int, str]) -> None:
        self.paths = {id(module): path for path, module in reversed(modules.items())}  # the first path wins
        self.blocks = blocks
        self.running: list[Any] = []
        self.drops: list[Drop] = []
        self.random_layers: list[Any] = []

    def enter(self, module: Any, args: Any, kwargs: Any) -> None:
        self.running.append(module)

    def leave(self, module: Any, args: Any, output: Any) -> None:
        self.running.pop()

    def note(self, rate: float, draws: int) -> None:
        """Add a dropout, unless it does nothing, runs outside the model (in a loss), or is in an ignored layer."""
        if rate and self.running and id(self.running[-1]) in self.paths:
            block = [self.blocks[id(module)] for module in self.running if id(module) in self.blocks]
            self.drops.append(Drop(round(rate, 6), draws, self.paths[id(self.running[-1])], block[-1] if block else ""))


def _paddle_stand_ins(log: Log) -> list[Any]:
    kernels, functional = paddle._C_ops, paddle.nn.functional
    real_rnn = kernels.rnn

    def dropout(
        x: Any,
        p: float = 0.5,
        axis: Any = None,
        training: bool = True,
        mode: str = "upscale_in_train",
        name: Any = None,
    ) -> Any:
        upscale, rate = mode == "upscale_in_train", float(p)
        if not training or rate == 0:
            return x if upscale else x * (1 - rate)
        if rate == 1:
            return x * 0
        axes = range(x.ndim) if axis is None else [axis] if isinstance(axis, int) else axis
        log.note(rate, math.prod(x.shape[index] for index in axes))
        return x / (1 - rate) if upscale else x

    def dropout_kernel(x: Any, seed: Any, p: float, is_test: bool, mode: str, *rest: Any) -> Any:
        return dropout(x, p, None, not is_test, mode)

    def rnn_kernel(x: Any, states: Any, weights: Any, lengths: Any, state: Any, rate: float, *settings: Any) -> Any:
        """It drops between its layers. To scale what a layer gets is the same as to scale its input weights."""
        bidirectional, _inputs, hidden, layers, *_rest, is_test = settings
        directions, weights = 2 if bidirectional else 1, list(weights)
        for layer in range(1, 1 if is_test else layers):
            log.note(rate, x.shape[0] * x.shape[1] * hidden * directions)
            for direction in range(directions):
                index = 2 * (layer * directions + direction)  # input and hidden weights take turns; biases follow
                weights[index] = weights[index] / (1 - rate)
        return real_rnn(x, states, weights, lengths, state, 0.0, *settings)

    def watched(sampler: Callable[..., Any]) -> Callable[..., Any]:
        def sample(*args: Any, **kwargs: Any) -> Any:
            log.random_layers += log.running[-1:]
            return sampler(*args, **kwargs)

        return sampler if hasattr(sampler, "is_fixed") else sample  # `sampling` has made both sides draw alike

    return [
        patch.object(functional, "dropout", dropout),
        patch.object(functional.common, "dropout", dropout),  # which `dropout2d` and `dropout3d` call
        patch.object(kernels, "dropout", dropout_kernel),  # for a model that has imported the function by name
        patch.object(kernels, "rnn", rnn_kernel),
        *(patch.object(kernels, name, watched(getattr(kernels, name))) for name in SAMPLERS),
    ]


@contextmanager
def keeping_everything(pairs: list[Pair], ignore: Any) -> Iterator[tuple[Log, Log]]:
    """While the block runs, no dropout drops anything. It gives Paddle's log and MindSpore's."""
    model, cell = pairs[0].layer, pairs[0].cell
    blocks = {id(module): pair.path for pair in pairs if not pair.is_leaf for module in (pair.layer, pair.cell)}
    theirs, ours = Log(Tree.of(model, ignore).modules, blocks), Log(Tree.of(cell, ignore).modules, blocks)
    with ExitStack() as undo:
        undo.enter_context(hooked(_outermost_parts(model), theirs.enter, theirs.leave))
        undo.enter_context(hooked(_outermost_parts(cell), ours.enter, ours.leave))
        for stand_in in (*_paddle_stand_ins(theirs), *dropouts_that_keep_all(ours.note)):
            undo.enter_context(stand_in)
        yield theirs, ours


def _outermost_parts(model: Any) -> list[Any]:
    """Each layer once, ignored ones too, but not the insides of a built-in one: an LSTM's dropout is the LSTM's."""
    return list({id(module): module for module in Tree.of(model).modules.values()}.values())


def _without_matches(theirs: list[Drop], ours: list[Drop], key: Callable[[Drop], Any]) -> tuple[list[Drop], list[Drop]]:
    only_theirs, only_ours = [], list(ours)
    for drop in theirs:
        match = next((other for other in only_ours if key(other) == key(drop)), None)
        if match:
            only_ours.remove(match)
        else:
            only_theirs.append(drop)
    return only_theirs, only_ours


def _mismatch(drop: Drop, other: Drop | None) -> str:
    """How Paddle's `drop` differs from the `other` one that MindSpore applies in the same block, if any."""
    if other is None:
        return _(
            "Only Paddle applies dropout here, at the rate {rate:g}. The cell lacks it, never calls it, or has it off.",
            rate=drop.rate,
        )
    if other.rate == drop.rate:
        return _(
            "Paddle's dropout draws {theirs} random numbers, and MindSpore's {ours}: "
            "it is in another place, or one of them drops whole channels.",
            theirs=drop.draws,
            ours=other.draws,
        )
    where = _("The cell applies it in {path}.", path=other.path or WHOLE)
    return paragraph([*describe({"dropout": (drop.rate, other.rate)}), where])


def unmatched(theirs: list[Drop], ours: list[Drop]) -> list[Check]:
    """A failed check for each dropout that only one model applies."""
    # Those with the same path go first, and then those in the same block, so that what is left names the right place.
    theirs, ours = _without_matches(theirs, ours, lambda drop: (drop.rate, drop.draws, drop.path))
    theirs, ours = _without_matches(theirs, ours, lambda drop: (drop.rate, drop.draws, drop.block))
    theirs, ours = _without_matches(theirs, ours, lambda drop: (drop.rate, drop.draws))
    checks = []
    for drop in theirs:
        other = next((other for other in ours if other.block == drop.block), None)
        if other:
            ours.remove(other)
        checks.append(Check("layer", drop.path or WHOLE, False, cause=_mismatch(drop, other)))
    for drop in ours:
        cause = _("Only MindSpore applies dropout here, at the rate {rate:g}.", rate=drop.rate)
        checks.append(Check("layer", drop.path or WHOLE, False, cause=cause))
    return checks
