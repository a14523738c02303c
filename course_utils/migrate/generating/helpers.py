"""What MindSpore has no one call for. A `model.py` gets a copy of those it uses. Each needs only those above it."""

from __future__ import annotations

import os  # noqa: F401
import sys
from collections import OrderedDict  # noqa: F401 (no generated variable may take a name that is imported here)
from pathlib import Path

import mindspore as ms
import numpy as np  # noqa: F401
from mindspore import Tensor, nn, ops
from mindspore.common.initializer import initializer

from course_utils.with_mindspore.fast_ops import add_mask, gelu, swap_middle_axes  # noqa: F401

CHECKPOINT = Path(__file__).with_name("model.ckpt")
ON_WINDOWS = sys.platform == "win32"
ON_CPU = ms.get_current_device().device_target == "CPU"

# with_mindspore/fast_ops.py


def exact_gelu(x: Tensor, training: bool) -> Tensor:
    return gelu(x) if ON_CPU and not training else ops.gelu(x, approximate="none")


def swap_heads(x: Tensor, training: bool) -> Tensor:
    """(batch, length, heads, size) to (batch, heads, length, size), or back."""
    return swap_middle_axes(x) if ON_CPU and not training else x.permute(0, 2, 1, 3)


def parameter(shape: tuple, start: str) -> ms.Parameter:
    return ms.Parameter(initializer(start, shape, ms.float32))


def buffer(shape: tuple, dtype: ms.Type) -> ms.Parameter:
    """A tensor that is not trained. Its values come with the checkpoint."""
    return ms.Parameter(initializer("zeros", shape, dtype), requires_grad=False)


def require(holds: bool, place: str) -> Tensor:
    """Paddle's code depends on a size at this place, and only what it did for the examples was ported."""
    if not ops.isconstant(holds):
        # A graph with dynamic shapes can't raise. An index out of range stops it, as the result `depend`s on this.
        return ops.gather(ops.zeros((1,)), 1 - ops.scalar_to_tensor(holds, ms.int32), 0)
    if not holds:
        raise ValueError(f"This size was not ported: see {place} in the Paddle model.")
    return Tensor(0.0)


def softmax(x: Tensor, axis: int = -1) -> Tensor:
    """On Windows MindSpore's own gives NaN if a score lies about 88 below the largest."""
    if ON_WINDOWS:
        x = ops.maximum(x - ops.stop_gradient(ops.amax(x, axis, True)), -50.0)
    return ops.softmax(x, axis)


def logsumexp(x: Tensor, axis: int | tuple, keepdim: bool = False) -> Tensor:
    """It keeps clear of exp(-88), which MindSpore gets wrong on Windows."""
    largest = ops.stop_gradient(ops.amax(x, axis, True))
    total = largest + ops.log(ops.exp(ops.maximum(x - largest, -50.0)).sum(axis, keepdims=True))
    return total if keepdim else total.squeeze(axis)


def log_softmax(x: Tensor, axis: int = -1) -> Tensor:
    """As Paddle's, it lets no score lie more than 64 below the largest. That also avoids a NaN on Windows."""
    x = ops.maximum(x - ops.stop_gradient(ops.amax(x, axis, True)), -1e30)
    floored = ops.stop_gradient(ops.maximum(x, -64.0)) + (x - ops.stop_gradient(x))  # with the gradient of x
    return ops.log_softmax(floored, axis)


def standardized(x: Tensor, axes: tuple, epsilon: float) -> Tensor:
    x = x - ops.mean(x, axes, True)
    return x * ops.rsqrt(ops.mean(x * x, axes, True) + epsilon)


def tanh(x: Tensor) -> Tensor:
    """By way of the sigmoid: on a CPU, MindSpore's own is up to 1e-4 off."""
    return 2 * ops.sigmoid(2 * x) - 1


def strided(x: Tensor, axis: int, start: int, step: int, stop: int | None = None) -> Tensor:
    """`start:stop:step` along an axis. On a CPU, MindSpore has no gradient for a step on an inner axis."""
    return ops.gather(x, ops.arange(x.shape[axis])[start:stop:step], axis)


def take_along_axis(x: Tensor, index: Tensor, axis: int) -> Tensor:
    """As Paddle's, which broadcasts the index over the other axes."""
    shape = x.shape[:axis] + (index.shape[axis],) + x.shape[axis + 1 :]
    return ops.gather_elements(x, axis, index.broadcast_to(shape))


def put_along_axis(x: Tensor, index: Tensor, values: Tensor, axis: int, reduction: str) -> Tensor:
    """As Paddle's, which broadcasts the index and the values over the other axes."""
    shape = x.shape[:axis] + (index.shape[axis],) + x.shape[axis + 1 :]
    return ops.tensor_scatter_elements(x, index.broadcast_to(shape), values.broadcast_to(shape), axis, reduction)


def cross_entropy(logits: Tensor, labels: Tensor, ignore_index: int, reduction: str) -> Tensor:
    """Over the last axis. `labels` has the shape of `logits`, with 1 for that axis."""
    counted = (labels != ignore_index).to(labels.dtype)
    losses = -ops.gather_elements(log_softmax(logits), -1, labels * counted) * counted.to(logits.dtype)
    if reduction == "mean":
        return losses.sum() / ops.maximum(counted.to(logits.dtype).sum(), 1.0)
    return losses.sum() if reduction == "sum" else losses


def scatter_rows(x: Tensor, index: Tensor, updates: Tensor, overwrite: bool) -> Tensor:
    """Paddle's `scatter`. Without `overwrite`, a row becomes the sum of its updates."""
    index = index.reshape(-1, 1)
    if overwrite:
        return ops.tensor_scatter_update(x, index, updates)
    return ops.tensor_scatter_update(x, index, ops.zeros_like(updates)) + ops.scatter_nd(index, updates, x.shape)


def attention(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, dropout: nn.Cell) -> Tensor:
    """Paddle's `scaled_dot_product_attention`, on (batch, length, heads, size)."""
    scores = ops.bmm(query.permute(0, 2, 1, 3) * query.shape[3] ** -0.5, key.permute(0, 2, 3, 1))
    if mask is not None:
        scores = scores + mask
    return ops.bmm(dropout(softmax(scores)), value.permute(0, 2, 1, 3)).permute(0, 2, 1, 3)


class Tanh(nn.Cell):
    def construct(self, x: Tensor) -> Tensor:
        return tanh(x)


class PaddedEmbedding(nn.Embedding):
    """Paddle's `padding_idx`: that id gives zeros and learns nothing. MindSpore's only starts its row at zero."""

    def __init__(self, vocab_size: int, embedding_size: int, padding_idx: int) -> None:
        super().__init__(vocab_size, embedding_size)
        self.padding_idx = padding_idx

    def construct(self, ids: Tensor) -> Tensor:
        vectors = ops.gather(self.embedding_table, ids, 0)
        return vectors * (ids != self.padding_idx).to(vectors.dtype).unsqueeze(-1)


class DownscaleDropout(nn.Cell):
    """Paddle's `downscale_in_infer`: it scales down in eval mode, and does not scale up in training."""

    def __init__(self, p: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(p=p)
        self.kept = 1 - p

    def construct(self, x: Tensor) -> Tensor:
        return self.dropout(x) * self.kept


class PaddedMaxPool2d(nn.Cell):
    """`padding` is (left, right, top, bottom). Paddle's `ceil_mode` is more of it on the right and at the bottom."""

    def __init__(self, kernel_size: int | tuple, stride: int | tuple, padding: tuple) -> None:
        super().__init__()
        self.pool = nn.MaxPool2d(kernel_size, stride, pad_mode="valid")
        self.padding = padding

    def construct(self, x: Tensor) -> Tensor:
        return self.pool(ops.pad(x, self.padding, value=float("-inf")))


class PaddedAvgPool2d(nn.Cell):
    """`padding` is (left, right, top, bottom). Unlike MindSpore's, the average leaves it out."""

    def __init__(self, kernel_size: int | tuple, stride: int | tuple, padding: tuple) -> None:
        super().__init__()
        self.pool = nn.AvgPool2d(kernel_size, stride, pad_mode="valid")
        self.padding = padding

    def construct(self, x: Tensor) -> Tensor:
        inside = ops.pad(ops.ones_like(x[:1, :1]), self.padding)
        return self.pool(ops.pad(x, self.padding)) / self.pool(inside)


class EdgeConv2d(nn.Conv2d):
    """A convolution with Paddle's `padding_mode`."""

    def __init__(self, in_channels: int, out_channels: int, edge: int, mode: str, **settings: object) -> None:
        super().__init__(in_channels, out_channels, **settings)
        self.edges, self.edge_mode = (edge,) * 4, mode

    def construct(self, x: Tensor) -> Tensor:
        return super().construct(ops.pad(x, self.edges, self.edge_mode))


class EdgeConv1d(nn.Conv1d):
    """A convolution with Paddle's `padding_mode`."""

    def __init__(self, in_channels: int, out_channels: int, edge: int, mode: str, **settings: object) -> None:
        super().__init__(in_channels, out_channels, **settings)
        self.edges, self.edge_mode = (edge,) * 2, mode

    def construct(self, x: Tensor) -> Tensor:
        return super().construct(ops.pad(x, self.edges, self.edge_mode))


class ChannelsLastConv1d(nn.Conv1d):
    """Paddle's `data_format="NLC"`."""

    def construct(self, x: Tensor) -> Tensor:
        return super().construct(x.swapaxes(1, 2)).swapaxes(1, 2)


class LSTMCell(nn.LSTMCell):
    """As Paddle's, it starts from zeros, and returns its output beside its state."""

    def construct(self, x: Tensor, state: tuple | None = None) -> tuple:
        if state is None:
            zeros = ops.zeros((x.shape[0], self.hidden_size), dtype=x.dtype)
            state = (zeros, zeros)
        state = super().construct(x, (state[0], state[1]))
        return state[0], state


class GRUCell(nn.GRUCell):
    """As Paddle's, it starts from zeros, and returns its output beside its state."""

    def construct(self, x: Tensor, state: Tensor | None = None) -> tuple:
        if state is None:
            state = ops.zeros((x.shape[0], self.hidden_size), dtype=x.dtype)
        state = super().construct(x, state)
        return state, state
