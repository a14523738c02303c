"""Is this cell the same model as that Paddle layer? The stages of the comparison, in their order."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any
from unittest.mock import patch

import numpy as np

from course_utils.messages import _
from course_utils.migrate import causes, dropout
from course_utils.migrate.buffers import Buffer, buffers_of, rewinding
from course_utils.migrate.gradients import Training, compare_gradients
from course_utils.migrate.kinds import kind_of
from course_utils.migrate.large_values import compare_large_values
from course_utils.migrate.layers import Faults, Setup, compare_forward, run_paddle
from course_utils.migrate.modes import in_mode, keeping_statistics, with_views
from course_utils.migrate.pairing import Pair, pair_layers
from course_utils.migrate.steps import compare_steps
from course_utils.migrate.tracing import Inputs, hooked, tensors_in
from course_utils.weights.parity import EVAL_MODE, TOLERANCE, TRAIN_MODE, WHOLE, Check, Report, worst

DRAWS = 100  # a layer that drops a sample now and then may change nothing in one draw


def _agree(checks: list[Check]) -> bool:
    return all(check.ok for check in checks)


def _set_own_mode(pair: Pair, training: bool) -> None:
    """Leave the layers inside a block as they are."""
    pair.layer.training = training
    if pair.layer.sublayers():
        pair.cell.add_flags(training=training)
    else:
        pair.cell.set_train(training)


def _check_random_cells(setup: Setup, pairs: list[Pair]) -> list[Check]:
    """Of a layer that draws its own random numbers, all that can be asked is that train mode changes its cell too."""
    pair_of, changed = {id(pair.cell): pair for pair in pairs}, set()

    def try_both_modes(cell: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        def result() -> list[np.ndarray]:
            return [tensor.asnumpy() for tensor in tensors_in(cell.construct(*args, **kwargs))]

        usual = result()
        _set_own_mode(pair_of[id(cell)], True)
        if any(not all(map(np.array_equal, usual, result())) for _draw in range(DRAWS)):
            changed.add(id(cell))
        _set_own_mode(pair_of[id(cell)], False)

    with hooked([pair.cell for pair in pairs], try_both_modes):
        setup.inputs.run(setup.cell)
    held = _("It draws random numbers of its own, so it was compared in eval mode only.")
    missing = _("In train mode Paddle draws random numbers here, but the cell gives the same as in eval mode.")
    results = [(pair.path or WHOLE, id(pair.cell) in changed) for pair in pairs]
    return [Check(TRAIN_MODE, name, ok, cause=held if ok else missing) for name, ok in results]


@contextmanager
def _both_in(setup: Setup, training: bool) -> Iterator[tuple[list[Pair], list[Buffer]]]:
    """Both models in one mode.

    It gives the layers that stay out of train mode because they are random, such as DropPath, and the buffers that
    a run updates.
    """
    with in_mode(setup.model, setup.cell, training), keeping_statistics(setup.model, setup.cell):
        random_layers = setup.logs[0].random_layers
        random_layers.clear()
        buffers = buffers_of(setup.pairs) if training else []
        if training:
            run_paddle(setup)
        updated = [buffer for buffer in buffers if buffer.has_changed()]
        random_pairs = [pair for pair in setup.pairs if any(pair.layer is layer for layer in random_layers)]
        for pair in random_pairs:
            _set_own_mode(pair, False)
        with rewinding(setup.model, setup.cell, updated):
            yield random_pairs, updated


def _as_given(setup: Setup, faults: Faults) -> list[Check]:
    """Each layer and the outputs, and then the layers again on large values."""
    both_train = setup.model.training and setup.cell.training
    with _both_in(setup, True) if both_train else keeping_statistics(setup.model, setup.cell):
        checks, in_step = compare_forward(setup, faults)
        return checks + compare_large_values(setup, in_step) if _agree(checks) else checks


def _summary(stage: str, checks: list[Check]) -> list[Check]:
    """A repeated pass is reported by its failing layers, or else by its closest call."""
    failures = [check for check in checks if not check.ok]
    layers = [check for check in failures if check.stage == "layer"]
    return [replace(check, stage=stage) for check in layers or failures or [worst(checks)]]


def _in_eval_mode(setup: Setup) -> list[Check]:
    with _both_in(setup, False):
        return _summary(EVAL_MODE, compare_forward(setup, {})[0])


def _in_train_mode(setup: Setup, training: Training | None) -> list[Check]:
    with _both_in(setup, True) as (random_pairs, updated):
        forward, in_step = compare_forward(setup, {})
        checks = _summary(TRAIN_MODE, forward)
        if _agree(checks):
            checks += [buffer.check(setup.tolerance) for buffer in updated]
        if random_pairs and _agree(checks):
            checks += _check_random_cells(setup, random_pairs)
        if training and _agree(checks):
            try:
                checks += compare_gradients(setup, in_step, training)
                if training.paddle_optimizer:
                    checks += compare_steps(setup, training)
            finally:
                setup.model.clear_gradients(set_to_zero=False)
    return checks


def fast_convolutions(model: Any) -> Any:
    """With AVX-512, MindSpore's convolutions are 100 times slower. It reads this setting at its first operation."""
    has_any = any(kind_of(layer) in ("Conv", "ConvTranspose") for layer in model.sublayers(include_self=True))
    return patch.dict(os.environ, {"ONEDNN_MAX_CPU_ISA": "AVX2", **os.environ} if has_any else {})


@with_views()
def compare(
    model: Any,
    cell: Any,
    inputs: Any,
    training: Training | None = None,
    *,
    tolerance: float = TOLERANCE,
    inference_only: bool = False,
    **pairing: Any,
) -> Report:
    """Compare a Paddle model with its MindSpore port on `inputs`: an array, a tuple of arguments or a dict of keywords.

    First every layer and the outputs, in the models' present modes. If these agree, the same in the other mode, unless
    the port is for `inference_only`; and then the loss, gradients and steps of `training`. Both models keep their
    weights and modes. `pairing` is as for `copy_weights`.
    """
    pairs = pair_layers(model, cell, **pairing)
    faults = {pair: causes.faults(pair) for pair in pairs}
    # A layer that one side lacks upsets what follows it, so it is reported first.
    checks = [Check("layer", WHOLE, False, cause=fault) for fault in faults.pop(pairs[0])]
    with fast_convolutions(model), dropout.keeping_everything(pairs, pairing.get("ignore", ())) as logs:
        setup = Setup(pairs, Inputs.of(inputs), tolerance, logs)
        checks += _as_given(setup, faults)
        if _agree(checks) and (model.training or cell.training):
            checks += _in_eval_mode(setup)
        if _agree(checks) and (training or not inference_only):
            checks += _in_train_mode(setup, training)
    return Report(tuple(checks))
