"""BERT training in MindSpore: `with_mindspore` against a direct port with default settings.

Every side has the same weights, batches and dropout, and tunes every weight with AdamW. The first step, which
compiles, is timed apart. Before training, the sides must agree on the loss without dropout.
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable
from typing import Any

import harness
import numpy as np

from course_utils import weights

WIDTH, DROPOUT, RATE, DECAY = 128, 0.1, 3e-5, 0.01


def timed(model: Any, loss: Any, step: Callable[..., Any], rows: int, steps: int) -> dict[str, float]:
    """Train on seeded batches of full windows."""
    import mindspore as ms

    rng = np.random.default_rng(0)
    ranges = ((1, 21128, (rows, WIDTH)), (0, 2, (rows, WIDTH)), (0, WIDTH, rows), (0, WIDTH, rows))
    batches = [[ms.Tensor(rng.integers(*each), ms.int32) for each in ranges] for _ in range(steps + 1)]
    model.set_train(False)
    before = float(loss(*(column[:2] for column in batches[0])))
    model.set_train()
    clocks = [(time.perf_counter(), time.process_time())]
    for batch in batches:
        assert np.isfinite(float(step(*batch)))
        model.trainable_params()[-1].asnumpy()  # the update may still be running when the loss is ready
        clocks.append((time.perf_counter(), time.process_time()))
    spent = np.diff(clocks, axis=0)
    speed, cpu_speed = rows * WIDTH / np.median(spent[1:], axis=0)
    return {"loss": before, "first": spent[0, 0], "speed": speed, "cpu_speed": cpu_speed}


def start(layers: int) -> weights.Checkpoint:
    """The first layers of the base model, with a new head."""
    return weights.load_checkpoint().first_layers(layers).with_head()


def direct_port(layers: int, rows: int, steps: int, corrected: bool) -> dict[str, float]:
    """PaddleNLP's model put into `nn` and `ops` line for line, and run as MindSpore runs when it is just imported."""
    import mindspore as ms
    from mindspore import nn, ops
    from mindspore.experimental.optim import AdamW

    arrays = start(layers).arrays

    def dense(name: str) -> nn.Dense:
        weight = arrays[f"{name}.weight"]
        return nn.Dense(*weight.shape, ms.Tensor(weight.T.copy()), ms.Tensor(arrays[f"{name}.bias"]))

    def norm(name: str) -> nn.LayerNorm:
        gamma, beta = (ms.Tensor(arrays[f"{name}.{kind}"]) for kind in ("weight", "bias"))
        return nn.LayerNorm((768,), gamma_init=gamma, beta_init=beta, epsilon=1e-12)

    def table(name: str) -> nn.Embedding:
        weight = arrays[f"embeddings.{name}_embeddings.weight"]
        return nn.Embedding(*weight.shape, embedding_table=ms.Tensor(weight))

    class Layer(nn.Cell):
        def __init__(self, at: str) -> None:
            super().__init__()
            self.q, self.k, self.v, self.out = (dense(f"{at}.self_attn.{p}_proj") for p in ("q", "k", "v", "out"))
            self.up, self.down = dense(f"{at}.linear1"), dense(f"{at}.linear2")
            self.norm1, self.norm2, self.drop = norm(f"{at}.norm1"), norm(f"{at}.norm2"), nn.Dropout(p=DROPOUT)

        def construct(self, x: ms.Tensor, mask: ms.Tensor) -> ms.Tensor:
            q, k, v = (p(x).reshape(-1, WIDTH, 12, 64).permute(0, 2, 1, 3) for p in (self.q, self.k, self.v))
            attention = self.drop(ops.softmax(ops.matmul(q * 64**-0.5, k.permute(0, 1, 3, 2)) + mask))
            mixed = ops.matmul(attention, v).permute(0, 2, 1, 3).reshape(x.shape)
            x = self.norm1(x + self.drop(self.out(mixed)))
            return self.norm2(x + self.drop(self.down(ops.gelu(self.up(x)))))

    class WithLoss(nn.Cell):
        def __init__(self) -> None:
            super().__init__()
            self.words, self.places, self.kinds = map(table, ("word", "position", "token_type"))
            self.norm, self.drop = norm("embeddings.layer_norm"), nn.Dropout(p=DROPOUT)
            self.layers = nn.CellList([Layer(f"encoder.layers.{index}") for index in range(layers)])
            self.head, self.loss = dense("classifier"), nn.CrossEntropyLoss()

        def construct(self, ids: ms.Tensor, kinds: ms.Tensor, first: ms.Tensor, last: ms.Tensor) -> ms.Tensor:
            x = self.drop(self.norm(self.words(ids) + self.places(ops.arange(WIDTH)) + self.kinds(kinds)))
            mask = (ids == 0).to(ms.float32).reshape(-1, 1, 1, WIDTH) * -1e4
            for layer in self.layers:
                x = layer(x, mask)
            logits = self.head(x)
            return (self.loss(logits[:, :, 0], first) + self.loss(logits[:, :, 1], last)) / 2

    model = WithLoss()
    groups = [
        {"params": [p for p in model.trainable_params() if (p.ndim > 1) == matrices], "weight_decay": DECAY * matrices}
        for matrices in (True, False)
    ]
    optimizer = AdamW(groups, RATE) if corrected else nn.AdamWeightDecay(groups, RATE, eps=1e-8)
    loss_and_gradients = ms.value_and_grad(model, None, optimizer.parameters)

    def step(*batch: ms.Tensor) -> ms.Tensor:
        loss, gradients = loss_and_gradients(*batch)
        optimizer(ms.mutable(gradients))  # as MindSpore's warning advises, so that the update is compiled only once
        return loss

    return timed(model, model, step, rows, steps)


def course(layers: int, rows: int, steps: int) -> dict[str, float]:
    """The package, with its defaults."""
    from course_utils.with_mindspore import AdamW, SpanLoss, TrainStep, build_model

    model = build_model(start(layers), dropout=DROPOUT)
    step = TrainStep(SpanLoss(model), AdamW(model.trainable_params(), RATE, DECAY))
    return timed(model, step.loss, step, rows, steps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--layers", type=int, default=3)
    parser.add_argument("--batch-size", type=int, default=16)
    parser.add_argument("--steps", type=int, default=3)
    size = list(vars(parser.parse_args()).values())
    print("{} layers, batches of {} x {}, median of {} steps".format(*size[:2], WIDTH, size[2]))
    ours = harness.measure(course, *size)
    sides = {
        "with_mindspore": ours,
        "direct port": harness.measure(direct_port, *size, True),
        # Not Paddle's update, but the very kernel that the package uses: this ratio owes nothing to the optimizer.
        "direct port, nn.AdamWeightDecay": harness.measure(direct_port, *size, False),
    }
    print(f"{'':32}{'tokens/s':>9}{'first step':>12}{'we are':>8}{'by CPU time':>13}")
    for name, side in sides.items():
        assert abs(side["loss"] - ours["loss"]) < 1e-4, f"{name} is another model"
        ratios = f"{ours['speed'] / side['speed']:7.2f}x{ours['cpu_speed'] / side['cpu_speed']:12.2f}x"
        print(f"{name:32}{side['speed']:9.0f}{side['first']:10.1f} s{ratios}")


if __name__ == "__main__":
    harness.run(main)
