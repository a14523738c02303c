"""Buffers that a model updates in train mode, such as spectral_norm's vectors or a moving average."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import mindspore as ms
import numpy as np

from course_utils.messages import _
from course_utils.migrate.arrays import check_values
from course_utils.migrate.kinds import kind_of
from course_utils.migrate.pairing import Pair, Weight, assign
from course_utils.migrate.tracing import hooked, to_numpy
from course_utils.weights.parity import PILED_UP, TRAIN_MODE, Check


@dataclass(frozen=True)
class Buffer:
    """One of Paddle's with its counterpart, and what they held before any run."""

    holder: dict[str, Any]  # the layer's buffers: `self.mean = ...` puts another tensor there
    name: str
    weight: Weight
    start: np.ndarray

    def value(self) -> np.ndarray:
        return self.holder[self.name].numpy()

    def has_changed(self) -> bool:
        return self.value().tobytes() != self.start.tobytes()

    def rewind_paddle(self) -> None:
        self.holder[self.name] = self.weight.source
        self.weight.source.set_value(self.start)

    def rewind_cell(self) -> None:
        assign(self.weight.target, self.weight.laid_out(self.start))

    def check(self, tolerance: float) -> Check:
        """After one run of each model."""
        theirs, ours = self.weight.laid_out(self.value()), to_numpy(self.weight.target)
        check = check_values(TRAIN_MODE, self.weight.name, theirs, ours, PILED_UP * tolerance)
        cause = _("Paddle updates this buffer in train mode, and the cell does not do the same.")
        return check if check.ok else replace(check, cause=cause)


def buffers_of(pairs: list[Pair]) -> list[Buffer]:
    """Those that are parameters of the cell. Not BatchNorm's: the frameworks estimate its variance differently."""
    weights = {id(one.source): one for pair in pairs for one in pair.weights if isinstance(one.target, ms.Parameter)}
    layers = [layer for layer in pairs[0].layer.sublayers(include_self=True) if kind_of(layer) != "BatchNorm"]
    return [
        Buffer(layer._buffers, name, weights[id(tensor)], tensor.numpy())
        for layer in layers
        for name, tensor in layer._buffers.items()
        if id(tensor) in weights
    ]


@contextmanager
def rewinding(model: Any, cell: Any, buffers: list[Buffer]) -> Iterator[None]:
    """Each run of either model starts from the same buffers, however many went before it."""

    def rewind_paddle(*_call: Any) -> None:
        for buffer in buffers:
            buffer.rewind_paddle()

    def rewind_cell(*_call: Any) -> None:
        for buffer in buffers:
            buffer.rewind_cell()

    try:
        with hooked([model], rewind_paddle), hooked([cell], rewind_cell):
            yield
    finally:
        rewind_paddle()
        rewind_cell()
