"""Messages in the learner's language, from one gettext catalogue."""

from __future__ import annotations

import json
import locale
import os
import re
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path

CATALOGUE = Path(__file__).parent / "locale" / "zh_CN" / "LC_MESSAGES" / "course.po"
LANGUAGES = ("en", "zh")
ENTRY = re.compile(r'^msgid (?P<english>".*")\s+msgstr (?P<chinese>".*")', re.MULTILINE | re.DOTALL)  # not a message


def _system_locale() -> str:
    named = (os.environ.get(name) for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))
    if name := next(filter(None, named), None):
        return name
    if sys.platform == "win32":
        import ctypes

        return locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")
    return ""


def language() -> str:
    """Either "en" or "zh": what `COURSE_LANG` says, or else the system's language."""
    return "zh" if (os.environ.get("COURSE_LANG") or _system_locale()).lower().startswith("zh") else "en"


def set_language(lang: str) -> None:
    """Choose the language of this process and of those that it starts."""
    os.environ["COURSE_LANG"] = lang


def _unquoted(lines: str) -> str:
    """The text of a PO string: a quoted piece on each line, with escapes that JSON shares."""
    return "".join(json.loads(line) for line in lines.strip().split("\n"))


@cache
def _translations(catalogue: Path) -> dict[str, str]:
    # Read here, since Babel would slow every command's start, and a compiled .mo file could fall behind.
    translations = {}
    for entry in catalogue.read_text(encoding="utf-8").split("\n\n"):
        found = ENTRY.search(entry)
        if found and "#, fuzzy" not in entry:
            translations[_unquoted(found["english"])] = _unquoted(found["chinese"])
    return translations


def translate(message: str, lang: str) -> str:
    """`message` in `lang`, or as it is if the catalogue lacks it."""
    if lang != "zh" or not message:
        return message
    return _translations(CATALOGUE).get(message) or message


def _(message: str, /, **fields: object) -> str:
    """`message` in the current language, with its `{fields}` filled in."""
    text = translate(message, language())
    return text.format(**fields) if fields else text


def paragraph(sentences: Iterable[str]) -> str:
    """Sentences in a row. A space follows an English full stop, and none a Chinese one."""
    return "".join(text if text.endswith(("。", "！", "？")) else f"{text} " for text in sentences if text).rstrip()


def N_(message: str) -> str:
    """Mark `message` for the catalogue, and leave its translation to whoever shows it."""
    return message
