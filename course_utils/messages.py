"""Messages in the learner's language, from one gettext catalogue."""

from __future__ import annotations

import gettext
import io
import locale
import os
import sys
from functools import cache
from pathlib import Path

from course_utils.errors import CourseError

CATALOGUE = Path(__file__).parent / "locale" / "zh_CN" / "LC_MESSAGES" / "course.po"
LANGUAGES = ("en", "zh")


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


def set_language(lang: str | None) -> None:
    """Choose the language of this process and of those that it starts. None changes nothing."""
    if lang is None:
        return
    if lang not in LANGUAGES:
        raise CourseError(_("There is no edition in {lang!r}. Choose en or zh.", lang=lang))
    os.environ["COURSE_LANG"] = lang


@cache
def _compiled(catalogue: Path) -> gettext.NullTranslations:
    # Compiled in memory, so that no .mo file can fall behind the catalogue.
    from babel.messages import mofile, pofile

    compiled = io.BytesIO()
    with catalogue.open("rb") as file:
        mofile.write_mo(compiled, pofile.read_po(file))
    return gettext.GNUTranslations(io.BytesIO(compiled.getvalue()))


def translate(message: str, lang: str) -> str:
    """`message` in `lang`, or as it is if the catalogue lacks it."""
    return _compiled(CATALOGUE).gettext(message) if message and lang == "zh" else message


def _(message: str, /, **fields: object) -> str:
    """`message` in the current language, with its `{fields}` filled in."""
    text = translate(message, language())
    return text.format(**fields) if fields else text


def N_(message: str) -> str:
    """Mark `message` for the catalogue, and leave its translation to whoever shows it."""
    return message
