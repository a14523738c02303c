"""A `PyLayer` brings its own gradient. Often that only saves memory, or only scales the gradient that comes in."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle

from course_utils.migrate.generating.rules import Rule
from course_utils.migrate.generating.sizes import leaves, mapped

SCALES = (1, 100)  # of the inputs and the incoming gradient: one that is clipped shows only on large values
WITH_SLOPE = Rule(lambda x, output, slope: f"with_slope({x}, {output}, {slope})")


class Context:
    """Stands for the one that Paddle hands from `forward` to `backward`."""

    def save_for_backward(self, *tensors: Any) -> None:
        self._saved = tensors

    def saved_tensor(self) -> tuple[Any, ...]:
        return self._saved


def _floats(value: Any) -> list[Any]:
    return [item for item in leaves(value) if isinstance(item, paddle.Tensor) and item.is_floating_point()]


def _times(scale: float, arguments: Any) -> Any:
    return mapped(
        lambda item: paddle.to_tensor(item.numpy() * scale, stop_gradient=False) if _floats(item) else item, arguments
    )


def _are_close(ours: list[Any], theirs: list[Any]) -> bool:
    pairs = [(one.numpy(), other.numpy()) for one, other in zip(ours, theirs)]
    are_close = all(np.allclose(one, other, rtol=1e-4, atol=1e-5 * np.abs(other).max()) for one, other in pairs)
    return len(ours) == len(theirs) and are_close


def _agree_at(scale: float, cls: Any, arguments: Any) -> bool:
    args, kwargs = _times(scale, arguments)
    context, rng = Context(), np.random.default_rng(0)
    with paddle.enable_grad():
        outputs = _floats(cls.forward(context, *args, **kwargs))
    incoming = [paddle.to_tensor(rng.normal(0, scale, one.shape), one.dtype) for one in outputs]
    own = _floats(cls.backward(context, *(one.clone() for one in incoming)))
    return _are_close(own, paddle.grad(outputs, _floats((args, kwargs)), incoming))


def has_usual_gradient(cls: Any, args: Any, kwargs: dict[str, Any]) -> bool:
    """Whether `backward` gives what Paddle would work out from `forward`."""
    try:
        return all(_agree_at(scale, cls, (args, kwargs)) for scale in SCALES)
    except (AttributeError, RuntimeError, TypeError, ValueError):  # one of the two gives some input no gradient
        return False


def _scales_at(scale: float, cls: Any, arguments: Any) -> bool:
    args, kwargs = _times(scale, arguments)
    context, inputs = Context(), _floats((args, kwargs))
    output = cls.forward(context, *args, **kwargs)
    if len(inputs) != 1 or not isinstance(output, paddle.Tensor) or output.shape != inputs[0].shape:
        return False
    incoming = paddle.to_tensor(np.random.default_rng(0).normal(0, scale, output.shape), output.dtype)
    slopes = _floats(cls.backward(context, paddle.ones_like(output)))
    own = _floats(cls.backward(context, incoming.clone()))
    return len(own) == 1 and _are_close(own, [incoming * slope for slope in slopes])


def only_scales_gradient(cls: Any, args: Any, kwargs: dict[str, Any]) -> bool:
    """Whether `backward` multiplies each value's gradient by a slope, as a reversed or a straight-through one does."""
    try:
        return all(_scales_at(scale, cls, (args, kwargs)) for scale in SCALES)
    except (AttributeError, RuntimeError, TypeError, ValueError):
        return False


def input_output_and_slope(cls: Any, args: Any, kwargs: dict[str, Any]) -> tuple[Any, Any, Any]:
    """Of such a layer, by plain operations that a trace can follow."""
    context, (x,) = Context(), _floats((args, kwargs))
    output = cls.forward(context, *args, **kwargs)
    (slope,) = _floats(cls.backward(context, paddle.ones_like(output)))
    return x, output, slope
