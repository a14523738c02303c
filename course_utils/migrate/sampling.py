"""A model that samples even in eval mode, as a VAE does, is proved with the same numbers drawn on both sides."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import paddle

from course_utils.with_mindspore import draws


@contextmanager
def same_draws() -> Iterator[None]:
    """`draws.fixed`, and its like for Paddle's kernels."""
    kernels = paddle._C_ops
    real_gaussian, real_uniform = kernels.gaussian, kernels.uniform

    def gaussian(shape: Any, mean: float, std: float, *rest: Any, **keywords: Any) -> Any:
        drawn = real_gaussian(shape, mean, std, *rest, **keywords)
        return paddle.to_tensor(draws.normal(drawn.shape) * std + mean, drawn.dtype)

    def uniform(shape: Any, dtype: Any, low: float, high: float, *rest: Any, **keywords: Any) -> Any:
        drawn = real_uniform(shape, dtype, low, high, *rest, **keywords)
        return paddle.to_tensor(draws.uniform(drawn.shape) * (high - low) + low, drawn.dtype)

    def dropout(x: Any, seed: Any, rate: float, is_test: bool, mode: str, *rest: Any) -> Any:
        if mode == "upscale_in_train":
            return x if is_test else x / (1 - rate)
        return x * (1 - rate) if is_test else x

    gaussian.is_fixed = uniform.is_fixed = True  # type: ignore[attr-defined]
    with patch.multiple(kernels, gaussian=gaussian, uniform=uniform, dropout=dropout), draws.fixed():
        yield
