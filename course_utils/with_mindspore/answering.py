"""A Cell as a reader: eager, or compiled once for windows of any number and width."""

from __future__ import annotations

import mindspore as ms
import numpy as np
from mindspore import Tensor, nn

from course_utils.qa import LogitsFunction, Reader, Reading, Tokenizer
from course_utils.weights import Checkpoint
from course_utils.with_mindspore.bert import ON_CPU, build_model


class Compiled(nn.Cell):
    """A model of two int64 inputs as one graph, in eval mode. BERT-base takes about five seconds to compile.

    Run eagerly on a CPU, Python waits for each operator in a busy loop, and so takes a core from the operators.
    """

    def __init__(self, model: nn.Cell) -> None:
        super().__init__(auto_prefix=False)
        self.model = model
        any_shape = Tensor(shape=[None, None], dtype=ms.int64)
        self.set_inputs(any_shape, any_shape)  # or each width would be a compilation of its own
        ids = Tensor(np.ones((2, 2), np.int64))
        self.set_train(False)(ids, ids)  # compile now, so that no question waits for it

    @ms.jit
    def construct(self, input_ids: Tensor, token_type_ids: Tensor) -> tuple[Tensor, Tensor]:
        return self.model(input_ids, token_type_ids)


def logits_function(model: nn.Cell) -> LogitsFunction:
    """The model as a function on NumPy arrays. It runs in eval mode, and leaves the model in the mode that it had."""

    def logits(input_ids: np.ndarray, token_type_ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        training = model.training
        start, end = model.set_train(False)(Tensor(input_ids), Tensor(token_type_ids))
        model.set_train(training)
        return start.asnumpy(), end.asnumpy()

    return logits


def make_reader(checkpoint: Checkpoint, reading: Reading) -> Reader:
    """A reader that runs a trained checkpoint in MindSpore. On a CPU it is compiled."""
    tokenizer = Tokenizer(checkpoint.vocabulary, checkpoint.lower_case)
    model = build_model(checkpoint)
    return Reader(logits_function(Compiled(model) if ON_CPU else model), tokenizer, reading)
