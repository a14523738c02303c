"""Layers that become one of MindSpore's cells. A rule takes the layer, and the inputs of its first call if it has one.

Every setting is written, by keyword. Those that are MindSpore's default and Paddle's are dropped in the end.
"""

from __future__ import annotations

from typing import Any

from paddle import nn

from course_utils.migrate.generating.rules import CHANNELS_LAST, Unsupported, listed, only, row, rows
from course_utils.migrate.generating.table.convolutions import conv_padding
from course_utils.migrate.generating.table.functional import dropout_cell
from course_utils.migrate.generating.table.windows import edges, one_or_all, only_plain_padding, pool_cell

NORM = {"weight": "gamma", "bias": "beta"}
BATCH_NORM = {**NORM, "_mean": "moving_mean", "_variance": "moving_variance"}


@rows("nn.Linear", "nn.Linear(4, 3)(x)", weight="weight.T", bias="bias")
def _linear(layer: Any, x: Any = None) -> str:
    inputs, outputs = layer.weight.shape
    return f"nn.Dense(in_channels={inputs}, out_channels={outputs}, has_bias={layer.bias is not None})"


@rows("nn.Embedding", "nn.Embedding(4, 3)(ids)", "nn.Embedding(4, 3, padding_idx=0)(ids)", weight="embedding_table")
def _embedding(layer: Any, x: Any = None) -> str:
    only(max_norm=(layer._max_norm, None), scale_grad_by_freq=(layer._scale_grad_by_freq, False))
    count, size = layer.weight.shape
    sizes = f"vocab_size={count}, embedding_size={size}"
    if layer._padding_idx is None:
        return f"nn.Embedding({sizes})"
    return f"PaddedEmbedding({sizes}, padding_idx={layer._padding_idx % count})"


@rows("nn.LayerNorm", "nn.LayerNorm(4)(x)", **NORM)
def _layer_norm(layer: Any, x: Any = None) -> str:
    shape = tuple(layer._normalized_shape)
    axes = f"begin_norm_axis={-len(shape)}, begin_params_axis={-len(shape)}"
    return f"nn.LayerNorm(normalized_shape={shape}, {axes}, epsilon={float(layer._epsilon)})"


@rows(
    "nn.BatchNorm1D",
    "nn.BatchNorm1D(4)(x.transpose([0, 2, 1]))",
    'nn.BatchNorm1D(4, data_format="NLC")(x)',
    **BATCH_NORM,
)
@rows(
    "nn.BatchNorm2D nn.SyncBatchNorm",
    "nn.BatchNorm2D(4)(image)",
    'nn.BatchNorm2D(4, data_format="NHWC")(image[..., :4])',
    **BATCH_NORM,
)
@rows("nn.BatchNorm3D", "nn.BatchNorm3D(4)(image.unsqueeze(2))", **BATCH_NORM)
@rows("nn.BatchNorm", 'nn.BatchNorm(4, act="relu")(image)', **BATCH_NORM)
def _batch_norm(layer: Any, x: Any = None) -> str:
    is_old = hasattr(layer, "_data_layout")
    layout = layer._data_layout if is_old else layer._data_format
    only(data_format=(layout, "NC", "NCL", "NCHW", "NCDHW", "NLC", "NHWC"))
    axes = max(1, x.ndim - 2) if x else {"1D": 1, "3D": 3}.get(type(layer).__name__[-2:], 2)
    always_batch = layer._trainable_statistics if is_old else layer._use_global_stats is False
    statistics = False if layer._use_global_stats else True if always_batch else None
    learns = getattr(layer, "_weight_attr", None) is not False or getattr(layer, "_bias_attr", None) is not False
    settings = f"eps={layer._epsilon}, momentum={layer._momentum}, affine={learns}, use_batch_statistics={statistics}"
    family = "ChannelsLast" if layout in CHANNELS_LAST else "nn."
    return f"{family}BatchNorm{axes}d(num_features={layer._mean.shape[0]}, {settings})"


@rows("nn.GroupNorm", "nn.GroupNorm(2, 4)(image)", **NORM)
def _group_norm(layer: Any, x: Any = None) -> str:
    only(data_format=(layer._data_format, "NCL", "NCHW", "NCDHW"))
    sizes = f"num_groups={layer._num_groups}, num_channels={layer._num_channels}"
    learns = layer._weight_attr is not False or layer._bias_attr is not False
    return f"nn.GroupNorm({sizes}, eps={layer._epsilon}, affine={learns})"


@rows(
    "nn.InstanceNorm1D nn.InstanceNorm2D nn.InstanceNorm3D", "nn.InstanceNorm2D(4)(image)", scale="gamma", bias="beta"
)
def _instance_norm(layer: Any, x: Any = None) -> str:
    """MindSpore's own has no kernel for CPUs, and keeps statistics, which Paddle's does not."""
    sizes = f"num_groups={layer._num_features}, num_channels={layer._num_features}"
    return f"nn.GroupNorm({sizes}, eps={layer._epsilon}, affine={layer.scale is not None})"


@rows(
    "nn.Conv1D",
    "nn.Conv1D(4, 2, 3)(image[:, :, 0])",
    'nn.Conv1D(4, 2, 3, data_format="NLC")(x)',
    'nn.Conv1D(4, 2, 3, padding=1, padding_mode="circular")(image[:, :, 0])',
    "nn.Conv1D(4, 2, 3, padding=[2, 0])(image[:, :, 0])",
    weight="weight.squeeze(2)",
    bias="bias",
)
@rows("nn.Conv2D", "nn.Conv2D(4, 2, 3, padding=1)(image)", 'nn.Conv2D(4, 2, 3, 2, "SAME", groups=2)(image)',
      'nn.Conv2D(4, 2, 3, data_format="NHWC")(image[..., :4])',
      'nn.Conv2D(4, 2, 3, padding=1, padding_mode="reflect")(image)', weight="weight", bias="bias")  # fmt: skip
@rows("nn.Conv3D", "nn.Conv3D(4, 2, 3, padding=1)(image.unsqueeze(2))", weight="weight", bias="bias")
@rows(
    "nn.Conv1DTranspose",
    "nn.Conv1DTranspose(4, 2, 3, stride=2)(image[:, :, 0])",
    "nn.Conv1DTranspose(4, 2, 3, 2, 1, output_padding=1)(image[:, :, 0])",
    weight="weight.squeeze(2)",
    bias="bias",
)
@rows("nn.Conv2DTranspose", "nn.Conv2DTranspose(4, 2, 3, 2, 1, output_padding=1)(image)", weight="weight", bias="bias")
@rows("nn.Conv3DTranspose", "nn.Conv3DTranspose(4, 2, 2, 2)(image.unsqueeze(2))", weight="weight", bias="bias")
def _conv(layer: Any, x: Any = None) -> str:
    axes, transposed = (
        len(layer._stride),
        isinstance(layer, (nn.Conv1DTranspose, nn.Conv2DTranspose, nn.Conv3DTranspose)),
    )
    only(data_format=(layer._data_format, "NCL", "NCHW", "NCDHW", *([] if transposed else ["NLC", "NHWC"])))
    only_plain_padding(layer._padding, layer._data_format)
    name = f"{'ChannelsLast' if layer._data_format in CHANNELS_LAST else 'nn.'}Conv{axes}d{'Transpose' * transposed}"
    if name == "nn.Conv1d" and not isinstance(layer._padding, str) and len(set(ends := edges(layer._padding, 1))) > 1:
        name, padding = "UnevenConv1d", f"ends={ends}, pad_mode='valid'"
    else:
        padding = conv_padding(layer._padding, layer._dilation, axes)
    if layer._padding_mode != "zeros":
        if name not in ("nn.Conv1d", "nn.Conv2d"):
            raise Unsupported(f"padding_mode={layer._padding_mode!r}")
        name, padding = f"EdgeConv{axes}d", f"edge={layer._padding}, mode={layer._padding_mode!r}, pad_mode='valid'"
    if transposed and ("same" in padding or any(listed(layer.output_padding))):
        # MindSpore's `output_padding` only adds zeros. Paddle's takes less off the far edges.
        sizes = list(edges(layer._padding, axes))
        sizes[1::2] = (size - more for size, more in zip(sizes[1::2], listed(layer.output_padding, axes)))
        if min(sizes) < 0 or axes != 2:
            raise Unsupported(f"output_padding={layer.output_padding}")
        padding = f"pad_mode='pad', padding={tuple(sizes)}"
    return (
        f"{name}(in_channels={layer._in_channels}, out_channels={layer._out_channels}, "
        f"kernel_size={one_or_all(layer._kernel_size)}, stride={one_or_all(layer._stride)}, {padding}, "
        f"dilation={one_or_all(layer._dilation)}, group={layer._groups}, has_bias={layer.bias is not None})"
    )


@rows(
    "nn.LSTM",
    'nn.LSTM(4, 3, num_layers=2, direction="bidirect")(x)',
    "nn.LSTM(4, 3)(x, sequence_length=ids[:, 0] % 3 + 1)",
)
@rows("nn.GRU", "nn.GRU(4, 3, time_major=True)(x)")
@rows("nn.SimpleRNN", "nn.SimpleRNN(4, 3)(x)")
def _recurrent(layer: Any, x: Any = None, states: Any = None, lengths: Any = None) -> str:
    only(proj_size=(layer.proj_size, 0), bias_attr=(layer.could_use_cudnn, True))
    name, _, activation = layer.mode.partition("_")
    return (
        f"nn.{name}(input_size={layer.input_size}, hidden_size={layer.hidden_size}, num_layers={layer.num_layers}, "
        f"batch_first={not layer.time_major}, dropout={float(layer.dropout) if layer.num_layers > 1 else 0.0}, "
        f"bidirectional={layer.num_directions == 2}{f', nonlinearity={activation.lower()!r}' * bool(activation)})"
    )


@rows("nn.utils.weight_norm_hook._weight_norm", "nn.utils.weight_norm(nn.Conv1D(4, 2, 3))(image[:, :, 0])")
def _weight_norm(v: Any, g: Any, dim: int) -> str:
    others = tuple(axis for axis in range(v.ndim) if axis != dim)
    shape = tuple(-1 if axis == dim else 1 for axis in range(v.ndim))
    return f"{g}.reshape({shape}) * {v} / ops.sqrt(ops.sum(ops.square({v}), {others}, True))"


@rows("nn.LSTMCell", "nn.LSTMCell(4, 3)(x[:, 0])")
@rows("nn.GRUCell", "nn.GRUCell(4, 3)(x[:, 0])")
def _recurrent_cell(layer: Any, x: Any = None, states: Any = None) -> str:
    only(proj_size=(getattr(layer, "proj_size", 0), 0), bias_attr=(len(layer.parameters()) == 4, True))
    name = "LSTMCell" if layer.weight_hh.shape[0] == 4 * layer.hidden_size else "GRUCell"
    return f"{name}(input_size={layer.input_size}, hidden_size={layer.hidden_size})"


@rows("nn.Dropout", "nn.Dropout(0.1)(x)", 'nn.Dropout(0.1, mode="downscale_in_infer")(x)')
def _dropout(layer: Any, x: Any = None) -> str:
    return dropout_cell(layer.p, layer.mode)


@rows("nn.Dropout2D", "nn.Dropout2D(0.1)(image)")
def _dropout2d(layer: Any, x: Any = None) -> str:
    only(data_format=(layer.data_format, "NCHW"))
    return f"nn.Dropout2d(p={float(layer.p)})"


@rows("nn.MaxPool2D", "nn.MaxPool2D(2)(image)", "nn.MaxPool2D(3, 2, padding=1)(image)")
def _max_pool(layer: Any, x: Any = None) -> str:
    return pool_cell("Max", layer.ksize, layer.stride, layer.padding, layer.ceil_mode)


@rows("nn.PReLU", "nn.PReLU(4)(image)", _weight="w")
def _prelu(layer: Any, x: Any = None) -> str:
    only(data_format=(layer._data_format, "NC", "NCL", "NCHW", "NCDHW"))
    return f"nn.PReLU(channel={layer._num_parameters})"


def _simple(theirs: str, ours: str) -> None:
    row(f"nn.{theirs}", lambda layer, x=None: f"{ours}()", f"nn.{theirs}()(x * 4)")


for _name in ("ReLU", "ReLU6", "Sigmoid", "Identity"):
    _simple(_name, f"nn.{_name}")
_simple("Tanh", "Tanh")
_simple("Silu", "nn.SiLU")
_simple("Swish", "nn.SiLU")
_simple("Hardswish", "nn.HSwish")
row("nn.GELU", lambda layer, x=None: f"nn.GELU(approximate={layer._approximate in (True, 'tanh')})", "nn.GELU()(x)")
row("nn.LeakyReLU", lambda layer, x=None: f"nn.LeakyReLU(alpha={layer._negative_slope})", "nn.LeakyReLU()(x)")
row(
    "nn.Flatten",
    lambda layer, x=None: f"nn.Flatten(start_dim={layer.start_axis}, end_dim={layer.stop_axis})",
    "nn.Flatten()(image)",
)
