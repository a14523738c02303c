"""MindSpore's part in training a reader: the model, the optimizer and one step. The loop is `training/loop.py`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import mindspore as ms
import numpy as np
from mindspore import Tensor, nn

from course_utils import training
from course_utils.errors import CourseError
from course_utils.files import checksum
from course_utils.qa import Feature, collate
from course_utils.weights import Arrays, starts_afresh
from course_utils.with_mindspore.bert import arrays_of, build_model, named_parameters
from course_utils.with_mindspore.lora import add_lora
from course_utils.with_mindspore.step import AdamW, SpanLoss, TrainStep
from course_utils.with_mindspore.workers import join


class Trainer:
    """One worker's model and optimizer. Every batch gets the same shape, so the step compiles once."""

    framework = "mindspore"

    def __init__(self, job: training.Job) -> None:
        recipe, worker = job.recipe, join()
        saved_state = checksum(job.folder.state_file) if job.folder.state_file.exists() else ""
        if not worker.all_agree(job.folder.identity + saved_state):
            raise CourseError(
                "The workers differ in their data, model, flags or saved state. "
                "Give every host the same ones, and an --out on a folder that they share."
            )
        self.worker, self.batch_size, self.writes = worker, recipe.batch_size, worker.rank == 0
        self.pad_id, self.width = job.checkpoint.config.pad_token_id, max(len(f.window) for f in job.features)
        ms.set_seed(recipe.seed + worker.rank)  # only dropout draws from it, and workers should not drop alike
        self.model = build_model(job.checkpoint, dropout=recipe.dropout)
        if recipe.lora_rank:
            add_lora(self.model, recipe.lora_rank, job.lora_scale, recipe.seed)
        steps = len(recipe.batches(len(job.features)))
        afresh = {id(parameter) for name, parameter, _unused in named_parameters(self.model) if starts_afresh(name)}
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
        self.learn = TrainStep(SpanLoss(self.model), optimizer, clip_norm=1.0, reducer=reducer)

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


train_reader = partial(training.train, Trainer)
