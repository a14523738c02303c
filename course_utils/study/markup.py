"""Markdown as a notebook reads it: where its code and formulas are, and how to write text that stays text."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

# Whichever begins first wins, so a dollar sign in code opens no formula. A fence that is left open runs to the end.
# "From $5 to $10" gives two prices.
CODE_OR_FORMULA = re.compile(
    r"""
      (?P<fenced> ^[ \t>]* (?P<fence>`{3,}(?=[^`\n]*$)|~{3,})
        .*? (?: (?P<closed>\n[ \t>]*(?P=fence)[`~]*[ \t]*$) | \Z ) )
    | (?P<code> (?P<ticks>`+) (?!`) (?:(?!\n\n).)+? (?<!`) (?P=ticks) (?!`) )
    | \$\$ (?P<block> (?:(?!\n\n).)+? ) \$\$
    | \\\\\[ (?P<bracketed> (?:(?!\n\n).)+? ) \\\\\]
    | \\\\\( (?P<parenthesised> (?:(?!\n\n).)+? ) \\\\\)
    | (?P<environment> \\begin\{(?P<name>[a-z]+\*?)\} .+? \\end\{(?P=name)\} )
    | (?P<escaped> \\[\\$`] )
    | \$ (?P<inline> (?:\\.|(?!\n\n)[^$\\`])+ ) \$ (?!\d)
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)  # not a message
FORMULA_KINDS = {"block": True, "bracketed": True, "environment": True, "parenthesised": False, "inline": False}


def formula_of(found: re.Match[str]) -> tuple[str, bool] | None:
    """For a match of `CODE_OR_FORMULA` that is a formula: its LaTeX, and whether it has a line to itself."""
    return next(((found[kind], alone) for kind, alone in FORMULA_KINDS.items() if found[kind]), None)


def outside_code(pattern: re.Pattern[str], replace: Callable[[re.Match[str]], str], text: str) -> str:
    """`pattern.sub`, but for the matches that begin in code."""
    spans = [found.span() for found in CODE_OR_FORMULA.finditer(text) if found["fenced"] or found["code"]]
    return pattern.sub(lambda hit: hit[0] if any(a <= hit.start() < b for a, b in spans) else replace(hit), text)


def with_dollars(text: str) -> str:
    """Each formula between dollar signs. A notebook knows three more ways to mark one, and blogs don't."""

    def marked(found: re.Match[str]) -> str:
        formula = formula_of(found)
        if not formula or found[0].startswith("$"):
            return found[0]
        dollars = "$$" if formula[1] else "$"
        return dollars + re.sub(r"\n\s*\n", "\n", formula[0].strip()) + dollars

    return CODE_OR_FORMULA.sub(marked, text)


def closed(text: str) -> str:
    """A cell's text with its last fence closed, as the cell's end closes it, so that other text can follow."""
    fences = [found["fence"] for found in CODE_OR_FORMULA.finditer(text) if found["fenced"] and not found["closed"]]
    return "\n".join([text, *fences])


def literal(text: str) -> str:
    """One line of text, which Markdown will show as it is."""
    escaped = re.sub(r"([\\`*_$~])", r"\\\1", " ".join(text.split())).replace("&", "&amp;").replace("<", "&lt;")
    # A link is broken at its middle, since many editors take a backslash before a bracket for the start of a formula.
    return re.sub(r"\](?=[(\[:])", "&#93;", escaped)


def fenced(text: str, kind: str = "text") -> str:
    """A block of code or output."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{kind}\n{text}\n{fence}"


def table(rows: Sequence[Sequence[str]]) -> str:
    """A table whose first row is its header."""
    width = max(map(len, rows))
    cells = [[literal(cell).replace("|", "&#124;") for cell in row] + [""] * (width - len(row)) for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in [cells[0], ["---"] * width, *cells[1:]])
