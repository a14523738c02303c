"""Formulas as MathML, which browsers draw by themselves: no script or font has to be fetched."""

from __future__ import annotations

from html import unescape
from xml.etree.ElementTree import tostring


def mathml(latex: str, block: bool) -> str:
    """One formula, within a line or on a line of its own."""
    from latex2mathml.converter import convert_to_element

    # The library's own `convert` would write the `<` of `\text{a<b}` as markup. Its elements hold `&#x3C;` as text.
    formula = convert_to_element(latex.strip(), display="block" if block else "inline")
    for element in formula.iter():
        element.text = element.text and unescape(element.text)
    return tostring(formula, encoding="unicode", short_empty_elements=False)
