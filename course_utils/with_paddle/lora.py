"""LoRA: leave a linear layer's weight alone, and learn a low-rank change to it."""

from __future__ import annotations

import numpy as np
import paddle
from paddle import nn

from course_utils.weights import LORA_SCALE, starts_afresh


class LoRALinear(nn.Layer):
    """`x @ (weight + scale * lora_A @ lora_B) + bias`. `lora_B` starts at zero, so at first nothing changes."""

    def __init__(self, linear: nn.Linear, rank: int, scale: float, rng: np.random.Generator) -> None:
        super().__init__()
        self.weight, self.bias, self.scale = linear.weight, linear.bias, scale
        inputs, outputs = linear.weight.shape
        start = rng.uniform(-1, 1, (inputs, rank)) / np.sqrt(inputs)
        self.lora_A = self.create_parameter([inputs, rank], default_initializer=nn.initializer.Assign(start))
        self.lora_B = self.create_parameter([rank, outputs], default_initializer=nn.initializer.Constant(0))

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        """(..., in) to (..., out)."""
        return nn.functional.linear(x, self.weight, self.bias) + (x @ self.lora_A * self.scale) @ self.lora_B


class FrozenLayerNorm(nn.Layer):
    """A LayerNorm that learns nothing, yet passes the right gradient down.

    Paddle's CPU kernel leaves the weight out of the input's gradient unless the weight wants a gradient too.
    """

    def __init__(self, norm: nn.LayerNorm) -> None:
        super().__init__()
        self.weight, self.bias, self.epsilon = norm.weight, norm.bias, norm._epsilon

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        """(..., size) to (..., size)."""
        weight = self.weight.detach()  # the same numbers, in a tensor that no optimizer holds
        weight.stop_gradient = False
        return nn.functional.layer_norm(x, self.weight.shape, weight, self.bias, self.epsilon)


def add_lora(model: nn.Layer, rank: int = 16, scale: float = LORA_SCALE, seed: int = 0) -> None:
    """Give each linear layer of the encoder a LoRA pair. Only these, the head and the token types stay trainable."""
    for name, parameter in model.named_parameters():
        parameter.stop_gradient = not starts_afresh(name)
    rng = np.random.default_rng(seed)
    for parent in model.base_model.encoder.sublayers():
        for name, child in list(parent.named_children()):
            if isinstance(child, nn.Linear):
                setattr(parent, name, LoRALinear(child, rank, scale, rng))
    for parent in model.sublayers():
        for name, child in list(parent.named_children()):
            if isinstance(child, nn.LayerNorm):
                setattr(parent, name, FrozenLayerNorm(child))
