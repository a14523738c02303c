"""A `PyLayer` brings its own gradient. Often that only saves memory, and then its `forward` is all there is to port."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle

from course_utils.migrate.generating.sizes import leaves, mapped

SCALES = (1, 100)  # of the inputs and the incoming gradient: one that is clipped shows only on large values


class Context:
    """Stands for the one that Paddle hands from `forward` to `backward`."""

    def save_for_backward(self, *tensors: Any) -> None:
        self._saved = tensors

    def saved_tensor(self) -> tuple[Any, ...]:
        return self._saved


def _floats(value: Any) -> list[Any]:
    return [item for item in leaves(value) if isinstance(item, paddle.Tensor) and item.is_floating_point()]


def _agree_at(scale: float, cls: Any, arguments: Any) -> bool:
    args, kwargs = mapped(
        lambda item: paddle.to_tensor(item.numpy() * scale, stop_gradient=False) if _floats(item) else item, arguments
    )
    context, rng = Context(), np.random.default_rng(0)
    with paddle.enable_grad():
        outputs = _floats(cls.forward(context, *args, **kwargs))
    incoming = [paddle.to_tensor(rng.normal(0, scale, one.shape), one.dtype) for one in outputs]
    own = _floats(cls.backward(context, *(one.clone() for one in incoming)))
    usual = paddle.grad(outputs, _floats((args, kwargs)), incoming)
    pairs = [(one.numpy(), other.numpy()) for one, other in zip(own, usual)]
    are_close = all(np.allclose(one, other, rtol=1e-4, atol=1e-5 * np.abs(other).max()) for one, other in pairs)
    return len(own) == len(usual) and are_close


def has_usual_gradient(cls: Any, args: Any, kwargs: dict[str, Any]) -> bool:
    """Whether `backward` gives what Paddle would work out from `forward`."""
    try:
        return all(_agree_at(scale, cls, (args, kwargs)) for scale in SCALES)
    except (AttributeError, RuntimeError, TypeError, ValueError):  # one of the two gives some input no gradient
        return False
