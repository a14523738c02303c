"""The span loss, Paddle's AdamW, and a training step to hand to `Model(step).train`."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import mindspore as ms
import numpy as np
from mindspore import Parameter, ParameterTuple, Tensor, nn, ops

Gradients = tuple[Tensor, ...]


class SpanLoss(nn.Cell):
    """What `qa.collate` gives, to the mean of the cross-entropies of the answer's start and end.

    Given `weights` (rows,), it is their weighted sum over the rows, and not the mean.
    """

    def __init__(self, model: nn.Cell) -> None:
        super().__init__(auto_prefix=False)  # or the model's parameters would be renamed, and its checkpoints with them
        self.model, self.each_row = model, nn.CrossEntropyLoss(reduction="none")

    def construct(self, ids: Tensor, types: Tensor, start: Tensor, end: Tensor, weights: Tensor = None) -> Tensor:
        starts, ends = self.model(ids, types)
        losses = (self.each_row(starts, start.to(ms.int32)) + self.each_row(ends, end.to(ms.int32))) / 2
        return losses.mean() if weights is None else (weights * losses).sum()


class AdamW(nn.Cell):
    """The update of `paddle.optimizer.AdamW`. Call it with one gradient for each parameter.

    `rate` is a number, or a rate for each step, of which the last one stays. `rate_factor(parameter)` scales it.
    As in `with_paddle.train_reader`, only matrices decay, not biases or LayerNorm's scales.

    `nn.AdamWeightDecay` lacks the bias correction, and `experimental.optim.AdamW` takes a dozen passes over each
    weight. The correction is the same for every weight, so it can go into the scalars of the former's fused kernel.
    """

    def __init__(
        self,
        parameters: Sequence[Parameter],
        rate: float | Sequence[float],
        weight_decay: float = 0.01,
        rate_factor: Callable[[Parameter], float] | None = None,
    ) -> None:
        super().__init__(auto_prefix=False)
        self.parameters = ParameterTuple(parameters)
        self.means = self.parameters.clone("adam_mean", init="zeros")
        self.squares = self.parameters.clone("adam_square", init="zeros")
        self.steps_done = Parameter(Tensor([0], ms.int32), name="adam_steps", requires_grad=False)
        self.rates = Tensor(np.atleast_1d(rate), ms.float32)
        self.factors = tuple(float(rate_factor(p)) if rate_factor else 1.0 for p in parameters)
        self.decays = tuple(float(weight_decay) if p.ndim > 1 else 0.0 for p in parameters)
        self.beta1, self.beta2, self.epsilon = Tensor([0.9], ms.float32), Tensor([0.999], ms.float32), 1e-8
        self.kernel = ops.AdamWeightDecay()

    def construct(self, gradients: Gradients) -> Tensor:
        rate = ops.gather(self.rates, ops.minimum(self.steps_done, self.rates.shape[0] - 1), 0)
        step = self.steps_done + 1
        root = ops.sqrt(1 - self.beta2 ** step.to(ms.float32))
        correction = root / (1 - self.beta1 ** step.to(ms.float32))
        for i in range(len(self.parameters)):
            self.kernel(
                self.parameters[i],
                self.means[i],
                self.squares[i],
                rate * correction * self.factors[i],
                self.beta1,
                self.beta2,
                self.epsilon * root,
                self.decays[i] / correction,
                gradients[i],
            )
        self.steps_done.copy_(step)
        return step


def clipped(gradients: Gradients, limit: float) -> Gradients:
    """Scaled down together until their joint norm is at most `limit`: Paddle's `ClipGradByGlobalNorm`."""
    # Row by row first: one float32 sum over millions of small squares would lose most of them.
    norm = ops.sqrt(ops.addn([ops.square(gradient).sum(-1).sum() for gradient in gradients]))
    scale = limit / ops.maximum(norm, limit)
    return tuple([gradient * scale for gradient in gradients])  # noqa: C409 (a graph takes no generator)


class TrainStep(nn.Cell):
    """A batch to its loss, learning from it on the way. Call it, or pass it to `Model(step).train`.

    `reducer` averages the gradients over workers before they are clipped: `nn.DistributedGradReducer`.
    A `compiled` step is faster, but compiles again for each new shape of batch, so pad to a few fixed widths.
    """

    def __init__(
        self,
        loss: nn.Cell,
        optimizer: nn.Cell,
        clip_norm: float | None = None,
        reducer: Callable[[Gradients], Gradients] | None = None,
        compiled: bool = True,
    ) -> None:
        super().__init__(auto_prefix=False)
        self.loss, self.optimizer, self.reducer = loss, optimizer, reducer
        self.clip_norm, self.use_graph = clip_norm, compiled
        self.loss_and_gradients = ms.value_and_grad(loss, None, optimizer.parameters)
        self.set_train()

    def learn(self, *batch: Tensor) -> Tensor:
        """One step, operator by operator."""
        loss, gradients = self.loss_and_gradients(*batch)
        if self.reducer is not None:
            gradients = self.reducer(gradients)
        if self.clip_norm is not None:
            gradients = clipped(gradients, self.clip_norm)
        self.optimizer(gradients)
        return loss

    @ms.jit
    def learn_as_graph(self, *batch: Tensor) -> Tensor:
        """The same step, compiled."""
        return self.learn(*batch)

    def construct(self, *batch: Tensor) -> Tensor:
        return self.learn_as_graph(*batch) if self.use_graph else self.learn(*batch)
