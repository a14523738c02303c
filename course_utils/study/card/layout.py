"""The card as one tall picture, as wide as a phone's screen. Each block becomes a list of strips, top to bottom."""

from __future__ import annotations

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from PIL import Image

from course_utils.messages import _
from course_utils.study.card.formulas import draw_formula
from course_utils.study.card.lettering import Piece, Style, lacking, words
from course_utils.study.card.page import Card, parse
from course_utils.study.rendering import BLOCKS

WIDTH, MARGIN, MAX_HEIGHT = 1080, 54, 30_000  # on a phone, 2.8 of these pixels make one of a web page's
TEXT, SMALL, GAP = 42, 33, 22
NAVY, GREY, RULE, CLEAR = "#1e3a8a", "#f1f5f9", "#cbd5e1", "#ffffff00"
HEADINGS = {"h1": 54, "h2": 52, "h3": 46, "h4": TEXT, "h5": TEXT, "h6": TEXT}
LOOKS: dict[str, dict[str, Any]] = {
    **dict.fromkeys(["b", "strong", "th"], {"bold": True}),
    **dict.fromkeys(["i", "em"], {"italic": True}),
    "s": {"struck": True},
    "a": {"colour": "#2563eb"},
    "mark": {"ground": "#fef08a"},
    "code": {"monospace": True, "ground": GREY, "size": SMALL},
    "sup": {"size": 28, "rise": 16},
    "sub": {"size": 28, "rise": -8},
}
# No line ends between these two: within a word, before closing punctuation, or after opening punctuation.
UNBREAKABLE = re.compile(r"[!-~][!-~]|.[，。、；：！？）】》”’,.;:!?)\xa0]|[（【《“‘(\[\xa0].")

Strips = Iterator[Image.Image]


def _blank(width: int, height: int, colour: str = CLEAR) -> Image.Image:
    return Image.new("RGBA", (width, height), colour)


def _framed(strip: Image.Image, width: int, left: int, colour: str = CLEAR) -> Image.Image:
    frame = _blank(width, strip.height, colour)
    frame.alpha_composite(strip, (left, 0))
    return frame


def _stacked(strips: Sequence[Image.Image], width: int) -> Image.Image:
    whole, top = _blank(width, sum(strip.height for strip in strips)), 0
    for strip in strips:
        whole.paste(strip, (0, top))
        top += strip.height
    return whole


def _scaled(piece: Piece, scale: float) -> Piece:
    size = (max(int(piece.image.width * scale), 1), max(int(piece.image.height * scale), 1))
    return replace(piece, image=piece.image.resize(size, Image.Resampling.LANCZOS), depth=round(piece.depth * scale))


def _length(pieces: Iterable[Piece]) -> int:
    return sum(piece.image.width for piece in pieces)


def _line(pieces: Sequence[Piece], width: int) -> Image.Image:
    above = max(piece.image.height - piece.depth for piece in pieces) + 4
    strip, left = _blank(width, above + max(0, *(piece.depth for piece in pieces)) + 4), 0
    for piece in pieces:
        strip.paste(piece.image, (left, above + piece.depth - piece.image.height))
        left += piece.image.width
    return strip


def _lines(pieces: Iterable[Piece], width: int, keep_spaces: bool = False) -> Strips:
    """Pieces wrapped into lines. A formula or a picture that is too wide is made smaller, and never cut."""
    line: list[Piece] = []
    for piece in pieces:
        if piece.image.width > width:
            piece = _scaled(piece, width / piece.image.width)
        if line or keep_spaces or piece.text != " ":
            line.append(piece)
        while _length(line) > width and line[-1].text != " ":
            joints = [before.text[-1:] + after.text[:1] for before, after in zip(line, line[1:])]
            free = [index for index, joint in enumerate(joints, 1) if not UNBREAKABLE.fullmatch(joint)]
            # A long link is better cut than moved whole to the next line.
            end = free[-1] if free and _length(line[free[-1] :]) < max(width / 2, 250) else len(line) - 1
            yield _line(line[:end], width)
            line = line[end:]
        if piece.text == "\n":
            yield _line(line, width)
            line = []
    if line:
        yield _line(line, width)


def _stands_alone(node: Any) -> bool:
    return bool(node.name == "math" and node.get("display") == "block")


def _column_widths(wanted: Sequence[int], width: int) -> list[int]:
    """Narrow columns get what they want, and the others share the rest."""
    given = list(wanted)
    for done, column in enumerate(sorted(range(len(wanted)), key=wanted.__getitem__)):
        given[column] = max(min(wanted[column], width // (len(wanted) - done)), 1)
        width -= given[column]
    return given


@dataclass
class Painter:
    """Draws the trees that `parse` gives, and notes what it could only name."""

    pictures: dict[str, bytes]
    named_only: list[str] = field(default_factory=list)

    def _picture(self, node: Any, style: Style) -> Iterator[Piece]:
        name = node.get("src", "")
        if name in self.pictures and not name.endswith(".svg"):
            picture = Piece(Image.open(io.BytesIO(self.pictures[name])).convert("RGBA"))
            yield _scaled(picture, min(2.0, (WIDTH - 2 * MARGIN) / picture.image.width, 2400 / picture.image.height))
        else:
            self.named_only.append(name)
            yield from words(f"[{node.get('alt') or name}]", style)

    def _inline(self, node: Any, style: Style) -> Iterator[Piece]:
        if node.name is None:
            yield from words(re.sub(r"[ \t\r\n]+", " ", node), style)
        elif node.name == "br":
            yield from words("\n", style)
        elif node.name == "img":
            yield from self._picture(node, style)
        elif node.name == "math" and (formula := draw_formula(node.text, style.size + 2, _stands_alone(node))):
            yield formula
        else:
            if node.name == "math":
                self.named_only.append(node.text)
            inner = replace(style, **LOOKS.get("code" if node.name == "math" else node.name, {}))
            for child in node.children:
                yield from self._inline(child, replace(inner, size=min(inner.size, style.size)))

    def _table(self, node: Any, width: int) -> Strips:
        rows = [cells for row in node("tr") if (cells := row(["th", "td"]))]
        count = max(map(len, rows), default=0)
        style, padding = Style(SMALL if count < 5 else 28), 20
        pieces = [[list(self._inline(cell, style)) for cell in row] for row in rows]
        wanted = [max(_length(row[column]) for row in pieces if column < len(row)) for column in range(count)]
        widths = _column_widths(wanted, width - padding * (count - 1))
        for row in pieces:
            cells = [_stacked(list(_lines(cell, room)), room) for cell, room in zip(row, widths)]
            strip, left = _blank(width, max(cell.height for cell in cells) + 12), 0
            for cell in cells:
                strip.paste(cell, (left, 6))
                left += cell.width + padding
            yield from (strip, _blank(width, 2, RULE))

    def _list(self, node: Any, width: int, style: Style) -> Strips:
        start = int(node["start"]) if re.fullmatch("[0-9]{1,9}", node.get("start", "")) else 1
        items = node("li", recursive=False)
        labels = [f"{number}." if node.name == "ol" else "•" for number in range(start, start + len(items))]
        indent = max((_length(words(label, style)) for label in labels), default=0) + 16
        for label, item in zip(labels, items):
            lines = list(self.contents(item, width - indent, style)) or [_blank(1, TEXT)]
            is_task = node.name == "ul" and item.text.lstrip().startswith(("☐", "☑"))  # its box is its bullet
            marker = _line(list(words(" " if is_task else label, style)), indent)
            first = _framed(
                _stacked([lines[0], _blank(1, max(marker.height - lines[0].height, 0))], width), width, indent
            )
            first.alpha_composite(marker)
            yield from (first, *(_framed(line, width, indent) for line in lines[1:]), _blank(width, 6))

    def _block(self, node: Any, width: int, style: Style) -> Strips:
        if width < WIDTH / 3:  # nested too deeply to indent any further
            yield from _lines(self._inline(node, style), width)
        elif node.name == "math":
            pieces = list(self._inline(node, style))
            left = max((width - _length(pieces)) // 2, 0)
            yield from (_framed(line, width, left) for line in (_blank(1, 8), *_lines(pieces, width), _blank(1, 8)))
        elif node.name in HEADINGS:
            yield _blank(width, GAP)
            yield from self.contents(node, width, Style(HEADINGS[node.name], NAVY, bold=True))
        elif node.name in ("ul", "ol"):
            yield from self._list(node, width, style)
        elif node.name == "table":
            yield from self._table(node, width)
        elif node.name == "hr":
            yield _blank(width, 2, RULE)
        elif node.name == "pre":
            pieces = list(words(node.text.rstrip("\n").expandtabs(4), Style(SMALL, monospace=True)))
            lines = (_blank(1, 14), *_lines(pieces, width - 36, keep_spaces=True), _blank(1, 14))
            yield from (_framed(line, width, 18, GREY) for line in lines)
        elif node.name == "blockquote":
            for line in self.contents(node, width - 36, replace(style, colour="#475569")):
                strip = _framed(line, width, 36)
                strip.paste(RULE, (0, 0, 8, strip.height))
                yield strip
        else:
            yield from self.contents(node, width, style)

    def contents(self, node: Any, width: int, style: Style) -> Strips:
        """The children of a node: blocks with a gap between them, and the text among them in lines."""
        pieces: list[Piece] = []
        gap: list[Image.Image] = []
        for child in node.children:
            if child.name in BLOCKS or child.name == "li" or _stands_alone(child):
                yield from _lines(pieces, width)
                yield from (*gap, *self._block(child, width, style))
                pieces, gap = [], [_blank(width, GAP)]
            else:
                pieces += self._inline(child, style)
        yield from _lines(pieces, width)


def _header(card: Card, width: int) -> Strips:
    yield _blank(width, MARGIN)
    yield from _lines(words(" ".join(card.title.split()), Style(62, "white", NAVY, bold=True)), width)
    yield _blank(width, GAP)
    for label, value in card.facts.items():
        name, text = Style(SMALL, "#bfdbfe", NAVY), Style(SMALL, "white", NAVY)
        yield from _lines([*words(f"{label}  ", name), *words(" ".join(value.split()), text)], width)
    yield _blank(width, MARGIN)


def as_png(card: Card) -> tuple[bytes, list[str]]:
    """The card as a PNG file, and a remark on each thing that it does not show as the post does."""
    painter, width, remarks = Painter(card.pictures), WIDTH - 2 * MARGIN, []
    strips = [_framed(strip, WIDTH, MARGIN, NAVY) for strip in _header(card, width)]
    height = sum(strip.height for strip in strips)
    blocks = (painter.contents(parse(block), width, Style(TEXT)) for block in card.blocks)
    for strip in (strip for block in blocks for part in ([_blank(width, GAP)], block) for strip in part):
        if (height := height + strip.height) > MAX_HEIGHT:
            remarks.append(_("The notes are too long for one picture. The post and card.html have the rest."))
            strips += [_framed(line, WIDTH, MARGIN, GREY) for line in _lines(words(remarks[0], Style(SMALL)), width)]
            break
        strips.append(_framed(strip, WIDTH, MARGIN, "white"))
    footer = painter.contents(parse(card.footer), width, Style(SMALL, "#64748b"))
    strips += [_framed(strip, WIDTH, MARGIN, "white") for strip in (_blank(1, MARGIN), *footer)]
    whole = _stacked([*strips, _blank(WIDTH, MARGIN, "white")], WIDTH)
    whole.convert("RGB").save(png := io.BytesIO(), "png")
    if characters := lacking("".join([card.title, *card.facts.values(), *card.blocks])):
        remarks.append(_("No font on this computer has {characters}, so card.png shows □.", characters=characters))
    if painter.named_only:
        remarks.append(
            _("card.png can't draw these, and gives them as text: {names}", names="  ".join(painter.named_only))
        )
    return png.getvalue(), remarks
