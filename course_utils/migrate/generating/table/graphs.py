"""Messages along the edges of a graph."""

from __future__ import annotations

from typing import Any

from course_utils.migrate.generating.rules import row, rows
from course_utils.migrate.generating.sizes import Symbol

SIGNS = {"add": "+", "sub": "-", "mul": "*", "div": "/"}


def _message(left: str, right: str, extra_axes: int, operation: str) -> str:
    """Both have a row for each edge, so the one with fewer axes gains them after the first."""
    left, right = left + ".unsqueeze(1)" * -extra_axes, right + ".unsqueeze(1)" * extra_axes
    return f"{left} {SIGNS[operation]} {right}"


@rows("paddle.geometric.send_uv", 'paddle.geometric.send_uv(x[0], y[0], ids[0], ids[1], "mul")')
def _send_both(x: Symbol, y: Symbol, src_index: Symbol, dst_index: Symbol, message_op: str = "add") -> str:
    return _message(f"ops.gather({x}, {src_index}, 0)", f"ops.gather({y}, {dst_index}, 0)", x.ndim - y.ndim, message_op)


@rows("paddle.geometric.send_ue_recv", 'paddle.geometric.send_ue_recv(x[0], y[0, :, :1], ids[0], ids[1], "mul")')
def _send_with_edges(
    x: Symbol,
    y: Symbol,
    src_index: Symbol,
    dst_index: Symbol,
    message_op: str = "add",
    reduce_op: str = "sum",
    out_size: Any = None,
) -> str:
    messages = _message(f"ops.gather({x}, {src_index}, 0)", f"{y}", x.ndim - y.ndim, message_op)
    return f"segments({messages}, {dst_index}, {out_size or x.shape[0]}, {reduce_op!r})"


@rows(
    "paddle.geometric.send_u_recv",
    'paddle.geometric.send_u_recv(x[0], ids[0], ids[1], "mean")',
    'paddle.geometric.send_u_recv(x[0], ids[0], ids[1], "max")',
)
def _send(x: Symbol, src_index: Symbol, dst_index: Symbol, reduce_op: str = "sum", out_size: Any = None) -> str:
    return f"segments(ops.gather({x}, {src_index}, 0), {dst_index}, {out_size or x.shape[0]}, {reduce_op!r})"


def _segments(reduction: str) -> None:
    def write(data: Symbol, segment_ids: Symbol) -> str:
        return f"segments({data}, {segment_ids}, int({segment_ids}[-1]) + 1, {reduction!r})"

    row(f"paddle.geometric.segment_{reduction}", write, f"paddle.geometric.segment_{reduction}(x[0], ids[0].sort())")


for _reduction in ("sum", "mean", "max", "min"):
    _segments(_reduction)
