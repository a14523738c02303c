"""Paddle's part in training a reader: the model, the optimizer and one step. The loop is `training/loop.py`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import paddle

from course_utils import training
from course_utils.qa import Feature, collate
from course_utils.weights import Arrays, plain_name, starts_afresh
from course_utils.with_paddle.bert import arrays_of, build_model
from course_utils.with_paddle.lora import add_lora

CPU_TOKENS_AT_ONCE = 1280  # larger batches are added up in parts: no slower, and they fit a laptop's memory
LEAST_FILLED = 0.8  # a window that would fill less of a part's width begins a new part, since padding costs as much


def parts_for_cpu(batch: Sequence[Feature]) -> list[list[Feature]]:
    """The batch in parts of similar lengths. Their gradients add up to the whole batch's."""
    parts: list[list[Feature]] = []
    width = 0
    for feature in sorted(batch, key=lambda feature: -len(feature.window)):
        if parts and len(feature.window) >= LEAST_FILLED * width and (len(parts[-1]) + 1) * width <= CPU_TOKENS_AT_ONCE:
            parts[-1].append(feature)
        else:
            parts.append([feature])
            width = len(feature.window)
    return parts


class Trainer:
    """AdamW with gradients clipped at 1, on whichever of the model's parameters are trainable."""

    framework = "paddle"

    def __init__(self, job: training.Job) -> None:
        recipe = job.recipe
        model = build_model(job.checkpoint, dropout=recipe.dropout)
        if recipe.lora_rank:
            add_lora(model, recipe.lora_rank, job.lora_scale, recipe.seed)
        self.model, self.recipe, self.writes = model, recipe, True
        self.parameters = {plain_name(n): p for n, p in model.named_parameters() if not p.stop_gradient}
        for name, parameter in self.parameters.items():
            parameter.name = name  # the optimizer's state goes by these, and Paddle's own differ between processes
            if starts_afresh(name):
                parameter.optimize_attr["learning_rate"] = recipe.head_rate_factor
        self.optimizer = paddle.optimizer.AdamW(
            recipe.rate,
            parameters=list(self.parameters.values()),
            weight_decay=recipe.weight_decay,
            apply_decay_param_fun=lambda name: self.parameters[name].ndim > 1,
            grad_clip=paddle.nn.ClipGradByGlobalNorm(1.0),
        )

    def step(self, batch: Sequence[Feature], step: int, steps: int) -> float:
        """Learn from one batch, and return its loss."""
        self.model.train()
        paddle.seed(self.recipe.seed * 1_000_003 + step)  # dropout must not depend on where a run was resumed
        self.optimizer.set_lr(self.recipe.rate_at(step, steps))
        total = 0.0
        for part in parts_for_cpu(batch) if paddle.get_device() == "cpu" else [list(batch)]:
            ids, types, start, end = map(paddle.to_tensor, collate(part, self.model.config.pad_token_id))
            loss = self.model(ids, types, start_positions=start, end_positions=end)[0] * (len(part) / len(batch))
            loss.backward()
            total += float(loss)
        with paddle.utils.unique_name.guard():  # or the moments' names would count the runs of this process
            self.optimizer.step()
        self.optimizer.clear_grad()
        return total

    def state(self) -> Arrays:
        """The trainable weights and the optimizer's moments."""
        moments = {f"adam/{name}": value.numpy() for name, value in self.optimizer.state_dict().items()}
        return {**arrays_of(self.model, trainable_only=True), **moments}

    def restore(self, state: Arrays) -> None:
        """Take up what `state` gave, or only the weights of an earlier adapter."""
        for name, parameter in self.parameters.items():
            if name in state:
                parameter.set_value(state[name])
        if moments := {n.removeprefix("adam/"): paddle.to_tensor(v) for n, v in state.items() if n.startswith("adam/")}:
            self.optimizer.set_state_dict(moments)


train_reader = partial(training.train, Trainer)
