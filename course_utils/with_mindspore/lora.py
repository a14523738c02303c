"""LoRA for the MindSpore model. With the same seed it starts exactly where `with_paddle.add_lora` does."""

from __future__ import annotations

import mindspore as ms
import numpy as np
from mindspore import Parameter, Tensor, nn, ops

from course_utils.weights import LORA_SCALE, starts_afresh
from course_utils.with_mindspore.bert import named_parameters


class LoRADense(nn.Cell):
    """A dense layer plus `scale * x @ lora_A @ lora_B`. The pair is (in, rank) and (rank, out), as in adapters."""

    def __init__(self, dense: nn.Dense, rank: int, scale: float, rng: np.random.Generator) -> None:
        super().__init__()
        self.weight, self.bias, self.scale = dense.weight, dense.bias, scale
        outputs, inputs = dense.weight.shape
        self.lora_A = Parameter(Tensor(rng.uniform(-1, 1, (inputs, rank)) / np.sqrt(inputs), ms.float32))
        self.lora_B = Parameter(Tensor(np.zeros((rank, outputs), np.float32)))
        self.times, self.times_transposed = ops.MatMul(), ops.MatMul(transpose_b=True)

    def construct(self, x: Tensor) -> Tensor:
        rows = x.reshape(-1, x.shape[-1])
        change = self.times(self.times(rows, self.lora_A) * self.scale, self.lora_B)
        return (self.times_transposed(rows, self.weight) + self.bias + change).reshape(x.shape[:-1] + (-1,))


def add_lora(model: nn.Cell, rank: int = 16, scale: float = LORA_SCALE, seed: int = 0) -> None:
    """Give each dense layer of the encoder a LoRA pair. Only these, the head and the token types stay trainable."""
    for name, parameter, _ in named_parameters(model):
        parameter.requires_grad = starts_afresh(name)
    rng = np.random.default_rng(seed)
    for parent in [cell for path, cell in model.cells_and_names() if "encoder.layers." in path]:
        for name, child in parent.name_cells().items():
            if isinstance(child, nn.Dense):
                setattr(parent, name, LoRADense(child, rank, scale, rng))
    model.update_parameters_name()  # the new cells named theirs as if they stood alone, and a graph needs unique names
