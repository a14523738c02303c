"""Formulas as MathML, which browsers draw by themselves: no script or font has to be fetched."""

from __future__ import annotations

import re
from html import unescape
from xml.etree.ElementTree import tostring

# What a notebook understands and the converter does not, each with what gives the same look.
RESPELLINGS = {
    r"\\(begin|end)\{(align|aligned|eqnarray)\*?\}": r"\\\1{align*}",  # a notebook numbers no line by itself
    r"\\(label\{[^{}]*\}|nonumber\b|notag\b)": "",
    r"\\tag\*?\s*\{([^{}]*)\}": r"\\qquad\\text{(\1)}",
}  # not a message
# The converter would tear a matrix with a power, such as a transpose, from its brackets.
BRACKETS = {"p": ("(", ")"), "b": ("[", "]"), "B": (r"\{", r"\}"), "v": ("|", "|"), "V": (r"\|", r"\|")}


def respelt(latex: str) -> str:
    """A notebook's formula in the LaTeX that the converter knows."""
    for pattern, replacement in RESPELLINGS.items():
        latex = re.sub(pattern, replacement, latex)
    for letter, (left, right) in BRACKETS.items():
        latex = latex.replace(rf"\begin{{{letter}matrix}}", rf"\left{left}\begin{{matrix}}")
        latex = latex.replace(rf"\end{{{letter}matrix}}", rf"\end{{matrix}}\right{right}")
    return latex.strip()


def mathml(latex: str, block: bool) -> str:
    """One formula, within a line or on a line of its own."""
    from latex2mathml.converter import convert_to_element

    # The library's own `convert` would write the `<` of `\text{a<b}` as markup. Its elements hold `&#x3C;` as text.
    formula = convert_to_element(respelt(latex), display="block" if block else "inline")
    for element in formula.iter():
        element.text = element.text and unescape(element.text)
    return tostring(formula, encoding="unicode", short_empty_elements=False)
