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


def variance_of(x: Tensor, axis: int | tuple, unbiased: bool, keepdim: bool) -> Tensor:
    """`ops.var` squares a square root, so its gradient is NaN where all values are equal."""
    squares = ops.square(x - ops.mean(x, axis, True))
    if unbiased:
        return ops.sum(squares, axis, keepdim) / (ops.sum(ops.ones_like(x), axis, keepdim) - 1)
    return ops.mean(squares, axis, keepdim)


def tanh(x: Tensor) -> Tensor:
    """By way of the sigmoid: on a CPU, MindSpore's own is up to 1e-4 off."""
    return 2 * ops.sigmoid(2 * x) - 1


def exact_log(x: Tensor, base: int | None = None) -> Tensor:
    """On a CPU, MindSpore's float32 logarithm is 1e-6 off: enough for `int(log(8) / log(2))` to give 2."""
    precise = x.to(ms.float64 if ON_CPU else ms.float32)
    logarithm = ops.log(precise) if base is None else ops.log(precise) / ops.log(ops.ones_like(precise) * base)
    return logarithm.to(ms.float64 if x.dtype == ms.float64 else ms.float32)


def remainder(x: Tensor, y: Tensor | int) -> Tensor:
    """On a CPU, MindSpore's `%` goes by way of floats, which lose the last digits of a 64-bit hash."""
    return (x - x // y * y) % y


def magnitude(x: Tensor) -> Tensor:
    """Of complex numbers. The floor keeps the gradient finite at zero."""
    return ops.sqrt(ops.clamp(ops.square(ops.real(x)) + ops.square(ops.imag(x)), 1e-36))


def complex_product(x: Tensor, y: Tensor) -> Tensor:
    real = ops.real(x) * ops.real(y) - ops.imag(x) * ops.imag(y)
    return ops.Complex()(real, ops.real(x) * ops.imag(y) + ops.imag(x) * ops.real(y))


def stft(x: Tensor, size: int, hop: int, window: Tensor, norm: str) -> Tensor:
    """(batch, samples) to (batch, frequencies, frames). The window is centred in a frame of `size` samples."""
    spare = size - window.shape[0]
    places = ops.arange((x.shape[1] - size) // hop + 1).unsqueeze(1) * hop + ops.arange(size)
    frames = ops.gather(x, places, 1) * ops.pad(window, (spare // 2, spare - spare // 2))
    return ops.rfft(frames.reshape(x.shape[0], -1, size), size, -1, norm).swapaxes(1, 2)


def strided(x: Tensor, axis: int, start: int, step: int, stop: int | None = None) -> Tensor:
    """`start:stop:step` along an axis. On a CPU, MindSpore has no gradient for a step on an inner axis."""
    return ops.gather(x, ops.arange(x.shape[axis])[start:stop:step], axis)


def roll(x: Tensor, shift: int, axis: int) -> Tensor:
    """`ops.roll` has no kernel for CPUs."""
    return ops.gather(x, (ops.arange(x.shape[axis]) - shift) % x.shape[axis], axis)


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
    if reduction == "mean" and ignore_index < 0:  # then Paddle's mean counts the ignored labels too, as zeros
        return losses.mean()
    if reduction == "mean":
        return losses.sum() / ops.maximum(counted.to(logits.dtype).sum(), 1.0)
    return losses.sum() if reduction == "sum" else losses


def weighted_cross_entropy(logits: Tensor, labels: Tensor, weight: Tensor, ignore_index: int, reduction: str) -> Tensor:
    """With a weight for each class. The mean is over the labels' weights."""
    counted = (labels != ignore_index).to(labels.dtype)
    weights = ops.gather(weight, labels * counted, 0) * counted.to(weight.dtype)
    losses = cross_entropy(logits, labels, ignore_index, "none") * weights
    if reduction == "mean":
        return losses.sum() / (weights.sum() + (weights.sum() == 0).to(weights.dtype))
    return losses.sum() if reduction == "sum" else losses


def focal_loss(logit: Tensor, label: Tensor, alpha: float, gamma: float) -> Tensor:
    wrong = label + ops.sigmoid(logit) * (1 - 2 * label)  # the probability of the other label
    return (alpha * label + (1 - alpha) * (1 - label)) * wrong**gamma * (ops.softplus(logit) - logit * label)


def scatter_rows(x: Tensor, index: Tensor, updates: Tensor, overwrite: bool) -> Tensor:
    """Paddle's `scatter`. Without `overwrite`, a row becomes the sum of its updates."""
    index = index.reshape(-1, 1)
    if overwrite:
        return ops.tensor_scatter_update(x, index, updates)
    return ops.tensor_scatter_update(x, index, ops.zeros_like(updates)) + ops.scatter_nd(index, updates, x.shape)


def segments(values: Tensor, ids: Tensor, count: int, reduction: str) -> Tensor:
    """The "sum", "mean", "max" or "min" of the rows that have each id. An id without a row gets zeros."""
    if reduction == "sum":
        return ops.unsorted_segment_sum(values, ids, count)
    sizes = ops.unsorted_segment_sum(ops.ones_like(values), ids, count)
    if reduction == "mean":
        return ops.unsorted_segment_sum(values, ids, count) / ops.clamp(sizes, 1.0)
    fixed, sign = ops.stop_gradient(values), 1.0 if reduction == "max" else -1.0
    best = ops.stop_gradient(sign * ops.unsorted_segment_max(sign * fixed, ids, count))
    is_best = (fixed == ops.gather(best, ids, 0)).to(values.dtype)  # as in Paddle, each of them gets the whole gradient
    return best * (sizes > 0).to(best.dtype) + ops.unsorted_segment_sum((values - fixed) * is_best, ids, count)


def attention(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, dropout: nn.Cell) -> Tensor:
    """Paddle's `scaled_dot_product_attention`, on (batch, length, heads, size)."""
    scores = ops.bmm(query.permute(0, 2, 1, 3) * query.shape[3] ** -0.5, key.permute(0, 2, 3, 1))
    if mask is not None:
        scores = scores + mask
    return ops.bmm(dropout(softmax(scores)), value.permute(0, 2, 1, 3)).permute(0, 2, 1, 3)


def nan_to_num(x: Tensor, nan: float, largest: float, smallest: float) -> Tensor:
    x = ops.where(ops.isnan(x), ops.full_like(x, nan), x)
    x = ops.where(x == float("inf"), ops.full_like(x, largest), x)
    return ops.where(x == float("-inf"), ops.full_like(x, smallest), x)


def topk(x: Tensor, k: int, axis: int, largest: bool) -> tuple:
    """With indices in int64, as Paddle gives them."""
    values, indices = ops.topk(x, k, axis, largest)
    return values, indices.to(ms.int64)


def median(x: Tensor, axis: int, keepdim: bool) -> Tensor:
    """As Paddle's, the mean of the two middle values."""
    middle = (ops.arange(2) + x.shape[axis] - 1) // 2
    return ops.mean(ops.gather(ops.sort(x, axis)[0], middle, axis), axis, keepdim)


def gumbel_softmax(x: Tensor, temperature: float, hard: bool, axis: int) -> Tensor:
    """With `hard` it is one-hot, and keeps the gradient of the soft one."""
    noise = -ops.log(-ops.log(ops.clamp(ops.rand(x.shape), 1e-5, 1 - 1e-7)))
    soft = softmax((x + noise) / temperature, axis)
    if not hard:
        return soft
    return ops.one_hot(ops.argmax(soft, axis), x.shape[axis], axis=axis).to(x.dtype) + (soft - ops.stop_gradient(soft))


def viterbi(emissions: Tensor, transitions: Tensor, lengths: Tensor, has_ends: bool) -> tuple:
    """Each row's best score and tags, padded with 0. With `has_ends`, the last two tags are stop and start."""
    scores = emissions[:, 0] + transitions[-1] if has_ends else emissions[:, 0]
    same_tag, pointers = ops.arange(emissions.shape[2]).broadcast_to(scores.shape), []
    for step in range(1, emissions.shape[1]):
        best, previous = ops.max(scores.unsqueeze(2) + transitions, 1)
        goes_on = (lengths > step).unsqueeze(1)
        scores = ops.where(goes_on, best + emissions[:, step], scores)
        pointers.append(ops.where(goes_on, previous, same_tag))
    score, tag = ops.max(scores + transitions[-2] if has_ends else scores, 1, True)
    path = [tag]
    for previous in pointers[::-1]:
        path.append(ops.gather_elements(previous, 1, path[-1]))
    tags = ops.cat(path[::-1], 1) * (ops.arange(emissions.shape[1]) < lengths.unsqueeze(1)).to(ms.int64)
    return ops.stop_gradient(score[:, 0]), tags[:, : lengths.max()]


def with_slope(x: Tensor, output: Tensor, slope: Tensor) -> Tensor:
    """`output`, but the gradient that reaches `x` is the incoming one times `slope`, as Paddle's PyLayer had it."""
    return ops.stop_gradient(output) + ops.stop_gradient(slope) * (x - ops.stop_gradient(x))


def spectral_norm(x: Tensor, first: int, second: int) -> Tensor:
    """Paddle's `norm` with p=2 over two axes is the largest singular value, and not the root of the squares."""
    matrices = ops.movedim(x, (first, second), (-2, -1))
    _, left, right = ops.svd(ops.stop_gradient(matrices))
    direction = ops.stop_gradient(left[..., :1] * right[..., :1].swapaxes(-1, -2))
    return ops.movedim(ops.sum(matrices * direction, (-2, -1), True), (-2, -1), (first, second))


def resampled(x: Tensor, axis: int, size: int, alignment: str, mode: str, factor: float | None = None) -> Tensor:
    """Interpolation along one axis. The two grids meet at their "corners", "centres" or "start"."""
    whole, places, cubic = x.shape[axis], ops.arange(size).to(ms.float32), mode == "cubic"
    stride = whole / (places[-1] + 1) if factor is None else 1 / factor
    stride = stride * (places[-1] > 0).to(ms.float32)  # for a single place, Paddle takes the first value
    if alignment == "corners":
        places = places * ((whole - 1) / ops.maximum(places[-1], 1.0))
    elif alignment == "centres":
        places = (places + 0.5) * stride - 0.5
    else:
        places = places * stride
    if mode == "nearest":
        return ops.gather(x, places.to(ms.int64), axis)
    total = 0
    for step in (-1, 0, 1, 2) if cubic else (0, 1):
        neighbours = ops.floor(places) + step
        gap = ops.abs(places - neighbours)
        if not cubic:
            share = 1 - gap
        elif step in (0, 1):
            share = (1.25 * gap - 2.25) * gap * gap + 1
        else:
            share = -0.75 * (gap - 1) * (gap - 2) * (gap - 2)
        values = ops.gather(x, ops.clamp(neighbours.to(ms.int64), 0, whole - 1), axis)
        total = total + values * share.reshape((-1,) + (1,) * (x.ndim - 1 - axis))
    return total


def max_pool_with_places(x: Tensor, kernel: tuple) -> tuple:
    """The largest value of each tile, and its place in the flattened image."""
    batch, channels, height, width = x.shape
    rows, columns = height // kernel[0], width // kernel[1]
    tiles = x[:, :, : rows * kernel[0], : columns * kernel[1]].reshape(-1, rows, kernel[0], columns, kernel[1])
    largest, inside = ops.max(tiles.swapaxes(2, 3).reshape(batch, channels, rows, columns, -1), 4)
    row = ops.arange(rows).unsqueeze(1) * kernel[0] + inside // kernel[1]
    return largest, (row * width + ops.arange(columns) * kernel[1] + inside % kernel[1]).to(ms.int32)


def max_unpool(x: Tensor, places: Tensor, size: tuple) -> Tensor:
    """Zeros, with each value at its place in the flattened image."""
    zeros = ops.zeros((x.shape[0], x.shape[1], size[0] * size[1]), dtype=x.dtype)
    filled = ops.tensor_scatter_elements(zeros, places.flatten(start_dim=2), x.flatten(start_dim=2), 2)
    return filled.reshape(x.shape[0], x.shape[1], size[0], size[1])


def temporal_shift(x: Tensor, frames: int, first: int, second: int) -> Tensor:
    """The channels up to `first` come from the frame before, and those from there to `second` from the next."""
    clips = ops.pad(x.reshape(-1, frames, x.shape[1], x.shape[2] * x.shape[3]), (0, 0, 0, 0, 1, 1))
    return ops.cat([clips[:, :-2, :first], clips[:, 2:, first:second], clips[:, 1:-1, second:]], 2).reshape(x.shape)


def deform_conv(
    x: Tensor, offset: Tensor, mask: Tensor | None, weight: Tensor, stride: tuple, padding: tuple, dilation: tuple
) -> Tensor:
    """Each tap of the kernel samples the image at its own offset, and a matrix product sums the taps."""
    batch, _, height, width = offset.shape
    taps = ops.arange(weight.shape[2] * weight.shape[3]).reshape(-1, 1, 1)
    rows = taps // weight.shape[3] * dilation[0] + ops.arange(height).unsqueeze(1) * stride[0] - padding[0]
    columns = taps % weight.shape[3] * dilation[1] + ops.arange(width) * stride[1] - padding[1]
    offset = offset.reshape(batch, -1, 2, height, width)
    rows, columns = rows.to(x.dtype) + offset[:, :, 0], columns.to(x.dtype) + offset[:, :, 1]
    total = Tensor(0.0)
    for down, across in ((0, 0), (0, 1), (1, 0), (1, 1)):
        row, column = ops.stop_gradient(ops.floor(rows)), ops.stop_gradient(ops.floor(columns))
        share = (rows - row if down else row + 1 - rows) * (columns - column if across else column + 1 - columns)
        row, column = row.to(ms.int64) + down, column.to(ms.int64) + across
        near_row, near_column = ops.clamp(row, 0, x.shape[2] - 1), ops.clamp(column, 0, x.shape[3] - 1)
        share = share * ops.logical_and(row == near_row, column == near_column).to(x.dtype)
        places = (near_row * x.shape[3] + near_column).reshape(batch, 1, -1)
        total = total + take_along_axis(x.flatten(start_dim=2), places, 2) * share.reshape(batch, 1, -1)
    if mask is not None:
        total = total * mask.reshape(batch, 1, -1)
    products = ops.matmul(weight.flatten(start_dim=1), total.reshape(batch, -1, height * width))
    return products.reshape(batch, -1, height, width)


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


class ChannelsLastConv2d(nn.Conv2d):
    """Paddle's `data_format="NHWC"`."""

    def construct(self, x: Tensor) -> Tensor:
        return super().construct(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


class ChannelsLastBatchNorm1d(nn.BatchNorm1d):
    """Paddle's `data_format="NLC"`."""

    def construct(self, x: Tensor) -> Tensor:
        return super().construct(x.swapaxes(1, -1)).swapaxes(1, -1)


class ChannelsLastBatchNorm2d(nn.BatchNorm2d):
    """Paddle's `data_format="NHWC"`."""

    def construct(self, x: Tensor) -> Tensor:
        return super().construct(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


class UnevenConv1d(nn.Conv1d):
    """`ends` is the padding before and after, which differ in a causal convolution."""

    def __init__(self, in_channels: int, out_channels: int, ends: tuple, **settings: object) -> None:
        super().__init__(in_channels, out_channels, **settings)
        self.ends = ends

    def construct(self, x: Tensor) -> Tensor:
        return super().construct(ops.pad(x, self.ends))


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
