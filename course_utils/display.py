"""Showing text in notebooks: highlights, tokens and tables as escaped HTML, and Chinese in plots."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape

from course_utils.files import bundled

COLOURS = ("#e5e7eb", "#dbeafe", "#fef08a", "#fdba74", "#bbf7d0", "#fbcfe8")
# These classes keep MathJax away from a user's dollar signs.
_PLAIN = 'class="tex2jax_ignore mathjax_ignore"'


@dataclass(frozen=True)
class Shown:
    """HTML for a notebook, with plain text for everywhere else."""

    html: str
    text: str

    def _repr_html_(self) -> str:
        return self.html

    def __repr__(self) -> str:
        return self.text


def marked(text: str, start: int, end: int) -> str:
    """An HTML paragraph with `text[start:end]` highlighted."""
    return f"<p {_PLAIN}>{escape(text[:start])}<mark>{escape(text[start:end])}</mark>{escape(text[end:])}</p>"


def highlight(text: str, start: int, end: int) -> Shown:
    """A text with one span highlighted."""
    return Shown(marked(text, start, end), f"{text[:start]}【{text[start:end]}】{text[end:]}")


def chips(tokens: Iterable[str], kinds: Iterable[int] | None = None, legend: Sequence[str] = ()) -> Shown:
    """Tokens side by side, coloured by kind. `legend` names kinds 0, 1, 2 and so on."""

    def row(items: Iterable[tuple[str, int]]) -> str:
        style = "color:#111;padding:1px 3px;margin:1px;border-radius:3px;display:inline-block"
        return "".join(
            f'<span style="background:{COLOURS[k % len(COLOURS)]};{style}">{escape(t)}</span>' for t, k in items
        )

    words = list(tokens)
    body = row(zip(words, [0] * len(words) if kinds is None else kinds))
    key = f"<br><small>{row((name, kind) for kind, name in enumerate(legend))}</small>" if legend else ""
    return Shown(f"<div {_PLAIN}>{body}{key}</div>", " ".join(words))


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> Shown:
    """A small table. Format numbers before passing them."""
    cells = [[str(cell) for cell in row] for row in (header, *rows)]
    lines = (
        "".join(f'<{tag} style="text-align:left">{escape(cell)}</{tag}>' for cell in row)
        for tag, row in zip(["th", *["td"] * len(cells)], cells)
    )
    html = f"<table {_PLAIN}>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"
    return Shown(html, "\n".join(" | ".join(row) for row in cells))


def use_chinese_font() -> None:
    """Let matplotlib, which ships no Chinese font, fall back on the course's: the 3,755 common characters."""
    from matplotlib import font_manager, rcParams

    file = str(bundled("data") / "fonts" / "NotoSansSC-subset.otf")
    name = font_manager.FontProperties(fname=file).get_name()
    if name not in rcParams["font.family"]:
        font_manager.fontManager.addfont(file)
        rcParams["font.family"] = [*rcParams["font.family"], name]
