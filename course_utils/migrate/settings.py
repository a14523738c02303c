"""The settings of a layer and its cell side by side, and what to say where they differ."""

from __future__ import annotations

from typing import Any

import numpy as np
from mindspore import nn
from mindspore.mint import nn as mint
from paddle import nn as pnn

from course_utils.messages import N_, _
from course_utils.migrate.kinds import RECURRENT, kind_of

Settings = dict[str, tuple[Any, Any]]  # a setting's value in Paddle, and in MindSpore
PADDLE_POOLS = (pnn.MaxPool1D, pnn.MaxPool2D, pnn.MaxPool3D, pnn.AvgPool1D, pnn.AvgPool2D, pnn.AvgPool3D)
MINDSPORE_POOLS = (nn.MaxPool1d, nn.MaxPool2d, nn.MaxPool3d, nn.AvgPool1d, nn.AvgPool2d, nn.AvgPool3d)

# What a report calls a setting. Any other goes by the name of its argument.
SETTING_NAMES = {
    "mode": N_("mode"),
    "dropout": N_("dropout rate"),
    "gelu": N_("GELU form"),
    "padding_mode": N_("padding mode"),
    "pooling_stride": N_("pooling stride"),
    "pooling_padding": N_("pooling's padding"),
    "layout": N_("input's layout"),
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
    "pooling_padding": N_('Set pad_mode="pad" and padding: "same" may put all the padding at the far end.'),
    "count_include_pad": N_("By default Paddle leaves the padding out of an average (exclusive=True)."),
    "layout": N_("Set batch_first to the opposite of Paddle's time_major."),
    "padding_idx": N_("Paddle always gives zeros for that id."),
}


def describe(settings: Settings) -> list[str]:
    """A sentence or two for each setting that differs."""
    sentences = []
    for key, (theirs, ours) in settings.items():
        if theirs != ours:
            setting = _(SETTING_NAMES[key]) if key in SETTING_NAMES else key
            is_other_rate = key == "dropout" and round(theirs + ours, 6) != 1  # the advice is for a flipped one
            advice = "" if is_other_rate else _(ADVICE.get(key, ""))
            message = N_("The {setting} is {theirs} in Paddle and {ours} in MindSpore. {advice}")
            sentences.append(_(message, setting=setting, theirs=theirs, ours=ours, advice=advice).strip())
    return sentences


def modes(layer: Any, cell: Any) -> Settings:
    """Whether each is in train or in eval mode."""
    theirs, ours = ("train" if module.training else "eval" for module in (layer, cell))
    return {"mode": (theirs, ours)}


def _shared_kind(layer: Any, cell: Any) -> str | None:
    """None for a cell that the user wrote, since its attributes may mean anything."""
    return kind_of(layer) if kind_of(layer) == kind_of(cell) else None


def _batch_norm(layer: Any, cell: Any) -> Settings:
    inner = cell.bn2d if isinstance(cell, nn.BatchNorm3d) else cell
    stored = inner.momentum or 0  # the share of the new value: `nn` stores 1 - momentum, and `mint` asks for this
    if type(inner).__module__.startswith("mindspore.mint."):
        momentum: Settings = {"1 - momentum": (round(1 - layer._momentum, 6), round(stored, 6))}  # not a message
    else:
        momentum = {"momentum": (round(layer._momentum, 6), round(1 - stored, 6))}
    return {"epsilon": (layer._epsilon, inner.eps), **momentum, **modes(layer, cell)}


def quiet_settings(layer: Any, cell: Any) -> Settings:
    """Settings that must be equal, since a difference may not show on this input or in this mode."""
    kind = _shared_kind(layer, cell)
    if kind in ("LayerNorm", "GroupNorm"):
        return {"epsilon": (layer._epsilon, cell.epsilon if isinstance(cell, nn.LayerNorm) else cell.eps)}
    if kind == "BatchNorm":
        return _batch_norm(layer, cell)
    if kind in RECURRENT and layer.num_layers > 1:
        return {"dropout": (layer.dropout, cell.dropout), **(modes(layer, cell) if layer.dropout else {})}
    if isinstance(layer, pnn.Dropout) and isinstance(cell, (nn.Dropout, mint.Dropout)):
        rate = 1 - cell.keep_prob if cell.p is None else cell.p  # its first argument is the share that it keeps
        return {"dropout": (round(layer.p, 6), round(rate, 6)), **(modes(layer, cell) if layer.p else {})}
    if isinstance(layer, pnn.GELU) and isinstance(cell, (nn.GELU, mint.GELU)):
        theirs, ours = (
            "tanh" if form in (True, "tanh") else "exact" for form in (layer._approximate, cell.approximate)
        )
        return {"gelu": (theirs, ours)}
    return {}


def _plain(value: Any) -> str:
    """A size or a padding in one spelling: 2, (2, 2) and [2, 2] all give "2", and "VALID" gives "0"."""
    if isinstance(value, str):
        return value.lower().replace("valid", "0")
    numbers = np.ravel(value).tolist()
    return str(numbers[0] if len(set(numbers)) == 1 else tuple(numbers))


def _convolution(layer: Any, cell: Any) -> Settings:
    axes = len(layer._stride)  # MindSpore runs a 1D convolution as a 2D one, so only its last numbers count
    pad_mode = getattr(cell, "pad_mode", "pad")  # `mint` has none
    padding = pad_mode if pad_mode != "pad" else cell.padding
    if not isinstance(padding, str):
        padding = np.ravel(padding)[-2 * axes :]
    return {
        "padding": (_plain(layer._padding), _plain(padding)),
        "padding_mode": (layer._padding_mode, getattr(cell, "padding_mode", "zeros")),
        "stride": (_plain(layer._stride), _plain(np.ravel(cell.stride)[-axes:])),
        "dilation": (_plain(layer._dilation), _plain(np.ravel(cell.dilation)[-axes:])),
        "groups": (layer._groups, cell.group if hasattr(cell, "group") else cell.groups),
    }


def _pooling(layer: Any, cell: Any) -> Settings:
    axes = int(next(base for base in PADDLE_POOLS if isinstance(layer, base)).__name__[-2])
    size = layer.ksize if hasattr(layer, "ksize") else layer.kernel_size
    # The cell keeps these only in its operator, which is a 3D one as soon as it pads.
    attributes = (cell.avg_pool if hasattr(cell, "avg_pool") else cell.max_pool).attrs
    padding = cell.pad_mode
    if padding.lower() == "pad":
        padding = np.ravel(attributes["pads"])[-axes:] if "pads" in attributes else attributes["pad_list"][-2 * axes :]
    settings: Settings = {
        "pooling_stride": (_plain(layer.stride or size), _plain(np.ravel(cell.stride)[-axes:])),
        "pooling_padding": (_plain(layer.padding), _plain(padding)),
        "ceil_mode": (layer.ceil_mode, bool(attributes.get("ceil_mode"))),
    }
    if hasattr(layer, "exclusive") and _plain(layer.padding) != "0":
        settings["count_include_pad"] = (not layer.exclusive, bool(attributes.get("count_include_pad")))
    return settings


def telling_settings(layer: Any, cell: Any) -> Settings:
    """Settings that explain different outputs. They may also be two ways to say the same, so they prove nothing."""
    kind = _shared_kind(layer, cell)
    if kind in ("Conv", "ConvTranspose"):
        return _convolution(layer, cell)
    if kind in RECURRENT:
        time_first = (layer.time_major, not cell.batch_first)
        theirs, ours = ("(time, batch)" if first else "(batch, time)" for first in time_first)  # not a message
        return {"layout": (theirs, ours)}
    if kind == "Embedding":
        return {"padding_idx": (layer._padding_idx, cell.padding_idx)}
    if isinstance(layer, pnn.LeakyReLU) and isinstance(cell, nn.LeakyReLU):
        return {"slope": (layer._negative_slope, cell.alpha)}
    if isinstance(layer, PADDLE_POOLS) and isinstance(cell, MINDSPORE_POOLS):
        return _pooling(layer, cell)
    theirs, ours = type(layer).__name__, type(cell).__name__
    return {"type": (theirs, ours)} if not kind and theirs.lower() != ours.lower() else {}
