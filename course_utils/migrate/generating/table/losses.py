"""Losses, for models that return their own."""

from __future__ import annotations

from typing import Any

from course_utils.migrate.generating.rules import only, row, rows
from course_utils.migrate.generating.sizes import Symbol


@rows("F.cross_entropy", "F.cross_entropy(x, ids, ignore_index=0)")
def _cross_entropy(
    input: Symbol,
    label: Symbol,
    weight: Any = None,
    ignore_index: int = -100,
    reduction: str = "mean",
    soft_label: bool = False,
    axis: int = -1,
    use_softmax: bool = True,
    label_smoothing: float = 0.0,
    *,
    _result: Symbol,
) -> str:
    only(weight=(weight, None), soft_label=(soft_label, False), axis=(axis, -1, input.ndim - 1))
    only(use_softmax=(use_softmax, True), label_smoothing=(label_smoothing, 0))
    labels = f"{label}" if label.ndim == input.ndim else f"{label}.unsqueeze(-1)"
    code = f"cross_entropy({input}, {labels}, {ignore_index}, {reduction!r})"
    return code + ".squeeze(-1)" * (reduction == "none" and _result.ndim < input.ndim)


def _reduced(code: str, reduction: str) -> str:
    return code if reduction == "none" else f"({code}).{reduction}()"


row(
    "F.mse_loss",
    lambda input, label, reduction="mean": _reduced(f"ops.square({input} - {label})", reduction),
    "F.mse_loss(x, y)",
)
row(
    "F.l1_loss",
    lambda input, label, reduction="mean": _reduced(f"ops.abs({input} - {label})", reduction),
    "F.l1_loss(x, y)",
)


@rows("F.binary_cross_entropy_with_logits", "F.binary_cross_entropy_with_logits(x, (y > 0).astype(x.dtype))")
def _with_logits(logit: Symbol, label: Symbol, weight: Any = None, reduction: str = "mean") -> str:
    code = f"ops.softplus({logit}) - {logit} * {label}"
    return _reduced(code if weight is None else f"({code}) * {weight}", reduction)


@rows("F.binary_cross_entropy", "F.binary_cross_entropy(F.sigmoid(x), (y > 0).astype(x.dtype))")
def _binary_cross_entropy(input: Symbol, label: Symbol, weight: Any = None, reduction: str = "mean") -> str:
    return f"ops.binary_cross_entropy({input}, {label}, {weight}, {reduction!r})"


@rows("F.smooth_l1_loss", "F.smooth_l1_loss(x, y, delta=0.5)")
def _smooth_l1_loss(input: Symbol, label: Symbol, reduction: str = "mean", delta: float = 1.0) -> str:
    return f"ops.huber_loss({input}, {label}, {reduction!r}, {delta})"
