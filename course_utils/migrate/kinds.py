"""What each type of layer is called in the two frameworks, where it keeps its weights, and its settings."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from mindspore import nn
from paddle import nn as pnn

from course_utils.messages import N_, _

KINDS = {
    "Linear": (pnn.Linear, nn.Dense),
    "Embedding": (pnn.Embedding, nn.Embedding),
    "LayerNorm": (pnn.LayerNorm, nn.LayerNorm),
    "BatchNorm": ((pnn.BatchNorm, pnn.BatchNorm1D, pnn.BatchNorm2D), (nn.BatchNorm1d, nn.BatchNorm2d)),
    "Conv1D": (pnn.Conv1D, nn.Conv1d),
    "Conv2D": (pnn.Conv2D, nn.Conv2d),
    "LSTM": (pnn.LSTM, nn.LSTM),
    "GRU": (pnn.GRU, nn.GRU),
}
RENAMED = {
    "Embedding": {"weight": "embedding_table"},
    "LayerNorm": {"weight": "gamma", "bias": "beta"},
    "BatchNorm": {"weight": "gamma", "bias": "beta", "_mean": "moving_mean", "_variance": "moving_variance"},
}
Settings = dict[str, tuple[Any, Any]]  # a setting's value in Paddle, and in MindSpore


def kind_of(module: Any) -> str | None:
    """The key in KINDS for a Paddle layer or a MindSpore cell."""
    return next((kind for kind, classes in KINDS.items() if isinstance(module, classes)), None)


def to_mindspore_layout(kind: str | None, array: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """A Paddle weight, or its gradient, laid out as MindSpore keeps it in a parameter of `shape`."""
    if kind == "Linear":
        return array.T  # (in, out) to (out, in)
    if kind == "Conv1D" and array.ndim == 3:
        return array[:, :, None]  # MindSpore runs it as a 2D convolution of height 1
    if kind == "LayerNorm" and array.size == np.prod(shape):
        return array.reshape(shape)  # Paddle flattens the normalised axes
    return array


def drop_rate(cell: nn.Dropout) -> float:
    """The share that a MindSpore dropout drops. Its first argument is the share that it keeps."""
    return round(1 - cell.keep_prob if cell.p is None else cell.p, 6)


def _mode(module: Any) -> str:
    return "train" if module.training else "eval"


def quiet_settings(layer: Any, cell: Any) -> Settings:
    """Settings that must be equal, since a difference may not show on this input or in this mode."""
    kind, mode = kind_of(layer), {"mode": (_mode(layer), _mode(cell))}
    if kind == "LayerNorm":
        return {"epsilon": (layer._epsilon, cell.epsilon)}
    if kind == "BatchNorm":  # the cell stores 1 - momentum
        momenta = (round(layer._momentum, 6), round(1 - cell.momentum, 6))
        return {"epsilon": (layer._epsilon, cell.eps), "momentum": momenta, **mode}
    if kind in ("LSTM", "GRU") and layer.num_layers > 1:
        return {"dropout": (layer.dropout, cell.dropout), **(mode if layer.dropout else {})}
    if isinstance(layer, pnn.Dropout) and isinstance(cell, nn.Dropout):
        return {"dropout": (round(layer.p, 6), drop_rate(cell)), **(mode if layer.p else {})}
    if isinstance(layer, pnn.GELU) and isinstance(cell, nn.GELU):
        forms = (layer._approximate in (True, "tanh"), cell.approximate in (True, "tanh"))
        paddle_form, cell_form = ("tanh" if form else "exact" for form in forms)
        return {"gelu": (paddle_form, cell_form)}
    return {}


def _padding(value: Any) -> Any:
    if isinstance(value, str):
        return value.lower().replace("valid", "0")
    return str(value if len(set(np.ravel(value))) > 1 else np.ravel(value)[0])


def telling_settings(layer: Any, cell: Any) -> Settings:
    """Settings that explain different outputs. They may also be two ways to say the same, so they prove nothing."""
    kind = kind_of(layer)
    if kind in ("Conv1D", "Conv2D"):
        axes = len(layer._stride)
        padding = cell.pad_mode
        if padding == "pad":
            padding = cell.padding[2:] if axes == 1 else cell.padding
        return {
            "padding": (_padding(layer._padding), _padding(padding)),
            "padding_mode": (layer._padding_mode, "zeros"),
            "stride": (tuple(layer._stride), tuple(cell.stride[-axes:])),
            "dilation": (tuple(layer._dilation), tuple(cell.dilation[-axes:])),
            "groups": (layer._groups, cell.group),
        }
    if kind in ("LSTM", "GRU"):
        return {"batch_first": (not layer.time_major, cell.batch_first)}
    if kind == "Embedding":
        return {"padding_idx": (layer._padding_idx, cell.padding_idx)}
    if isinstance(layer, pnn.LeakyReLU) and isinstance(cell, nn.LeakyReLU):
        return {"slope": (layer._negative_slope, cell.alpha)}
    if isinstance(layer, (pnn.MaxPool1D, pnn.MaxPool2D, pnn.AvgPool1D, pnn.AvgPool2D)) and hasattr(cell, "stride"):
        size = layer.ksize if hasattr(layer, "ksize") else layer.kernel_size
        return {"pooling_stride": (_padding(layer.stride or size), _padding(cell.stride))}
    theirs, ours = type(layer).__name__, type(cell).__name__
    return {"type": (theirs, ours)} if not kind and not layer.sublayers() and theirs.lower() != ours.lower() else {}


# What a report calls a setting. Any other goes by the name of its argument.
SETTING_NAMES = {
    "mode": N_("mode"),
    "dropout": N_("dropout rate"),
    "gelu": N_("GELU form"),
    "padding_mode": N_("padding mode"),
    "pooling_stride": N_("pooling stride"),
    "slope": N_("slope"),
    "type": N_("type"),
}
ADVICE = {
    "mode": N_("A new Paddle layer is in train mode and a new cell in eval mode: call eval() and set_train(False)."),
    "dropout": N_("nn.Dropout(0.1) keeps 10%; write nn.Dropout(p=0.1)."),
    "gelu": N_("nn.GELU() is the tanh form; approximate=False is the exact one."),
    "padding": N_('MindSpore pads to the same size by default; set pad_mode="valid", or "pad" with padding.'),
    "momentum": N_("Both frameworks mean the same by it, so don't flip it."),
    "pooling_stride": N_("Paddle's default is the kernel size, and MindSpore's is 1."),
    "padding_idx": N_("Paddle always gives zeros for that id."),
}


def describe(settings: Settings) -> list[str]:
    """A sentence or two for each setting that differs."""
    sentences = []
    for key, (theirs, ours) in settings.items():
        if theirs != ours:
            setting = _(SETTING_NAMES[key]) if key in SETTING_NAMES else key
            advice = _(ADVICE.get(key, ""))
            message = N_("The {setting} is {theirs} in Paddle and {ours} in MindSpore. {advice}")
            sentences.append(_(message, setting=setting, theirs=theirs, ours=ours, advice=advice).strip())
    return sentences
