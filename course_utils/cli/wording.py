"""The words that argparse puts before the user, in the user's language."""

from __future__ import annotations

import argparse
import unicodedata
from collections.abc import Sequence
from typing import Any

from course_utils.messages import LANGUAGES, N_, _, set_language

# As the argparse of Python 3.9 to 3.12 spells them.
ARGPARSE_MESSAGES = (
    N_("usage: "),
    N_("positional arguments"),
    N_("optional arguments"),
    N_("options"),
    N_("show this help message and exit"),
    N_("%(prog)s: error: %(message)s\n"),
    N_("the following arguments are required: %s"),
    N_("one of the arguments %s is required"),
    N_("not allowed with argument %s"),
    N_("ignored explicit argument %r"),
    N_("expected one argument"),
    N_("expected at least one argument"),
    N_("ambiguous option: %(option)s could match %(matches)s"),
    N_("invalid %(type)s value: %(value)r"),
    N_("invalid choice: %(value)r (choose from %(choices)s)"),
)
FILLER = "\0"


def _argument_error(error: argparse.ArgumentError) -> str:
    if error.argument_name is None:
        return error.message
    return _("argument {name}: {message}", name=error.argument_name, message=error.message)


# argparse takes no catalogue. It looks its messages up through its own `_`, all but one in older Pythons.
vars(argparse)["_"] = _
argparse.ArgumentError.__str__ = _argument_error  # type: ignore[method-assign, assignment]


def _widened(text: str) -> str:
    """`text` with a filler after each double-width character, so that its length is its width on the screen."""
    return "".join(char + FILLER if unicodedata.east_asian_width(char) in "WF" else char for char in text)


def left_aligned(text: str, columns: int) -> str:
    """`text` with spaces after it, up to a width on the screen."""
    return _widened(text).ljust(columns).replace(FILLER, "")


class WideFormatter(argparse.HelpFormatter):
    """Help that wraps and lines up although a Chinese character takes two columns."""

    def add_usage(self, usage: Any, actions: Any, groups: Any, prefix: str | None = None) -> None:
        super().add_usage(usage, actions, groups, _widened(_("usage: ")) if prefix is None else prefix)

    def _split_lines(self, text: str, width: int) -> list[str]:
        return super()._split_lines(_widened(text), width)

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        return super()._fill_text(_widened(text), width, indent)

    def format_help(self) -> str:
        return super().format_help().replace(FILLER, "")


def offer_languages(parser: argparse.ArgumentParser) -> None:
    """Let a command take `--lang`, and lay its help out for either language."""
    parser.formatter_class = WideFormatter
    summary = _("of the lessons and messages (default: the workspace's or the system's language)")
    parser.add_argument("--lang", choices=LANGUAGES, help=summary)


def choose_language(argv: Sequence[str] | None) -> None:
    """Obey `--lang` before the real parser is built, since its help is translated as it is built."""
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--lang", nargs="?")
    lang = parser.parse_known_args(argv)[0].lang
    if lang in LANGUAGES:  # the real parser refuses any other
        set_language(lang)
