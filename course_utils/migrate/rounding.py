"""How far rounding alone moves a model's results. In a deep net, BatchNorm on a small batch magnifies it a lot."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import paddle

from course_utils.messages import _
from course_utils.migrate.tracing import hooked, to_numpy
from course_utils.weights.parity import PILED_UP, Check, largest

NOISE = 5e-7  # as a share of each value: what float32 loses in one layer's sums
TRIES = 3


def allow_for(checks: list[Check], model: Any, run: Callable[[], Sequence[Any]]) -> list[Check]:
    """Pass the failed checks in which Paddle is no closer to itself, once its layers round a little differently.

    `run()` computes, with Paddle's `model`, the tensor of each check.
    """
    if all(check.ok or check.difference is None for check in checks):
        return checks
    rng = np.random.default_rng(0)

    def jitter(layer: Any, args: Any, output: Any) -> Any:
        if isinstance(output, paddle.Tensor) and output.dtype == paddle.float32:
            return output * paddle.to_tensor(rng.normal(1, NOISE, output.shape), "float32")
        return None

    layers = [layer for layer in model.sublayers() if layer.parameters() and not layer.sublayers()]
    with paddle.no_grad():
        usual = [to_numpy(tensor) for tensor in run()]
        with hooked(layers, after=jitter):
            tries = [[to_numpy(tensor) for tensor in run()] for _try in range(TRIES)]

    allowed = []
    for check, array, *others in zip(checks, usual, *tries):
        if not check.ok and check.difference is not None and array.dtype.kind == "f":
            limit = PILED_UP * max(largest(other - array) for other in others)
            if check.difference <= limit < np.inf:
                cause = _("This model magnifies rounding, so the limit was measured on Paddle's own results.")
                check = replace(check, ok=True, limit=limit, cause=cause)
        allowed.append(check)
    return allowed
