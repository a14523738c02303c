"""PaddleNLP's own BERT and ERNIE classes, filled from a checkpoint."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import numpy as np
import paddle
from paddlenlp import transformers

from course_utils.errors import CourseError
from course_utils.qa import LogitsFunction, Reader, Reading, Tokenizer
from course_utils.weights import Arrays, Checkpoint, Config, plain_name
from course_utils.weights.checkpoint import CLASS_ENDINGS


def class_for(config: Config, task: str) -> Any:
    """PaddleNLP's class for a family and a task."""
    return getattr(transformers, config.model_type.capitalize() + CLASS_ENDINGS[task])


def build_model(checkpoint: Checkpoint, task: str = "qa", dropout: float | None = None) -> paddle.nn.Layer:
    """A `BertForQuestionAnswering`, `BertForSequenceClassification` or bare `BertModel` (or ERNIE's), in eval mode.

    Every weight comes from the checkpoint, so a new head needs `checkpoint.with_head()` first.
    The dropout rates are the checkpoint's too, unless `dropout` gives one rate for all.
    """
    config = checkpoint.config if dropout is None else checkpoint.config.with_dropout(dropout)
    arrays = dict(checkpoint.arrays)
    stock_class = class_for(config, task)
    outputs = len(arrays["classifier.bias"]) if "classifier.bias" in arrays else 2
    if task == "qa":  # PaddleNLP builds a pooler that a reader never uses, and that its checkpoint may lack
        arrays.setdefault("pooler.dense.weight", np.zeros((config.hidden_size,) * 2, np.float32))
        arrays.setdefault("pooler.dense.bias", np.zeros(config.hidden_size, np.float32))
    model = stock_class(stock_class.config_class(**asdict(config), num_labels=outputs))
    parameters = {plain_name(name): parameter for name, parameter in model.named_parameters()}
    if missing := [name for name in parameters if name not in arrays]:
        raise CourseError("The checkpoint lacks {names}.", names=", ".join(missing))
    for name, parameter in parameters.items():
        parameter.set_value(np.ascontiguousarray(arrays[name]))
    for layer in model.sublayers():  # PaddleNLP's ERNIE ignores this setting, and Hugging Face's does not
        if isinstance(layer, paddle.nn.LayerNorm):
            layer._epsilon = config.layer_norm_eps
    model.eval()
    return model


def arrays_of(model: paddle.nn.Layer, trainable_only: bool = False) -> Arrays:
    """A copy of the model's weights, under a checkpoint's names."""
    return {plain_name(n): p.numpy() for n, p in model.named_parameters() if not (trainable_only and p.stop_gradient)}


def logits_function(model: paddle.nn.Layer) -> LogitsFunction:
    """The model as a function on NumPy arrays. Calling it puts the model in eval mode."""

    def logits(input_ids: np.ndarray, token_type_ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        model.eval()
        with paddle.no_grad():
            start, end = model(paddle.to_tensor(input_ids), paddle.to_tensor(token_type_ids))
        return start.numpy(), end.numpy()

    return logits


def make_reader(checkpoint: Checkpoint, reading: Reading) -> Reader:
    """A reader that runs a trained checkpoint in Paddle."""
    tokenizer = Tokenizer(checkpoint.vocabulary, checkpoint.lower_case)
    return Reader(logits_function(build_model(checkpoint)), tokenizer, reading)
