"""A notebook's results and notes as Markdown, with their pictures taken out as files, and nothing private left in."""

from __future__ import annotations

import base64
import io
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from bs4 import BeautifulSoup
from PIL import Image, ImageOps

from course_utils.errors import CourseError
from course_utils.files import check_input
from course_utils.study import markup
from course_utils.study.notebooks import printed_lines, without_our_words
from course_utils.study.privacy import scrub

MAX_LINES, MAX_WIDTH = 30, 400  # of what one cell printed
MAX_PICTURE_BYTES = 30 * 2**20
PICTURE = re.compile(
    r"""
      !\[ (?P<alt>[^\]]*) \]
      \( \s* (?: <(?P<angled>[^>\n]+)> | (?P<plain>(?:[^\s()]|\([^\s()]*\))+) ) (?:\s+"[^"]*")? \s* \)
    | <img\b [^>]*? \bsrc \s*=\s* (?: (?P<quote>["']) (?P<quoted>.+?) (?P=quote) | (?P<bare>[^\s>]+) ) [^>]* >
    """,
    re.VERBOSE | re.IGNORECASE,
)  # not a message


def _without_references(text: str) -> str:
    """`![a][b]` as `![a](address)`. A line `[b]: address` is how blogs advise embedding a picture."""
    for line, label, address in re.findall(r"(?m)^(\[([^\]\n]+)\]: *(\S+) *)$", text):
        use = re.compile(rf"(!\[[^\]]*\])\[{re.escape(label)}\]")
        if use.search(text):
            text = use.sub(r"\1(" + address.replace("\\", r"\\") + ")", text.replace(line, ""))
    return text


def _postable(content: bytes) -> tuple[bytes, str]:
    """A picture and its suffix. A photo loses its EXIF data, which tells where it was taken."""
    if re.match(rb"\s*(<\?xml[^>]*>\s*)?(<!DOCTYPE[^>]*>\s*)?(<!--.*?-->\s*)?<svg", content, re.S):  # not a message
        return content, "svg"
    image = Image.open(io.BytesIO(content))
    image.load()
    if image.format in ("PNG", "JPEG", "GIF") and not image.getexif():
        return content, image.format.lower()
    kind, mode = ("jpeg", "RGB") if image.format in ("JPEG", "MPO") else ("png", "RGBA")
    upright, cleaned = ImageOps.exif_transpose(image).convert(mode), io.BytesIO()
    upright.info.clear()
    upright.save(cleaned, kind, quality=92)
    return cleaned.getvalue(), kind


@dataclass
class Quoter:
    """Quotes the cells of one notebook, and collects the pictures, those it could not find, and what it hid."""

    file: Path
    workspace: Path
    lesson: str
    accounts: frozenset[str] = frozenset()  # the names that paths anywhere in the notes give away
    pictures: dict[str, bytes] = field(default_factory=dict)
    lost: list[str] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)

    def _public(self, text: str) -> str:
        text, hidden = scrub(text, self.workspace, self.accounts)
        self.hidden += hidden
        return text

    def _markdown(self, text: str) -> str:
        return markup.closed(markup.with_dollars(self._public(text)))

    def _keep(self, content: bytes, alt: str = "") -> str:
        content, suffix = _postable(content)
        name = f"lesson-{self.lesson}-{len(self.pictures) + 1}.{suffix}"
        self.pictures[name] = content
        return f"![{alt}]({name})"

    def _load(self, address: str, cell: Any) -> bytes:
        if address.startswith("data:"):
            return base64.b64decode(address.partition(",")[2])
        if address.startswith("attachment:"):
            attachments, name = cell.get("attachments", {}), address.removeprefix("attachment:")
            (data,) = (attachments.get(name) or attachments[unquote(name)]).values()
            return data.encode() if data.lstrip().startswith("<") else base64.b64decode(data)
        file = (self.file.parent / unquote(address)).resolve()
        file.relative_to(self.workspace.resolve())  # JupyterLab shows nothing from outside, so neither do we
        return check_input(file, MAX_PICTURE_BYTES).read_bytes()

    def _picture(self, found: re.Match[str], cell: Any) -> str:
        address = found["angled"] or found["plain"] or found["quoted"] or found["bare"]
        if re.match("https?://", address, re.I):
            return found[0]
        try:
            return self._keep(self._load(address, cell), found["alt"] or "")
        except (OSError, ValueError, KeyError, CourseError, Image.DecompressionBombError):
            self.lost.append(address[:80])
            return found["alt"] or ""

    def _printed(self, text: str) -> str:
        lines = printed_lines(text)
        shown = [self._public(line[: 2 * MAX_WIDTH]) for line in lines[-MAX_LINES:]]  # no cut may come within a name
        shown = ["…"] * (len(lines) > MAX_LINES) + [re.sub(f"(?<=^.{{{MAX_WIDTH}}}).+", "…", line) for line in shown]
        return markup.fenced("\n".join(shown)) if text.strip() else ""

    def _rich(self, html: str) -> str:
        """A table, or text with a part of it marked, as the reader's answer is."""
        page = BeautifulSoup(html, "html.parser")
        rows = [[self._public(cell.get_text()) for cell in row(["th", "td"])] for row in page("tr")]
        if any(rows):
            return markup.table(rows)
        for mark in page("mark"):
            mark.replace_with(f"【{mark.get_text()}】")
        for block in page(["p", "div", "br", "li"]):
            block.insert_after("\n")
        lines = self._public(page.get_text()).splitlines()
        return "\n\n".join(markup.literal(line) for line in lines if line.strip())

    def outputs(self, cell: Any) -> list[str]:
        """What a code cell shows, in order, without the libraries' logs."""
        blocks = []
        for output in cell.outputs:
            data = output.get("data", {})
            if picture := data.get("image/png") or data.get("image/jpeg"):
                blocks.append(self._keep(base64.b64decode(picture)))
            elif "text/html" in data:
                blocks.append(self._rich(data["text/html"]))
            elif text := data.get("text/markdown") or data.get("text/latex"):
                blocks.append(self._markdown(text))
            elif output.output_type == "error":
                blocks.append(self._printed(f"{output.ename}: {output.evalue}"))
            elif output.get("name") != "stderr":
                blocks.append(self._printed(output.get("text") or data.get("text/plain", "")))
        return list(filter(None, blocks))

    def note(self, cell: Any) -> list[str]:
        """One cell of the notes, of any kind."""
        if cell.cell_type == "markdown":
            text = _without_references(without_our_words(cell.source))
            text = markup.outside_code(PICTURE, lambda found: self._picture(found, cell), text)
            return [self._markdown(text)] if text else []
        if not cell.source.strip() or "check_in(" in cell.source:
            return []
        if cell.cell_type == "code":
            return [markup.fenced(self._public(cell.source), "python"), *self.outputs(cell)]
        return [markup.fenced(self._public(cell.source))]
