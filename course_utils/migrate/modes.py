"""Putting both models into one mode for a while, and leaving them as they were."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import paddle

from course_utils.migrate.pairing import assign
from course_utils.migrate.tracing import to_numpy


@contextmanager
def with_views() -> Iterator[None]:
    """Paddle as it is installed. For speed `runtime` turns its views off, and `narrow` or `view_as` needs them."""
    before = paddle.get_flags("FLAGS_use_stride_kernel")
    paddle.set_flags(dict.fromkeys(before, True))
    try:
        yield
    finally:
        paddle.set_flags(before)


@contextmanager
def restoring(sources: Sequence[Any], targets: Sequence[Any]) -> Iterator[None]:
    """Put these Paddle and MindSpore tensors back when the block ends."""
    paddle_values, cell_values = list(map(to_numpy, sources)), list(map(to_numpy, targets))
    try:
        yield
    finally:
        for source, array in zip(sources, paddle_values):
            source.set_value(array)
        for target, array in zip(targets, cell_values):
            assign(target, array)


@contextmanager
def keeping_statistics(model: Any, cell: Any) -> Iterator[None]:
    """Undo what a run in train mode changes, such as BatchNorm's running mean."""
    # Only vectors and counts: a frozen matrix is large, and no run changes it.
    sources = [tensor for tensor in model.state_dict().values() if tensor.stop_gradient and tensor.ndim < 2]
    targets = [tensor for tensor in cell.get_parameters() if not tensor.requires_grad and tensor.ndim < 2]
    with restoring(sources, targets), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "When training, we now always track")  # not a message: BatchNorm's own
        yield


@contextmanager
def in_mode(model: Any, cell: Any, training: bool) -> Iterator[None]:
    """Both models in train or in eval mode. One that is in it already keeps the exceptions that its user made."""
    layers = [(layer, layer.training) for layer in model.sublayers(include_self=True)]
    cells = [(part, part.training) for _path, part in cell.cells_and_names()]
    if model.training != training:
        (model.train if training else model.eval)()
    if cell.training != training:
        cell.set_train(training)
    try:
        yield
    finally:
        for layer, was_training in layers:
            layer.training = was_training
        for part, was_training in cells:  # parents come first, so that each child has the last word
            if part.training != was_training:
                part.set_train(was_training)
