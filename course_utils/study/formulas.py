"""Formulas as MathML, which browsers draw by themselves: no script or font has to be fetched."""

from __future__ import annotations


def mathml(latex: str, block: bool) -> str:
    """One formula, within a line or on a line of its own."""
    from latex2mathml.converter import convert

    return convert(latex.strip(), display="block" if block else "inline")
