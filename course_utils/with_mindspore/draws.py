"""Stand-ins for MindSpore's random numbers, since two frameworks never draw the same ones."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

import mindspore as ms
import numpy as np
from mindspore import ops


def normal(shape: Sequence[int]) -> np.ndarray:
    """Always the same for one shape. NumPy promises that of `RandomState` in all its releases."""
    return np.random.RandomState(0).standard_normal(tuple(shape))


def uniform(shape: Sequence[int]) -> np.ndarray:
    """Likewise, from 0 to 1."""
    return np.random.RandomState(1).random_sample(tuple(shape))


def dropouts_that_keep_all(note: Callable[[float, int], None]) -> list[Any]:
    """Patches for the operators in which all dropout layers and functions end. Each call notes its rate and draws."""

    def keep_all(x: Any, rate: float, draws: int) -> Any:
        note(rate, draws)
        return x / (1 - rate) if rate else x

    def values(operator: Any, x: Any) -> Any:
        return keep_all(x, 1 - operator.keep_prob, x.size), None

    def channels(operator: Any, x: Any) -> Any:
        return keep_all(x, 1 - operator.keep_prob, x.shape[0] * x.shape[1]), None

    def mint_values(operator: Any, x: Any, rate: float, training: bool, *rest: Any) -> Any:
        return keep_all(x, rate if training else 0, x.size)

    def mint_channels(operator: Any, x: Any, rate: float, training: bool, *rest: Any) -> Any:
        return keep_all(x, rate if training else 0, x.shape[0] * x.shape[1])

    return [
        patch.object(ops.Dropout, "__call__", values),
        patch.object(ops.Dropout2D, "__call__", channels),
        patch.object(ops.Dropout3D, "__call__", channels),
        patch.object(type(ops.auto_generate.func_dropout_ext_op), "__call__", mint_values),
        patch.object(type(ops.auto_generate.dropout2d_ext_op), "__call__", mint_channels),
    ]


@contextmanager
def fixed() -> Iterator[None]:
    """While the block runs, `ops.randn` and `ops.rand` give the numbers above, and no dropout drops anything."""

    def drawing(numbers: Callable[[Sequence[int]], np.ndarray]) -> Callable[..., ms.Tensor]:
        return lambda *size, dtype=ms.float32: ms.Tensor(numbers(np.ravel(size).astype(int).tolist()), dtype)

    with ExitStack() as undo:
        undo.enter_context(patch.multiple(ops, randn=drawing(normal), rand=drawing(uniform)))
        for stand_in in dropouts_that_keep_all(lambda rate, draws: None):
            undo.enter_context(stand_in)
        yield
