"""Words as small pictures, each character in the first font that has it."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import matplotlib
from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFont

from course_utils.files import bundled

INK = "#1f2937"
MISSING = "□"
# Between characters of an emoji, these choose a variant or join them. Without them each part is drawn by itself.
INVISIBLE = re.compile("[\0-\x08\x0b-\x1f\u200b-\u200d\u20e3\ufe0e\ufe0f\U0001f3fb-\U0001f3ff]")


@dataclass(frozen=True)
class Font:
    """A file, which Pillow looks for among the system's fonts. One made of bitmaps comes in its `only_size`."""

    file: str
    index: int = 0
    only_size: int = 0


DEJAVU = Path(matplotlib.get_data_path(), "fonts", "ttf")
LATIN, MONOSPACE = Font(str(DEJAVU / "DejaVuSans.ttf")), Font(str(DEJAVU / "DejaVuSansMono.ttf"))
COMMON_CHINESE = Font(str(bundled("data") / "fonts" / "NotoSansSC-subset.otf"))
FONTS = (  # not a message
    COMMON_CHINESE,
    # Emoji, on Windows, macOS and Linux
    Font("seguiemj.ttf"),
    Font("Apple Color Emoji.ttc", only_size=160),
    Font("NotoColorEmoji.ttf", only_size=109),
    LATIN,  # it has many symbols too, and some faces
    # The rarer Chinese characters, on the same three
    Font("msyh.ttc"),
    Font("simsun.ttc"),
    Font("simsunb.ttf"),
    Font("Hiragino Sans GB.ttc"),
    Font("Songti.ttc"),
    Font("NotoSansCJK-Regular.ttc", index=2),
    Font("wqy-microhei.ttc"),
    Font("wqy-zenhei.ttc"),
    Font("DroidSansFallbackFull.ttf"),
)


@dataclass(frozen=True)
class Style:
    """How text is drawn. `size` is in pixels."""

    size: int
    colour: str = INK
    ground: str = "#ffffff00"
    bold: bool = False
    italic: bool = False
    struck: bool = False
    monospace: bool = False
    rise: int = 0


@dataclass(frozen=True)
class Piece:
    """A word, a formula or a picture within a line. `depth` of its rows lie below the baseline."""

    image: Image.Image
    depth: int = 0
    text: str = ""


@cache
def _sized(font: Font, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(font.file, font.only_size or size, font.index)


@cache
def _characters(font: Font) -> frozenset[int]:
    try:
        with TTFont(_sized(font, 20).path, fontNumber=font.index, lazy=True) as tables:
            return frozenset(tables.getBestCmap())
    except OSError:  # another system's font
        return frozenset()


def font_for(character: str, monospace: bool = False) -> Font | None:
    """The first font on this computer that has a character."""
    is_plain = character < "⌀"  # letters, digits, punctuation and arrows, some of which an emoji font has too
    fonts = (MONOSPACE if monospace else LATIN, *FONTS) if is_plain else FONTS
    return next((font for font in fonts if ord(character) in _characters(font)), None)


def _draw(text: str, font: Font, style: Style) -> Piece:
    size = font.only_size or style.size
    face, baseline, height = _sized(font, size), round(1.05 * size), round(1.35 * size)
    extra = max(size // 28, 1) if style.bold else 0  # the shipped font has one weight, so bold is drawn over again
    image = Image.new("RGBA", (max(math.ceil(face.getlength(text)) + extra, 1), height), style.ground)
    pen = ImageDraw.Draw(image)
    for left in range(extra + 1):
        pen.text((left, baseline), text, style.colour, face, "ls", embedded_color=True)
    if style.struck:
        pen.line([(0, baseline - size // 3), (image.width, baseline - size // 3)], style.colour, 2)
    if style.italic and text.isascii():
        slanted = (image.width + size // 8, height)
        shear = (1, 0.18, -0.18 * baseline, 0, 1, 0)
        image = image.transform(slanted, Image.Transform.AFFINE, shear, Image.Resampling.BICUBIC)
    scale = style.size / size
    image = image.resize((max(round(image.width * scale), 1), round(height * scale)), Image.Resampling.LANCZOS)
    return Piece(image, round((height - baseline) * scale) - style.rise, text)


def words(text: str, style: Style) -> Iterator[Piece]:
    """Pieces between which a line may break: Chinese characters, spaces, and words or parts of long ones."""
    for word in re.findall(r"[!-~]{1,10}|.", INVISIBLE.sub("", text), re.DOTALL):
        if word == "\n":
            yield Piece(Image.new("RGBA", (0, style.size)), text=word)
            continue
        for font, run in itertools.groupby(word, lambda character: font_for(character, style.monospace)):
            yield _draw("".join(run), font, style) if font else next(words(MISSING, style))


def lacking(text: str) -> str:
    """The characters of a text that no font here has."""
    return "".join(c for c in dict.fromkeys(INVISIBLE.sub("", text)) if not c.isspace() and not font_for(c))
