"""A lesson's prose as one text file, so that a translator never edits JSON."""

from __future__ import annotations

import re
from typing import Any

from markdown_it import MarkdownIt

from course_utils.authoring.editions import Translation, english_hash, match, prose
from course_utils.errors import CourseError
from course_utils.messages import _

MARKER = re.compile(r"^@@@ *(.*?)[ \t]*$", re.MULTILINE)
OUTDATED = "outdated"
PREAMBLE = f"""\
Write the Chinese under each "@@@ zh" line. Only those parts are read back, so the rest may be deleted.
Where that line ends in "{OUTDATED}", the English has changed: revise the Chinese, and delete that word.
Keep links as they are in the English.
"""


def export_prose(english: Any, known: list[Translation]) -> str:
    """Each English cell, followed by its Chinese as far as there is any."""
    cells = {english_hash(cell): cell for cell in prose(english)}
    parts = [PREAMBLE]
    for (key, cell), item in zip(cells.items(), match(list(cells), known)):
        remark = f" {OUTDATED}" if item and item.hash != key else ""
        chinese = item.text.replace("](../../", "](../") if item else ""
        parts.append(f"@@@ en {key}\n{cell.source}\n\n@@@ zh {key}{remark}\n{chinese}\n")
    return "\n".join(parts)


def _shape(text: str) -> list[str]:
    """The levels of a cell's headings, which the site, the slides and the exercise section go by."""
    return re.findall(r"^(#+) ", re.sub(r"```.*?```", "", text, flags=re.DOTALL), re.MULTILINE)


def _stray_stars(text: str) -> bool:
    """Whether a `**` would show. Markdown does not end bold text between punctuation and a Chinese character."""
    parts = (part for token in MarkdownIt().parse(text) for part in token.children or [])
    return any(part.type == "text" and "**" in part.content for part in parts)


def import_prose(text: str, english: Any, known: list[Translation]) -> list[Translation]:
    """The translations after reading an exported file. Those that the file leaves empty or outdated are kept."""
    cells = {english_hash(cell): cell for cell in prose(english)}
    pieces = MARKER.split(text)[1:]
    if not pieces:
        raise CourseError(_('The file has no "@@@ zh" line. Begin with the file that `export` writes.'))
    written: dict[str, str] = {}
    for marker, body in zip(pieces[::2], (piece.strip() for piece in pieces[1::2])):
        parts = re.fullmatch(rf"(en|zh) +(\w+)( +{OUTDATED})?", marker)
        if parts is None:
            raise CourseError(_('"@@@ {marker}" should read "@@@ zh HASH" or "@@@ en HASH".', marker=marker))
        lang, key, outdated = parts.groups()
        if lang == "en" or outdated or not body:
            continue
        if key not in cells:
            raise CourseError(
                _("No English cell has the hash {key}: it changed, or is another lesson's. Export again.", key=key)
            )
        if key in written:
            raise CourseError(_('"@@@ zh {key}" comes twice. Keep one.', key=key))
        if _shape(body) != _shape(cells[key].source):
            wanted = " ".join(_shape(cells[key].source)) or "none"
            raise CourseError(
                _('"@@@ zh {key}" must have the headings of the English: {wanted}.', key=key, wanted=wanted)
            )
        if _stray_stars(body) and not _stray_stars(cells[key].source):
            raise CourseError(
                _('"@@@ zh {key}" would show its stars. Keep punctuation outside them: **张量**（tensor）是', key=key)
            )
        written[key] = re.sub(r"\]\((\.\./)+", "](../../", body)  # the Chinese notebooks are one folder deeper
    merged = (
        Translation(key, written[key]) if key in written else item
        for key, item in zip(cells, match(list(cells), known))
    )
    return [item for item in merged if item]
