"""What each type of layer is called in the two frameworks, and where it keeps its weights."""

from __future__ import annotations

from typing import Any

from mindspore import nn
from mindspore.mint import nn as mint
from paddle import nn as pnn

# For each kind of layer that has weights, Paddle's classes and then MindSpore's.
KINDS = {
    "Linear": (pnn.Linear, nn.Dense, mint.Linear),
    "Embedding": (pnn.Embedding, nn.Embedding, mint.Embedding),
    "LayerNorm": (pnn.LayerNorm, nn.LayerNorm, mint.LayerNorm),
    "BatchNorm": (
        *(pnn.BatchNorm, pnn.BatchNorm1D, pnn.BatchNorm2D, pnn.BatchNorm3D, pnn.SyncBatchNorm),
        *(nn.BatchNorm1d, nn.BatchNorm2d, nn.BatchNorm3d, nn.SyncBatchNorm),
        *(mint.BatchNorm1d, mint.BatchNorm2d, mint.BatchNorm3d, mint.SyncBatchNorm),
    ),
    "GroupNorm": (  # InstanceNorm is a GroupNorm with a group for each channel
        *(pnn.GroupNorm, pnn.InstanceNorm1D, pnn.InstanceNorm2D, pnn.InstanceNorm3D),
        *(nn.GroupNorm, nn.InstanceNorm1d, nn.InstanceNorm2d, nn.InstanceNorm3d, mint.GroupNorm),
    ),
    "PReLU": (pnn.PReLU, nn.PReLU, mint.PReLU),
    "Conv": (
        *(pnn.Conv1D, pnn.Conv2D, pnn.Conv3D),
        *(nn.Conv1d, nn.Conv2d, nn.Conv3d, mint.Conv1d, mint.Conv2d, mint.Conv3d),
    ),
    "ConvTranspose": (
        *(pnn.Conv1DTranspose, pnn.Conv2DTranspose, pnn.Conv3DTranspose),
        *(nn.Conv1dTranspose, nn.Conv2dTranspose, nn.Conv3dTranspose, mint.ConvTranspose2d),
    ),
    "RNN": (pnn.SimpleRNN, nn.RNN),
    "LSTM": (pnn.LSTM, nn.LSTM),
    "GRU": (pnn.GRU, nn.GRU),
    "RNNCell": (pnn.SimpleRNNCell, nn.RNNCell),
    "LSTMCell": (pnn.LSTMCell, nn.LSTMCell),
    "GRUCell": (pnn.GRUCell, nn.GRUCell),
}
RECURRENT = ("RNN", "LSTM", "GRU")

# What MindSpore's own layers call one of Paddle's attributes. Paddle's name is always tried first.
OTHER_NAMES = {
    "weight": ("gamma", "embedding_table", "bn2d.gamma"),  # nn.BatchNorm3d keeps a BatchNorm2d inside
    "bias": ("beta", "bn2d.beta"),
    "_mean": ("moving_mean", "running_mean", "bn2d.moving_mean"),
    "_variance": ("moving_variance", "running_var", "bn2d.moving_variance"),
    "scale": ("gamma", "weight"),  # InstanceNorm
    "_weight": ("w", "weight"),  # PReLU
    "linear1": ("dense1",),  # this and the next two are in the Transformer's layers
    "linear2": ("dense2",),
    "cross_attn": ("multihead_attn",),
}


def kind_of(module: Any) -> str | None:
    """The key in KINDS for a Paddle layer or a MindSpore cell, or for a subclass of one."""
    return next((kind for kind, classes in KINDS.items() if isinstance(module, classes)), None)


def is_built_in(module: Any) -> bool:
    """Whether it computes with its framework's own code. A subclass that only sets arguments does."""
    method = type(module).construct if isinstance(module, nn.Cell) else type(module).forward
    return method.__module__.startswith(("paddle.nn.", "mindspore."))
