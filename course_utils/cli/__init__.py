"""The `course` command. Each module adds its own subcommands, and imports what they need only when they run."""

from __future__ import annotations

import argparse
import io
import os
import sys
from collections.abc import Sequence

from course_utils import __version__, runtime
from course_utils.cli import environment, lecturing, lessons, migration, reading, study, teaching, training, wording
from course_utils.errors import CourseError, explain
from course_utils.messages import _

MODULES = (environment, lessons, reading, training, migration, study, teaching, lecturing)


def build_parser() -> argparse.ArgumentParser:
    """The parser for every subcommand."""
    parser = argparse.ArgumentParser(prog="course", description=_("MindSpore, PaddleNLP and migration, on a laptop."))
    parser.add_argument("--version", action="version", version=__version__, help=_("show the version and exit"))
    commands = parser.add_subparsers(title=_("commands"), metavar="COMMAND", required=True)
    for module in MODULES:
        module.register(commands)
    for each in (parser, *commands.choices.values()):
        wording.offer_languages(each)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run one subcommand and return its exit code."""
    wording.choose_language(argv)
    return dispatch(build_parser(), argv)


def dispatch(parser: argparse.ArgumentParser, argv: Sequence[str] | None = None) -> int:
    """Call the chosen subcommand's `run`, and show a user's mistake without a traceback."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a terminal that lacks a character must not stop the work
    args, extra = parser.parse_known_args(argv)
    if extra and not hasattr(args, "extra"):  # a command takes further flags by declaring set_defaults(extra=[])
        parser.error(_("unrecognized arguments: %s") % " ".join(extra))
    args.extra = extra
    try:
        code = int(args.run(args) or 0)
        sys.stdout.flush()  # a closed pipe must show here, and not while Python exits
        return code
    except BrokenPipeError:  # as after `| head`, which has all that it wanted
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (CourseError, OSError, KeyboardInterrupt) as error:
        if runtime.under_msrun():
            raise  # a worker that leaves in good order would first wait for the others, who wait for it
        if isinstance(error, KeyboardInterrupt):
            print(_("course: interrupted"), file=sys.stderr)
            return 130
        print(f"course: {explain(error)}", file=sys.stderr)  # not a message
        return 1
