"""BERT and ERNIE as Cells. Every sub-cell has the path that it has in PaddleNLP, so layers can be paired by name."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from functools import partial

import mindspore as ms
import numpy as np
from mindspore import Tensor, nn, ops

from course_utils import runtime
from course_utils.errors import CourseError
from course_utils.messages import N_
from course_utils.weights import Arrays, Checkpoint, Config
from course_utils.weights.checkpoint import from_mindspore_name
from course_utils.with_mindspore.fast_ops import add_mask, gelu, swap_middle_axes

MASKED = -1e4  # PaddleNLP's value; -1e9 would overflow float16
ON_WINDOWS = sys.platform == "win32"
ON_CPU = runtime.device() == "CPU"  # where inference takes the ways of `fast_ops`


def softmax(scores: Tensor) -> Tensor:
    """Over the last axis. On Windows MindSpore's gives NaN if a score lies 87.7 to 88 below the largest of its row."""
    if ON_WINDOWS:  # only there, as it costs time
        scores = scores - ops.stop_gradient(ops.amax(scores, -1, True))
        scores = ops.maximum(scores, -50.0)  # a share of exp(-50) is as good as none
    return ops.softmax(scores, -1)


def tanh(x: Tensor) -> Tensor:
    """By way of the sigmoid. MindSpore's own CPU kernel gives exactly 1 from 5 on, which is off by 9e-5."""
    return 2 * ops.sigmoid(2 * x) - 1


def tanhshrink(x: Tensor) -> Tensor:
    return x - tanh(x)


def mish(x: Tensor) -> Tensor:
    return x * tanh(ops.softplus(x))  # `ops.mish` gives NaN from about 44


def log_sigmoid(x: Tensor) -> Tensor:
    return -ops.softplus(-x)  # `ops.logsigmoid` gives -inf for a large negative number


def leaky_relu(x: Tensor) -> Tensor:
    return ops.leaky_relu(x, 0.01)  # not a `partial`, which can't be exported


def thresholded_relu(x: Tensor) -> Tensor:
    return ops.threshold(x, 1.0, 0.0)


class Tanh(nn.Tanh):
    def construct(self, x: Tensor) -> Tensor:
        return tanh(x)


class GELU(nn.Cell):
    """The exact form."""

    def construct(self, x: Tensor) -> Tensor:
        return gelu(x) if ON_CPU and not self.training else ops.gelu(x)


# PaddleNLP looks `hidden_act` up in paddle.nn.functional. `ops` has most of that under the same names and defaults.
SAME_IN_BOTH = (
    "celu", "elu", "gelu", "hardshrink", "hardsigmoid", "hardswish", "hardtanh", "log_softmax",
    "relu", "relu6", "selu", "sigmoid", "silu", "softmax", "softplus", "softshrink", "softsign",
)  # fmt: skip
ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    **{name: getattr(ops, name) for name in SAME_IN_BOTH},
    "leaky_relu": leaky_relu,
    "log_sigmoid": log_sigmoid,
    "mish": mish,
    "swish": ops.silu,
    "tanh": tanh,
    "tanhshrink": tanhshrink,
    "thresholded_relu": thresholded_relu,
}


def _dense(inputs: int, outputs: int) -> nn.Dense:
    # A checkpoint fills every weight, so drawing random ones would only take time.
    return nn.Dense(inputs, outputs, weight_init="zeros", bias_init="zeros")


def _layer_norm(config: Config) -> nn.LayerNorm:
    return nn.LayerNorm((config.hidden_size,), epsilon=float(config.layer_norm_eps))


class PaddedEmbedding(nn.Embedding):
    """Paddle's `padding_idx`: that id gives zeros and learns nothing. MindSpore's only starts its row at zero."""

    def __init__(self, rows: int, size: int, pad_id: int) -> None:
        super().__init__(rows, size, embedding_table="zeros")
        self.padding_idx = pad_id

    def construct(self, ids: Tensor) -> Tensor:
        vectors = self.gather(self.embedding_table, ids, 0)
        return vectors * (ids != self.padding_idx).to(vectors.dtype).unsqueeze(-1)


class Embeddings(nn.Cell):
    """Ids (batch, width) to vectors (batch, width, hidden)."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        table = partial(nn.Embedding, embedding_size=config.hidden_size, embedding_table="zeros")
        if config.model_type == "ernie":
            self.word_embeddings = PaddedEmbedding(config.vocab_size, config.hidden_size, config.pad_token_id)
        else:
            self.word_embeddings = table(config.vocab_size)
        self.position_embeddings = table(config.max_position_embeddings)
        self.token_type_embeddings = table(config.type_vocab_size) if config.type_vocab_size else None
        self.task_type_embeddings = table(config.task_type_vocab_size) if config.use_task_id else None
        self.task_id = config.task_id
        self.layer_norm = _layer_norm(config)
        self.dropout = nn.Dropout(p=config.hidden_dropout_prob)

    def construct(self, input_ids: Tensor, token_type_ids: Tensor) -> Tensor:
        zeros = ops.zeros_like(input_ids)
        x = self.word_embeddings(input_ids) + self.position_embeddings(zeros + ops.arange(input_ids.shape[1]))
        if self.token_type_embeddings is not None:
            x = x + self.token_type_embeddings(token_type_ids)
        if self.task_type_embeddings is not None:
            x = x + self.task_type_embeddings(zeros + self.task_id)
        return self.dropout(self.layer_norm(x))


class Attention(nn.Cell):
    """Inputs and output (batch, width, hidden). `mask` (batch, 1, 1, width) is added to the scores."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        size = config.hidden_size
        self.heads, self.head_size = config.num_attention_heads, size // config.num_attention_heads
        self.q_proj, self.k_proj, self.v_proj, self.out_proj = (_dense(size, size) for _unused in range(4))
        self.dropout = nn.Dropout(p=config.attention_probs_dropout_prob)
        self.scores, self.mix = ops.BatchMatMul(transpose_b=True), ops.BatchMatMul()

    def swap(self, x: Tensor) -> Tensor:
        """(batch, width, heads, head size) to (batch, heads, width, head size), or back."""
        return swap_middle_axes(x) if ON_CPU and not self.training else x.permute(0, 2, 1, 3)

    def split(self, x: Tensor) -> Tensor:
        """(batch, width, hidden) to (batch, heads, width, head size)."""
        return self.swap(x.reshape(x.shape[0], x.shape[1], self.heads, self.head_size))

    def construct(self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
        scores = self.scores(self.split(self.q_proj(query) * self.head_size**-0.5), self.split(self.k_proj(key)))
        mixed = self.mix(self.dropout(softmax(add_mask(scores, mask))), self.split(self.v_proj(value)))
        return self.out_proj(self.swap(mixed).reshape(query.shape))


class EncoderLayer(nn.Cell):
    """Attention, then a two-layer network; each is added to its input and normalised."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.self_attn = Attention(config)
        self.linear1 = _dense(config.hidden_size, config.intermediate_size)
        activation = ACTIVATIONS[config.hidden_act]
        self.activation = GELU() if activation is ops.gelu else activation
        self.linear2 = _dense(config.intermediate_size, config.hidden_size)
        self.norm1, self.norm2 = _layer_norm(config), _layer_norm(config)
        self.dropout1 = nn.Dropout(p=config.hidden_dropout_prob)
        self.dropout2 = nn.Dropout(p=config.hidden_dropout_prob)

    def construct(self, x: Tensor, mask: Tensor) -> Tensor:
        x = self.norm1(x + self.dropout1(self.self_attn(x, x, x, mask)))
        return self.norm2(x + self.dropout2(self.linear2(self.activation(self.linear1(x)))))


class Encoder(nn.Cell):
    """The layers, one after another."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.layers = nn.CellList([EncoderLayer(config) for _unused in range(config.num_hidden_layers)])

    def construct(self, x: Tensor, mask: Tensor) -> Tensor:
        for layer in self.layers:
            x = layer(x, mask)
        return x


class Pooler(nn.Cell):
    """(batch, width, hidden) to (batch, hidden), from the [CLS] position."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.dense = _dense(config.hidden_size, config.hidden_size)
        # PaddleNLP's ERNIE ignores `pool_act`.
        self.activation = Tanh() if config.pool_act == "tanh" or config.model_type == "ernie" else nn.Identity()

    def construct(self, x: Tensor) -> Tensor:
        return self.activation(self.dense(x[:, 0]))


class Bert(nn.Cell):
    """Ids (batch, width) to a vector for each token (batch, width, hidden) and one for each row (batch, hidden)."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.pad_id = config.pad_token_id
        self.embeddings = Embeddings(config)
        self.encoder = Encoder(config)
        self.pooler = Pooler(config)

    def construct(self, input_ids: Tensor, token_type_ids: Tensor) -> tuple[Tensor, Tensor]:
        x = self.embeddings(input_ids, token_type_ids)
        mask = (input_ids == self.pad_id).to(x.dtype).unsqueeze(1).unsqueeze(1) * MASKED
        x = self.encoder(x, mask)
        return x, self.pooler(x)


class WithHead(nn.Cell):
    """An encoder, under the name `bert` or `ernie`, and a classifier on top."""

    def __init__(self, config: Config, outputs: int = 2) -> None:
        super().__init__()
        self.family = config.model_type
        setattr(self, self.family, Bert(config))
        rate = config.hidden_dropout_prob if config.classifier_dropout is None else config.classifier_dropout
        self.dropout = nn.Dropout(p=rate)
        self.classifier = _dense(config.hidden_size, outputs)

    def encode(self, input_ids: Tensor, token_type_ids: Tensor) -> tuple[Tensor, Tensor]:
        """What the bare model gives."""
        return getattr(self, self.family)(input_ids, token_type_ids)


class ForQuestionAnswering(WithHead):
    """Ids (batch, width) to start and end logits, each (batch, width). As in PaddleNLP, the head has no dropout."""

    def construct(self, input_ids: Tensor, token_type_ids: Tensor) -> tuple[Tensor, Tensor]:
        logits = self.classifier(self.encode(input_ids, token_type_ids)[0])
        return logits[:, :, 0], logits[:, :, 1]


class ForClassification(WithHead):
    """Ids (batch, width) to logits (batch, classes)."""

    def construct(self, input_ids: Tensor, token_type_ids: Tensor) -> Tensor:
        return self.classifier(self.dropout(self.encode(input_ids, token_type_ids)[1]))


def named_parameters(model: nn.Cell) -> Iterator[tuple[str, ms.Parameter, bool]]:
    """Each parameter with its name in a checkpoint, and whether MindSpore stores it transposed."""
    # Not `parameter.name`, which changes whenever the model is put inside another Cell.
    for path, parameter in model.parameters_and_names():
        name, transposed = from_mindspore_name(path)
        yield name, parameter, transposed


def build_model(checkpoint: Checkpoint, task: str = "qa", dropout: float | None = None) -> nn.Cell:
    """The model for "qa", "classification" or "bare", in eval mode. Call it with `(input_ids, token_type_ids)`.

    Every weight comes from the checkpoint, so a new head needs `checkpoint.with_head()` first.
    The dropout rates are the checkpoint's too, unless `dropout` gives one rate for all.
    """
    config = checkpoint.config if dropout is None else checkpoint.config.with_dropout(dropout)
    arrays = dict(checkpoint.arrays)
    if config.hidden_act not in ACTIVATIONS:
        message = N_("The activation {hidden_act!r} is not one of {names}.")
        raise CourseError(message, hidden_act=config.hidden_act, names=", ".join(ACTIVATIONS))
    if task == "qa":
        model = ForQuestionAnswering(config)
        # A reader never uses its pooler, and its checkpoint may lack one. Frozen, it escapes weight decay as in Paddle.
        for name, parameter, _transposed in named_parameters(model):
            if name.startswith("pooler."):
                arrays.setdefault(name, np.zeros(parameter.shape, np.float32))
                parameter.requires_grad = False
    elif task == "classification":
        model = ForClassification(config, len(arrays.get("classifier.bias", range(2))))
    elif task == "bare":
        model = Bert(config)
    else:
        raise CourseError("Unknown task {task!r}: choose from 'qa', 'classification' and 'bare'.", task=task)
    if missing := [name for name, _parameter, _transposed in named_parameters(model) if name not in arrays]:
        raise CourseError("The checkpoint lacks {names}.", names=", ".join(missing))
    for name, parameter, transposed in named_parameters(model):
        array = arrays[name].T if transposed else arrays[name]
        if array.shape != parameter.shape:
            message = N_("{name} has shape {shape}, which does not fit a model for {task!r}.")
            raise CourseError(message, name=name, shape=arrays[name].shape, task=task)
        parameter.set_data(ms.from_numpy(np.array(array, np.float32, order="C")))
    return model.set_train(False)


def arrays_of(model: nn.Cell, trainable_only: bool = False) -> Arrays:
    """A copy of the model's weights, under a checkpoint's names and in its layout."""
    return {
        name: (parameter.asnumpy().T if transposed else parameter.asnumpy()).copy()
        for name, parameter, transposed in named_parameters(model)
        if parameter.requires_grad or not trainable_only
    }
