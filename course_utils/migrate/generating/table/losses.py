"""Losses and accuracy, for models that return their own."""

from __future__ import annotations

from typing import Any

from course_utils.migrate.generating.rules import Unsupported, only, row, rows
from course_utils.migrate.generating.sizes import Symbol, fixed
from course_utils.migrate.generating.table.norms import norm


@rows(
    "F.cross_entropy",
    "F.cross_entropy(x, ids, ignore_index=0)",
    "F.cross_entropy(x, ids.masked_fill(ids < 1, -100))",
    "F.cross_entropy(x, ids - 1, y[0, 0].detach().exp(), ignore_index=-1)",
    "F.cross_entropy(x, F.softmax(y), soft_label=True)",
    "F.cross_entropy(x.mT, ids, axis=1)",
    "F.cross_entropy(x, ids, paddle.to_tensor([1.0, 2.0, 3.0, 4.0]), ignore_index=1)",
    "F.cross_entropy(x, ids, label_smoothing=0.1)",
)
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
    only(use_softmax=(use_softmax, True))
    axis = fixed(axis) % input.ndim
    if weight is not None and (soft_label or label_smoothing or axis < input.ndim - 1):
        raise Unsupported("weight=Tensor")
    if label_smoothing:
        only(axis=(axis, input.ndim - 1), ignore_index=(ignore_index, -100), reduction=(reduction, "mean", "sum"))
        classes = input.shape[-1]
        hot = f"({label}.unsqueeze(-1) == ops.arange({classes})).to(ms.float32)"
        hot = hot if label.ndim < input.ndim else f"ops.stop_gradient({label})"
        smooth = f"(1 - {label_smoothing}) * {hot} + {label_smoothing} / {classes}"
        return _reduced(f"-ops.sum(({smooth}) * log_softmax({input}), -1)", reduction)
    if soft_label:  # to which Paddle gives no gradient
        return _reduced(f"-ops.sum(ops.stop_gradient({label}) * log_softmax({input}, {axis}), {axis}, True)", reduction)
    if axis < input.ndim - 1:
        only(reduction=(reduction, "mean", "sum"))
        labels = f"{label}" if label.ndim == input.ndim else f"{label}.unsqueeze({axis})"
        return (
            f"cross_entropy({input}.swapaxes({axis}, -1), {labels}.swapaxes({axis}, -1), {ignore_index}, {reduction!r})"
        )
    labels = f"{label}" if label.ndim == input.ndim else f"{label}.unsqueeze(-1)"
    start = f"cross_entropy({input}, {labels}"
    start = start if weight is None else f"weighted_{start}, {weight}"
    code = f"{start}, {ignore_index}, {reduction!r})"
    return code + ".squeeze(-1)" * (reduction == "none" and _result.ndim < input.ndim)


@rows("F.softmax_with_cross_entropy", "F.softmax_with_cross_entropy(x, ids.unsqueeze(-1))")
def _softmax_with_cross_entropy(
    logits: Symbol,
    label: Symbol,
    soft_label: bool = False,
    ignore_index: int = -100,
    *,
    axis: int = -1,
    _result: Symbol,
) -> str:
    return _cross_entropy(logits, label, None, ignore_index, "none", soft_label, axis, _result=_result)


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


@rows(
    "F.binary_cross_entropy_with_logits",
    "F.binary_cross_entropy_with_logits(x, (y > 0).astype(x.dtype))",
    "F.binary_cross_entropy_with_logits(x, (y > 0).astype(x.dtype), pos_weight=paddle.full([4], 3.0))",
)
def _with_logits(
    logit: Symbol, label: Symbol, weight: Any = None, reduction: str = "mean", pos_weight: Any = None
) -> str:
    code = f"ops.softplus({logit}) - {logit} * {label}"
    if pos_weight is not None:
        code += f" + ({pos_weight} - 1) * {label} * ops.softplus(-{logit})"
    return _reduced(code if weight is None else f"({code}) * {weight}", reduction)


@rows("F.binary_cross_entropy", "F.binary_cross_entropy(F.sigmoid(x), (y > 0).astype(x.dtype))")
def _binary_cross_entropy(input: Symbol, label: Symbol, weight: Any = None, reduction: str = "mean") -> str:
    return f"ops.binary_cross_entropy({input}, {label}, {weight}, {reduction!r})"


@rows("F.sigmoid_focal_loss", "F.sigmoid_focal_loss(x, (y > 0).astype(x.dtype), paddle.full([1], 9.0))")
def _focal_loss(
    logit: Symbol,
    label: Symbol,
    normalizer: Any = None,
    alpha: float = 0.25,
    gamma: float = 2.0,
    reduction: str = "sum",
) -> str:
    code = f"focal_loss({logit}, {label}, {alpha}, {gamma})"
    return _reduced(code if normalizer is None else f"{code} / {normalizer}", reduction)


@rows("F.triplet_margin_loss", "F.triplet_margin_loss(x[:, 0], y[:, 0], y[:, 1])")
def _triplet_margin_loss(
    input: Symbol,
    positive: Symbol,
    negative: Symbol,
    margin: float = 1.0,
    p: Any = 2,
    epsilon: float = 1e-6,
    swap: bool = False,
    reduction: str = "mean",
) -> str:
    only(swap=(swap, False))
    near, far = (norm(f"({input} - {other} + {epsilon})", p, -1) for other in (positive, negative))
    return _reduced(f"ops.relu({near} - {far} + {margin})", reduction)


@rows("F.smooth_l1_loss", "F.smooth_l1_loss(x, y, delta=0.5)")
def _smooth_l1_loss(input: Symbol, label: Symbol, reduction: str = "mean", delta: float = 1.0) -> str:
    return f"ops.huber_loss({input}, {label}, {reduction!r}, {delta})"


row("F.square_error_cost", lambda input, label: f"ops.square({input} - {label})", "F.square_error_cost(x, y)")
row(
    "F.log_loss",
    lambda input, label, epsilon=1e-4: (
        f"-{label} * ops.log({input} + {epsilon}) - (1 - {label}) * ops.log(1 - {input} + {epsilon})"
    ),
    "F.log_loss(F.sigmoid(x[0, :, :1]), (y[0, :, :1] > 0).astype(x.dtype))",
)
row(
    "F.margin_ranking_loss",
    lambda input, other, label, margin=0.0, reduction="mean": _reduced(
        f"ops.relu({margin} - {label} * ({input} - {other}))", reduction
    ),
    "F.margin_ranking_loss(x, y, paddle.ones_like(x), 0.1)",
)


@rows("F.kl_div", "F.kl_div(F.log_softmax(x), F.softmax(y))", "F.kl_div(x, F.log_softmax(y), log_target=True)")
def _kl_div(input: Symbol, label: Symbol, reduction: str = "mean", log_target: bool = False) -> str:
    target = f"ops.stop_gradient({label})"  # Paddle gives it no gradient
    if log_target:
        code = f"ops.exp({target}) * ({target} - {input})"
    else:
        code = f"ops.relu({target}) * (ops.log(ops.clamp({target}, 1e-36)) - {input})"
    return f"({code}).sum() / {input.shape[0]}" if reduction == "batchmean" else _reduced(code, reduction)


@rows("F.nll_loss", "F.nll_loss(x[0], ids[0])", "F.nll_loss(x[0], ids[0] - 1, ignore_index=-1)")
def _nll_loss(
    input: Symbol, label: Symbol, weight: Any = None, ignore_index: int = -100, reduction: str = "mean"
) -> str:
    return f"ops.nll_loss({input}, {label}.to(ms.int32), {weight}, {ignore_index}, {reduction!r})"


@rows(
    "F.ctc_loss", "F.ctc_loss(x.transpose([1, 0, 2]), ids[:, :2].int() % 3 + 1, ids[:, 0] % 2 + 4, ids[:, 1] % 2 + 1)"
)
def _ctc_loss(
    log_probs: Symbol,
    labels: Symbol,
    input_lengths: Symbol,
    label_lengths: Symbol,
    blank: int = 0,
    reduction: str = "mean",
) -> str:
    """Despite the name, Paddle's takes scores, and applies the softmax itself."""
    arguments = f"log_softmax({log_probs}), {labels}, {input_lengths}, {label_lengths}"
    code = f"ops.ctc_loss({arguments}, {fixed(blank)}, 'none')[0]"
    return _reduced(f"{code} / {label_lengths}.to(ms.float32)" if reduction == "mean" else code, reduction)


@rows("paddle.metric.accuracy", "paddle.metric.accuracy(x[:, 0], ids[:, :1], k=2)")
def _accuracy(input: Symbol, label: Symbol, k: int = 1) -> str:
    best = f"ops.topk(ops.stop_gradient({input}), {k})[1].to(ms.int64)"
    return f"({best} == {label}.reshape(-1, 1)).to(ms.float32).sum(1).mean()"
