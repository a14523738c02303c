"""The card's Markdown as a tree of harmless HTML, and that tree as a page that needs no other file."""

from __future__ import annotations

import base64
import io
import mimetypes
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import jinja2

from course_utils.messages import language
from course_utils.study.card.formulas import draw_formula
from course_utils.study.rendering import rendered

FORMULA_SIZE = 54  # pixels to the em: three times the page's, to be sharp on a phone


@dataclass(frozen=True)
class Card:
    """`blocks` are Markdown, and name their pictures by the keys of `pictures`."""

    title: str
    facts: dict[str, str]
    blocks: list[str]
    pictures: dict[str, bytes]
    footer: str = ""


def _formula(latex: str, alone: bool) -> str:
    return f'<math display="{"block" if alone else "inline"}">{escape(latex)}</math>'


def parse(markdown: str) -> Any:
    """One block as a tree. A formula is a `<math>` that holds its LaTeX."""
    return rendered(markdown, _formula)


def _embedded(content: bytes, name: str) -> str:
    return f"data:{mimetypes.guess_type(name)[0]};base64,{base64.b64encode(content).decode()}"


def _self_contained(tree: Any, pictures: dict[str, bytes]) -> str:
    for image in tree("img"):
        if (name := image.get("src", "")) in pictures:
            image["src"] = _embedded(pictures[name], name)
        else:  # on the web, where the page may not reach
            image.replace_with(f"[{image.get('alt', '')} {name}]")
    for formula in tree("math"):
        alone = formula.get("display") == "block"
        piece = draw_formula(formula.text, FORMULA_SIZE, alone)
        if piece is None:
            formula.name, formula.attrs = "code", {}
            continue
        piece.image.save(png := io.BytesIO(), "png")
        style = f"width:{piece.image.width / 3:.1f}px;vertical-align:{-piece.depth / 3:.1f}px"
        source = _embedded(png.getvalue(), "formula.png")
        formula.replace_with(tree.new_tag("img", attrs={"class": "alone" * alone, "src": source, "style": style}))
    return str(tree)


def as_html(card: Card) -> str:
    """The card as one page."""
    environment = jinja2.Environment(autoescape=True, loader=jinja2.FileSystemLoader(Path(__file__).parent))
    body = "".join(_self_contained(parse(block), card.pictures) for block in card.blocks)
    template = environment.get_template("card.html")
    return template.render(card=card, body=body, footer=str(parse(card.footer)), lang=language())
