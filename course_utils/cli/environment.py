"""`course start`, `course setup`, `course doctor` and `course fetch`."""

from __future__ import annotations

import argparse
from typing import Any

from course_utils.cli.wording import left_aligned
from course_utils.messages import _, language
from course_utils.study.workspace import DEFAULT, adopt_language, find_workspace


def register(commands: Any) -> None:
    """Add the four commands."""
    offline_help = _("leave the datasets out; lessons then run on the small data")
    workspace_help = _(
        "your folder of lessons (default: COURSE_WORKSPACE, the one you are in, or {folder})", folder=DEFAULT
    )
    parser = commands.add_parser(
        "start",
        help=_("set up, copy the lessons to your workspace and open JupyterLab"),
        epilog=_("Further flags, such as --port 8890 or --no-browser, go to JupyterLab."),
        allow_abbrev=False,
    )
    parser.add_argument("--workspace", metavar="DIR", help=workspace_help)
    parser.add_argument("--offline", action="store_true", help=offline_help)
    parser.set_defaults(run=start, extra=[])

    parser = commands.add_parser("setup", help=_("get what is missing: PaddleNLP, the model, MNIST and CMRC 2018"))
    parser.add_argument("--offline", action="store_true", help=offline_help)
    parser.set_defaults(run=setup)

    parser = commands.add_parser("doctor", help=_("check the environment, and name the fix for each fault"))
    parser.add_argument("--workspace", metavar="DIR", help=workspace_help)
    parser.set_defaults(run=doctor)

    parser = commands.add_parser("fetch", help=_("download datasets or the model"))
    parser.add_argument(
        "names", metavar="NAME", nargs="+", help=_("model, mnist, cmrc2018, or another in the registry")
    )
    parser.add_argument("--to", metavar="DIR", help=_("not into the cache, but into a folder for COURSE_DATA_MIRROR"))
    parser.set_defaults(run=fetch)


def start(args: argparse.Namespace) -> int:
    """Open the course, with whatever could be set up."""
    from course_utils import data
    from course_utils.cli.install.steps import set_up
    from course_utils.cli.workspace.copies import prepare_workspace
    from course_utils.cli.workspace.lab import open_lab

    workspace = find_workspace(args.workspace)
    adopt_language(workspace)
    changes = prepare_workspace(workspace, language())  # first, so that a wrong folder costs no download
    if not set_up(args.offline):
        print(_("Opening the course all the same. Run `course setup` later to get the rest."))
    print(_("Your workspace is {folder}. Lessons run at the {scale} scale.", folder=workspace, scale=data.scale()))
    if changes.updated:
        files = " ".join(file.relative_to(workspace).as_posix() for file in changes.updated)
        print(_("Updated, as you had not worked in them: {files}", files=files))
    for file in changes.beside:
        print(_("Your own copy is kept, and the new version is beside it: {file}", file=file.name))
    return open_lab(workspace, language(), args.extra)


def setup(args: argparse.Namespace) -> int:
    """Get what is missing, and fail if anything still is."""
    from course_utils.cli.install.steps import set_up

    return int(not set_up(args.offline))


def doctor(args: argparse.Namespace) -> int:
    """Print each finding as it comes. Warnings do not fail the command."""
    from course_utils.cli.install.doctor import examine
    from course_utils.cli.install.probes import PROBES

    workspace, failed = find_workspace(args.workspace), False
    statuses = {"ok": _("ok"), "warning": _("warning"), "failed": _("failed")}
    for name in PROBES:
        print(left_aligned(_(name), 11), end="", flush=True)
        status, message = examine(name, workspace)
        print(left_aligned(statuses[status], 9) + message.replace("\n", "\n" + " " * 20), flush=True)
        failed |= status == "failed"
    return int(failed)


def fetch(args: argparse.Namespace) -> None:
    """Show the terms of each download, and where it went."""
    from course_utils import data
    from course_utils.cli.install.steps import terms

    for name in dict.fromkeys(data.resource(name).name for name in args.names):  # a wrong name stops all, at once
        print(terms(name), flush=True)
        print(_("  Checked, and in {folder}", folder=data.fetch(name, args.to)), flush=True)
    if args.to:
        print(_("To use it, set COURSE_DATA_MIRROR to that folder, or to a URL that serves it."))
