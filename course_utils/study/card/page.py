"""The card's Markdown as a tree of harmless HTML, and that tree as a page that needs no other file."""

from __future__ import annotations

import base64
import io
import mimetypes
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import mistune
from bs4 import BeautifulSoup, NavigableString

from course_utils.messages import language
from course_utils.study.card.formulas import draw_formula
from course_utils.study.markup import CODE_OR_FORMULA, formula_of

TAGS = {
    *("p", "div", "center", "h1", "h2", "h3", "h4", "h5", "h6", "ul", "ol", "li", "blockquote", "pre", "hr"),
    *("table", "tr", "th", "td", "a", "b", "strong", "i", "em", "s", "del", "code", "mark", "sub", "sup", "br", "img"),
}
ATTRIBUTES = {"ol": ["start"], "img": ["src", "alt"]}
STAND_IN = re.compile("(\ue000[0-9]+\ue001)")  # for a formula, while Markdown reads the rest
FORMULA_SIZE = 54  # pixels to the em: three times the page's, to be sharp on a phone


@dataclass(frozen=True)
class Card:
    """`blocks` are Markdown, and name their pictures by the keys of `pictures`."""

    title: str
    facts: dict[str, str]
    blocks: list[str]
    pictures: dict[str, bytes]
    footer: str = ""


def _harmless(html: str) -> Any:
    """Notes may hold HTML. As in a notebook, what it says is shown, and nothing in it runs."""
    tree: Any = BeautifulSoup(html, "html.parser")
    for node in list(tree.descendants):
        if node.name is None:
            if type(node) is not NavigableString:  # a comment, or the text of a script or a style sheet
                node.extract()
        elif node.name == "input":
            node.replace_with("☑ " if node.has_attr("checked") else "☐ ")
        elif node.name not in TAGS:
            node.unwrap()
        elif node.name == "a" and re.match("https?://", node.get("href", "")):
            node.attrs = {"href": node["href"]}
        else:
            node.attrs = {name: node[name] for name in ATTRIBUTES.get(node.name, []) if node.has_attr(name)}
    return tree


def parse(markdown: str) -> Any:
    """One block as a tree. A formula is a `<math>` that holds its LaTeX."""
    formulas: dict[str, re.Match[str]] = {}

    def set_aside(found: re.Match[str]) -> str:
        if not formula_of(found):
            return found[0]
        formulas[stand_in := f"\ue000{len(formulas)}\ue001"] = found
        return stand_in

    to_html = mistune.create_markdown(escape=False, plugins=["table", "strikethrough", "task_lists"])
    tree = _harmless(str(to_html(CODE_OR_FORMULA.sub(set_aside, markdown))))
    for text in tree.find_all(string=STAND_IN):
        parts = []
        for part in STAND_IN.split(text):
            formula = formula_of(formulas[part]) if part in formulas else None
            if formula and not text.find_parent(["pre", "code"]):
                parts.append(tree.new_tag("math", display="block" if formula[1] else "inline", string=formula[0]))
            else:
                parts.append(formulas[part][0] if formula else part)
        text.replace_with(*parts)
    return tree


def _embedded(content: bytes, name: str) -> str:
    return f"data:{mimetypes.guess_type(name)[0]};base64,{base64.b64encode(content).decode()}"


def _self_contained(tree: Any, pictures: dict[str, bytes]) -> str:
    for image in tree("img"):
        if (name := image.get("src", "")) in pictures:
            image["src"] = _embedded(pictures[name], name)
        else:  # on the web, where the page may not reach
            image.replace_with(f"[{image.get('alt', '')} {name}]")
    for formula in tree("math"):
        alone = formula["display"] == "block"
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
