"""Fourier transforms, and the complex numbers that they give."""

from __future__ import annotations

from typing import Any

from course_utils.migrate.generating.rules import (
    listed,
    only,
    row,
    rows,
)
from course_utils.migrate.generating.sizes import Symbol, fixed

row("paddle.real", lambda x: f"ops.real({x})", "paddle.fft.fftn(x).real()")
row("paddle.imag", lambda x: f"ops.imag({x})", "paddle.fft.fftn(x).imag()")
row("paddle.conj", lambda x: f"ops.conj({x})", "paddle.fft.fftn(x).conj().imag()")
row(
    "paddle.complex",
    lambda real, imag: f"ops.Complex()({real}, {imag})",
    "paddle.complex(x, y).abs()",
    "(paddle.complex(x, y) * paddle.fft.fft(y) * x / 2).real()",
    "(paddle.fft.fft(x) + paddle.fft.fft(y)[:, :1]).imag()",
)
row(
    "paddle.polar",
    lambda abs, angle: f"ops.Complex()({abs} * ops.cos({angle}), {abs} * ops.sin({angle}))",
    "paddle.polar(x.abs(), y).imag()",
)
row("paddle.angle", lambda x: f"ops.atan2(ops.imag({x}), ops.real({x}))", "paddle.complex(x, y).angle()")
row("paddle.as_complex", lambda x: f"ops.Complex()({x}[..., 0], {x}[..., 1])", "paddle.as_complex(x[..., :2]).abs()")
row("paddle.as_real", lambda x: f"ops.stack([ops.real({x}), ops.imag({x})], -1)", "paddle.fft.fft(x).as_real()")
row("paddle.fft.fftn", lambda x, s=None, axes=None: f"ops.fftn({x}, {s}, {axes})", "paddle.fft.fftn(x).real()")


def _transforms(name: str, given: str, part: str) -> None:
    def over_one(x: Symbol, n: Any = None, axis: int = -1, norm: str = "backward") -> str:
        return f"ops.{name}({x}, {n}, {fixed(axis)}, {norm!r})"

    def over_two(x: Symbol, s: Any = None, axes: Any = (-2, -1), norm: str = "backward") -> str:
        return f"ops.{name}2({x}, {s and listed(s)}, {fixed(listed(axes))}, {norm!r})"

    row(f"paddle.fft.{name}", over_one, f"paddle.fft.{name}({given}, axis=1){part}")
    row(f"paddle.fft.{name}2", over_two, f'paddle.fft.{name}2({given}, norm="ortho"){part}')


_transforms("fft", "x", ".real()")
_transforms("ifft", "paddle.complex(x, y)", ".real()")
_transforms("rfft", "x", ".imag()")
_transforms("irfft", "paddle.complex(x, y)", "")


@rows("paddle.signal.stft", "paddle.signal.stft(x.flatten(1), 8, 2, 4, y[0, 0].detach()).abs()")
def _stft(
    x: Symbol,
    n_fft: Any,
    hop_length: Any = None,
    win_length: Any = None,
    window: Any = None,
    center: bool = True,
    pad_mode: str = "reflect",
    normalized: bool = False,
    onesided: Any = None,
) -> str:
    only(ndim=(x.ndim, 2), dtype=(x.dtype, "float32"), onesided=(onesided, None, True))
    window = f"ops.ones(({win_length or n_fft},))" if window is None else window
    padded = f"ops.pad({x}.unsqueeze(1), {(n_fft // 2,) * 2}, {pad_mode!r}).squeeze(1)" if center else x
    return f"stft({padded}, {n_fft}, {hop_length or n_fft // 4}, {window}, {'ortho' if normalized else 'backward'!r})"
