"""LaTeX as a picture. ziamath sets it as outlines, which matplotlib's renderer fills."""

from __future__ import annotations

import math
import re
from functools import cache
from typing import Any

import numpy as np
import ziamath
from fontTools.pens.recordingPen import RecordingPen
from fontTools.svgLib.path import parse_path
from fontTools.ttLib import TTFont
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.path import Path
from matplotlib.transforms import Affine2D
from PIL import Image
from ziafont.fonttypes import BBox
from ziafont.glyph import SimpleGlyph
from ziafont.svgpath import Cubic, Lineto, Moveto, Point
from ziamath.tex import tex2mml

from course_utils.study.card.lettering import COMMON_CHINESE, INK, Piece
from course_utils.study.formulas import respelt

STEPS = {"moveTo": Path.MOVETO, "lineTo": Path.LINETO, "qCurveTo": Path.CURVE3, "curveTo": Path.CURVE4}
# Without `\left`, a bracket or a bar keeps its size. ziamath would stretch it without bound.
FENCE = re.compile(r"<(m[io])>(?=‖|&#x0*(2[89]|5[BD]|7[BCD]|2016|222[35]|230[89AB]|27E[89]);)")
MAX_PIXELS = 20_000_000


@cache
def _chinese_glyph(character: str, maths_font: Any) -> SimpleGlyph:
    """A character of the course's font, which is of a kind that ziamath can't open. It is as wide as a dash."""
    with TTFont(COMMON_CHINESE.file, lazy=True) as font:
        font.getGlyphSet()[font.getBestCmap()[ord(character)]].draw(pen := RecordingPen())
    kinds = {"moveTo": Moveto, "lineTo": Lineto, "curveTo": Cubic}
    steps = [kinds[step](*(Point(*point) for point in points)) for step, points in pen.value if step in kinds]
    return SimpleGlyph(maths_font.glyphindex("—"), steps, BBox(0, 1000, -120, 880), maths_font)


@cache
def _set_up() -> None:
    """Have ziamath write each outline in place, and know Chinese, as in `\\text{准确率}`."""
    ziamath.config.svg2 = False
    font: Any = ziamath.zmath.loadedfonts["default"]
    usual = font.glyph
    font.glyph = lambda character: usual(character) if font.glyphindex(character) else _chinese_glyph(character, font)


def _outline(element: Any) -> Path:
    if element.tag == "rect":  # a fraction's bar, or a frame
        x, y, width, height = (float(element.get(name)) for name in ("x", "y", "width", "height"))
        return Path.unit_rectangle().transformed(Affine2D().scale(width, height).translate(x, y))
    parse_path(element.get("d"), pen := RecordingPen())
    steps = [(point, STEPS[step]) for step, points in pen.value if step in STEPS for point in points]
    return Path([point for point, _code in steps], [code for _point, code in steps])


def draw_formula(latex: str, size: int, alone: bool) -> Piece | None:
    """A formula at `size` pixels to the em, or None if it can't be set."""
    _set_up()
    try:
        mathml = FENCE.sub(r'<\1 stretchy="false">', tex2mml(respelt(latex), inline=not alone))
        # ziamath's own gaps let a matrix's columns run together, and a derivation's lines touch.
        mathml = mathml.replace("<mtable>", '<mtable columnspacing="0.9em">').replace('"3pt"', '"0.5em"')
        svg = ziamath.Math(mathml, size=size, margin=size / 10).svgxml()
    except Exception:  # the parser has errors of many kinds, with no common base
        return None
    left, top, width, height = map(float, svg.attrib["viewBox"].split())
    if not (width >= 1 and height >= 1 and width * height < MAX_PIXELS):
        return None
    canvas = RendererAgg(math.ceil(width), math.ceil(height), 72)
    to_canvas = Affine2D().translate(-left, -top - height).scale(1, -1)
    for element in svg.iter():  # a tall bracket or a brace is a group of parts
        if element.tag in ("path", "rect"):
            brush, is_line = canvas.new_gc(), "stroke" in element.attrib
            brush.set_linewidth(size / 25 if is_line else 0)
            brush.set_snap(False)
            canvas.draw_path(brush, _outline(element), to_canvas, None if is_line else to_rgba(INK))
    return Piece(Image.fromarray(np.array(canvas.buffer_rgba())), round(top + height))
