"""PaddleNLP's own BERT and ERNIE classes, filled from a checkpoint."""

from __future__ import annotations

import copy
from dataclasses import asdict
from typing import Any

import numpy as np
import paddle
from paddlenlp import transformers
from paddlenlp.utils.log import logger

from course_utils.errors import CourseError
from course_utils.qa import LogitsFunction, Reader, Reading, Tokenizer
from course_utils.weights import Arrays, Checkpoint, Config, SavedModel, plain_name
from course_utils.weights.checkpoint import CLASS_ENDINGS
from course_utils.weights.pretrained import in_paddle_layout, read_weights

# Settings that only add to what a model returns, or wrap it.
PLAIN_OUTPUTS = {"return_dict": False, "output_hidden_states": False, "output_attentions": False, "use_cache": False}


def class_for(config: Config, task: str) -> Any:
    """PaddleNLP's class for a family and a task."""
    return getattr(transformers, config.model_type.capitalize() + CLASS_ENDINGS[task])


def load_as_saved(saved: SavedModel) -> paddle.nn.Layer:
    """A folder's model as Paddle runs it, in float32 and eval mode: what a migration has to match.

    PaddleNLP itself makes sense of the stored settings and places the weights. They are handed to it as arrays,
    because its own way to read the file would run any code in it.
    """
    task = saved.known_task()
    if saved.settings is None:  # a reader from `course train`, which always runs like this
        return build_model(saved.checkpoint, task)
    stock_class = class_for(saved.checkpoint.config, task)
    stored = in_paddle_layout(read_weights(saved.files))
    state = {name: np.ascontiguousarray(array) for name, array in stored.items()}
    logger.disable()  # it would warn of unused and missing weights, which `open_model` and the proof deal with
    try:
        config = stock_class.config_class.from_dict(copy.deepcopy(saved.settings), **PLAIN_OUTPUTS)
        model = stock_class.from_pretrained(None, config=config, state_dict=state, dtype="float32")
        model.eval()
        model(paddle.zeros([1, 1], "int64"))  # Paddle checks some settings only when it computes
    except Exception as error:  # PaddleNLP has no family of errors
        folder = saved.files[0].parent
        raise CourseError("PaddleNLP can't run the model in {folder}: {error}", folder=folder, error=error) from error
    finally:
        logger.enable()
    return model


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
