"""Boxes, arrows and grids as SVG, in the one style of the course's diagrams.

Positions are in pixels from the top left, and a shape is placed by its centre. A picture has its own white ground,
so it reads the same on a dark page. Text that does not fit is an error, in either language.
"""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape

from course_utils.errors import CourseError

Point = tuple[float, float]
WIDTH, TEXT_SIZE, SMALLEST_TEXT = 760, 15, 13
FONTS = (  # not a message
    "Helvetica, Arial, 'Liberation Sans', 'PingFang SC', 'Microsoft YaHei', 'Noto Sans CJK SC', sans-serif"
)
COLOURS = {  # fill and line. Each keeps its meaning in every diagram
    "blue": ("#dbeafe", "#2563eb"),  # data and tensors
    "orange": ("#ffedd5", "#c2570c"),  # layers with weights to learn
    "grey": ("#f1f5f9", "#64748b"),  # steps without weights; frozen parts; padding
    "green": ("#dcfce7", "#15803d"),  # results
    "red": ("#fee2e2", "#dc2626"),  # the loss, gradients and traps
    "purple": ("#ede9fe", "#7c3aed"),  # a second kind of data
    "yellow": ("#fef9c3", "#a16207"),  # the part to look at
    "ink": ("#ffffff", "#1e293b"),
}


def text_width(line: str, size: float) -> float:
    """About how wide a line is drawn. It errs on the wide side, since fonts differ between systems."""

    def share(character: str) -> float:
        if unicodedata.east_asian_width(character) in "WF":
            return 1.0
        if character in " .,:;'()[]|!iljtfr/-":
            return 0.32
        return 0.72 if character.isupper() or character in "mw%→←" else 0.56

    return size * sum(map(share, line))


@dataclass(frozen=True)
class Box:
    """Where a shape was drawn: its centre and size."""

    x: float
    y: float
    width: float
    height: float

    @property
    def top(self) -> Point:
        return self.x, self.y - self.height / 2

    @property
    def bottom(self) -> Point:
        return self.x, self.y + self.height / 2

    @property
    def left(self) -> Point:
        return self.x - self.width / 2, self.y

    @property
    def right(self) -> Point:
        return self.x + self.width / 2, self.y

    def edge_towards(self, point: Point) -> Point:
        """Where a line from the centre to `point` leaves the box."""
        across, down = point[0] - self.x, point[1] - self.y
        beyond = max(abs(across) / (self.width / 2), abs(down) / (self.height / 2))
        return self.x + across / beyond, self.y + down / beyond


class Canvas:
    """One picture. `translate` gives each label in the edition's language."""

    def __init__(self, translate: Callable[[str], str]) -> None:
        self.translate = translate
        self.parts: list[str] = []
        self.height = 0.0

    def _cover(self, box: Box, label: str = "") -> Box:
        if box.left[0] < 2 or box.right[0] > WIDTH - 2 or box.top[1] < 2:
            raise CourseError("{label!r} at {box} runs off the picture.", label=label, box=box)
        self.height = max(self.height, box.bottom[1])
        return box

    def text(
        self,
        x: float,
        y: float,
        label: str,
        colour: str = "ink",
        *,
        size: float = TEXT_SIZE,
        align: str = "middle",
        bold: bool = False,
        room: float = WIDTH,
    ) -> Box:
        """Lines of text around the height `y`. `align` says where `x` is: their "start", "middle" or "end"."""
        lines = self.translate(label).split("\n")
        width = max(text_width(line, size) for line in lines) * (1.06 if bold else 1)
        if width > room or size < SMALLEST_TEXT:
            raise CourseError("{lines} needs more room, or is too small to read.", lines=lines)
        weight = "bold" if bold else "normal"
        for index, line in enumerate(lines):
            baseline = y + size * (0.35 + 1.3 * (index - (len(lines) - 1) / 2))
            self.parts.append(
                f'<text x="{x:.1f}" y="{baseline:.1f}" font-size="{size:g}" text-anchor="{align}" '
                f'font-weight="{weight}" fill="{COLOURS[colour][1]}">{escape(line)}</text>'
            )
        centre = x + {"start": width / 2, "middle": 0, "end": -width / 2}[align]
        return self._cover(Box(centre, y, width, 1.3 * size * len(lines)), label)

    def box(
        self,
        x: float,
        y: float,
        label: str = "",
        colour: str = "blue",
        *,
        width: float = 120,
        height: float = 44,
        size: float = TEXT_SIZE,
        corner: float = 7,
        dashed: bool = False,
    ) -> Box:
        """A box with a label in it. A `corner` of half its height makes it round."""
        fill, line = COLOURS[colour]
        dashes = ' stroke-dasharray="6 4"' if dashed else ""
        self.parts.append(
            f'<rect x="{x - width / 2:.1f}" y="{y - height / 2:.1f}" width="{width:.1f}" height="{height:.1f}" '
            f'rx="{corner:g}" fill="{fill}" stroke="{line}" stroke-width="1.3"{dashes}/>'
        )
        if label:
            self.text(x, y, label, size=size, room=width - 3)
        return self._cover(Box(x, y, width, height), label)

    def frame(self, x: float, y: float, title: str, width: float, height: float) -> Box:
        """A dashed outline around a group, with a title in its corner. Draw it before what it holds."""
        box = self.box(x, y, colour="ink", width=width, height=height, corner=10, dashed=True)
        self.text(box.left[0] + 10, box.top[1] + 16, title, align="start", bold=True, size=14, room=width - 14)
        return box

    def row(
        self,
        left: float,
        y: float,
        labels: Sequence[object],
        colours: str | Sequence[str] = "blue",
        *,
        width: float = 34,
        height: float = 30,
        size: float = 14,
    ) -> list[Box]:
        """Cells side by side, from the edge `left`: tokens, or one row of a matrix. Give one colour, or one each."""
        each = [colours] * len(labels) if isinstance(colours, str) else colours
        return [
            self.box(
                left + (index + 0.5) * width, y, str(label), colour, width=width, height=height, size=size, corner=2
            )
            for index, (label, colour) in enumerate(zip(labels, each))
        ]

    def line(self, *stops: Box | Point, colour: str = "ink", dashed: bool = False) -> list[Point]:
        """A line through these points. At a box it ends on the edge."""
        centres = [(stop.x, stop.y) if isinstance(stop, Box) else stop for stop in stops]
        points = list(centres)
        for end, neighbour in ((0, 1), (-1, -2)):
            if isinstance(stop := stops[end], Box):
                points[end] = stop.edge_towards(centres[neighbour])
        for point in points:
            self._cover(Box(*point, 0, 0))
        dashes = ' stroke-dasharray="5 4"' if dashed else ""
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        self.parts.append(
            f'<polyline points="{path}" fill="none" stroke="{COLOURS[colour][1]}" stroke-width="1.4"{dashes}/>'
        )
        return points

    def arrow(self, *stops: Box | Point, colour: str = "ink", dashed: bool = False) -> None:
        """A `line` with a head at its end."""
        (before_x, before_y), (x, y) = self.line(*stops, colour=colour, dashed=dashed)[-2:]
        angle = math.degrees(math.atan2(y - before_y, x - before_x))
        self.parts.append(
            f'<path d="M0,0 L-9,-4.5 L-9,4.5 Z" fill="{COLOURS[colour][1]}" '
            f'transform="translate({x:.1f} {y:.1f}) rotate({angle:.1f})"/>'
        )

    def chain(self, *boxes: Box, colour: str = "ink") -> None:
        """An arrow from each box to the next."""
        for source, target in zip(boxes, boxes[1:]):
            self.arrow(source, target, colour=colour)

    def svg(self) -> str:
        """The picture, as tall as what was drawn."""
        height = math.ceil(self.height) + 14
        opening = (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
            f'viewBox="0 0 {WIDTH} {height}" font-family="{FONTS}">'
        )
        ground = f'<rect width="{WIDTH}" height="{height}" rx="8" fill="#ffffff"/>'
        return "\n".join([opening, ground, *self.parts, "</svg>", ""])
