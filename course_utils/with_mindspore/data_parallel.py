"""A reader's training step, shared among any number of workers so that their number does not change the result."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import mindspore as ms
import numpy as np
from mindspore import Tensor, communication, nn, ops

from course_utils import runtime
from course_utils.qa import Feature, collate
from course_utils.weights import Arrays
from course_utils.weights.runs import Run
from course_utils.with_mindspore.bert import arrays_of, build_model, named_parameters
from course_utils.with_mindspore.lora import add_lora, starts_afresh
from course_utils.with_mindspore.training import AdamW, TrainStep


@dataclass(frozen=True)
class Worker:
    """Number `rank` of `count` workers."""

    rank: int = 0
    count: int = 1

    def share(self, batch: Sequence[Feature], batch_size: int) -> tuple[list[Feature], np.ndarray]:
        """This worker's rows of a batch, and their weights (rows,). The weights of all workers add up to 1.

        A graph wants the same number of rows each time, so a short share is filled with rows of weight 0.
        """
        own = list(batch[self.rank :: self.count])
        rows = -(-batch_size // self.count)
        return own + [batch[0]] * (rows - len(own)), (np.arange(rows) < len(own)).astype(np.float32) / len(batch)

    def total(self, values: Tensor) -> np.ndarray:
        """The sum of every worker's float32 `values`. It waits for all of them."""
        return (ops.AllReduce()(values) if self.count > 1 else values).asnumpy()

    def all_agree(self, text: str) -> bool:
        """Whether every worker passed the same text."""
        digest = np.frombuffer(hashlib.sha256(text.encode()).digest(), np.uint8).astype(np.float32)
        return np.array_equal(self.total(Tensor(digest)), self.count * digest)


def join() -> Worker:
    """Meet the other workers, if `msrun` started any. Call it before making a tensor. The scheduler stays in here."""
    if not runtime.under_msrun():
        return Worker()
    communication.init()
    worker = Worker(communication.get_rank(), communication.get_group_size())
    ms.set_auto_parallel_context(parallel_mode=ms.ParallelMode.DATA_PARALLEL, device_num=worker.count)
    return worker


class WeightedSpanLoss(nn.Cell):
    """What `qa.collate` gives, and a weight for each row, to the weighted sum of the rows' losses."""

    def __init__(self, model: nn.Cell) -> None:
        super().__init__(auto_prefix=False)
        self.model, self.each_row = model, nn.CrossEntropyLoss(reduction="none")

    def construct(self, ids: Tensor, types: Tensor, start: Tensor, end: Tensor, weights: Tensor) -> Tensor:
        starts, ends = self.model(ids, types)
        losses = self.each_row(starts, start.astype(ms.int32)) + self.each_row(ends, end.astype(ms.int32))
        return (weights * losses).sum() / 2


class Trainer:
    """One worker's model and optimizer for a `Run`. Every batch gets the same shape, so the step compiles once."""

    def __init__(self, run: Run, worker: Worker) -> None:
        recipe = run.recipe
        self.worker, self.batch_size = worker, recipe.batch_size
        self.pad_id, self.width = run.checkpoint.config.pad_token_id, max(len(f.window) for f in run.features)
        ms.set_seed(recipe.seed + worker.rank)  # only dropout draws from it, and workers should not drop alike
        self.model = build_model(run.checkpoint, dropout=recipe.dropout)
        if recipe.lora_rank:
            add_lora(self.model, recipe.lora_rank, seed=recipe.seed)
        steps = len(recipe.batches(len(run.features)))
        afresh = {id(parameter) for name, parameter, _ in named_parameters(self.model) if starts_afresh(name)}
        optimizer = AdamW(
            self.model.trainable_params(),
            [recipe.rate_at(step, steps) for step in range(steps)],
            recipe.weight_decay,
            lambda parameter: recipe.head_rate_factor if id(parameter) in afresh else 1.0,
        )
        kept = (*optimizer.means, *optimizer.squares, optimizer.steps_done)
        self.moments = {f"adam/{index}": parameter for index, parameter in enumerate(kept)}
        # A sum and not a mean, since the rows' weights already divide by the size of the whole batch.
        reducer = nn.DistributedGradReducer(optimizer.parameters, mean=False) if worker.count > 1 else None
        self.learn = TrainStep(WeightedSpanLoss(self.model), optimizer, clip_norm=1.0, reducer=reducer)

    def step(self, batch: Sequence[Feature], step: int, steps: int) -> float:
        """Learn from this worker's share of a batch. The loss returned is that of the whole batch."""
        rows, weights = self.worker.share(batch, self.batch_size)
        loss = self.learn(*map(Tensor, collate(rows, self.pad_id, self.width)), Tensor(weights))
        return self.worker.total(loss.reshape(1)).item()

    def state(self) -> Arrays:
        """The trainable weights and the optimizer's moments."""
        moments = {name: parameter.asnumpy().copy() for name, parameter in self.moments.items()}
        return {**arrays_of(self.model, trainable_only=True), **moments}

    def restore(self, state: Arrays) -> None:
        """Take up what `state` gave, or only the weights of an earlier adapter."""
        moments = [(name, parameter, False) for name, parameter in self.moments.items()]
        for name, parameter, transposed in (*named_parameters(self.model), *moments):
            if name in state:
                array = np.ascontiguousarray(state[name].T if transposed else state[name])
                parameter.set_data(Tensor(array, parameter.dtype))
