"""Fourier transforms, and the complex numbers that they give."""

from __future__ import annotations

from typing import Any

from course_utils.migrate.generating.rules import (
    listed,
    row,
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
