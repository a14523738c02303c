"""Taking paths and host names out of text that is about to be posted in public."""

from __future__ import annotations

import re
import socket
import sys
import tempfile
from pathlib import Path

from course_utils.files import cache_folder

LETTER = r"""[^\s'"`<>()\[\]，。；、）]"""
# A name with spaces in it counts as part of the path when another separator follows.
TAIL = rf"{LETTER}*(?:(?: {LETTER}+){{1,2}}[/\\]{LETTER}+)*"
ADDRESSES = (
    rf"(?<![a-z])[a-z]{{2,8}}://{LETTER}+",
    rf"(?<![a-z0-9])[a-z]:[\\/]{TAIL}",
    rf"\\\\[a-z0-9.-]+\\{TAIL}",
    rf"(?<![a-z0-9_./)\]])(?:~|/[a-z_.][a-z0-9_.-]*)/{TAIL}",
    r"(?<![\d.])\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?(?!\.?\d)",
)


def scrub(text: str, workspace: Path) -> str:
    """`text` with an ellipsis for each absolute path, address and mention of this computer's name."""
    ours = {str(folder) for folder in (workspace, Path.home(), cache_folder(), sys.prefix, tempfile.gettempdir())}
    # Python also shows a Windows path with forward slashes, or with each backslash doubled.
    ours |= {folder.replace("\\", separator) for folder in ours for separator in ("/", "\\\\")}
    folders = [rf"{re.escape(folder)}(?![a-z0-9]){TAIL}" for folder in sorted(ours, key=len)[::-1] if len(folder) > 3]
    host = re.escape(socket.gethostname().split(".")[0] or "localhost")
    machine = rf"(?<![a-z0-9_.-])(?:[a-z0-9_.-]+@)?{host}(?:\.[a-z0-9-]+)*(?![a-z0-9])"
    return re.sub("|".join([*folders, *ADDRESSES, machine]), "…", text, flags=re.I)
