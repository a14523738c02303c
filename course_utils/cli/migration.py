"""`course migrate` and `course verify`."""

from __future__ import annotations

import argparse
import json
import re
import sys
from pathlib import Path
from typing import Any

from course_utils.errors import CourseError
from course_utils.files import check_input
from course_utils.messages import N_, _

TOLERANCE_HELP = N_("the difference allowed in a layer, as a share of its largest value (default: 1e-5)")


def tolerance(text: str) -> float:
    """An argparse type for tolerances. At 0.1 the limit on the outputs is as large as the outputs themselves."""
    if not 0 < float(text) < 0.1:
        raise argparse.ArgumentTypeError(_("{text!r} is not above 0 and below 0.1", text=text))
    return float(text)


def register(commands: Any) -> None:
    """Add the two commands."""
    parser = commands.add_parser(
        "migrate", help=_("write a Paddle model as MindSpore source, and prove that it is the same")
    )
    parser.add_argument(
        "source",
        metavar="SOURCE",
        help=_(
            "FILE.py:FUNCTION, where the function returns the Layer and a list of example inputs; "
            "or a folder from PaddleNLP's `save_pretrained` or from `course train`"
        ),
    )
    parser.add_argument("--out", metavar="DIR", required=True, help=_("a new folder for the MindSpore model"))
    parser.add_argument(
        "--by-hand", metavar="PORT.py", help=_("prove and save your own port, which this file's `build()` makes")
    )
    parser.add_argument(
        "--task", choices=("bare", "classification", "qa"), help=_("stop unless the model has this task")
    )
    parser.add_argument("--tolerance", type=tolerance, metavar="X", help=_(TOLERANCE_HELP))
    parser.set_defaults(run=migrate)

    parser = commands.add_parser("verify", help=_("repeat a migrated model's proof on this device; needs no Paddle"))
    parser.add_argument("folder", metavar="DIR", help=_("a folder from `course migrate`; its model.py is executed"))
    parser.add_argument("--edited", action="store_true", help=_("run model.py although it has been changed"))
    parser.add_argument(
        "--mindir", action="store_true", help=_("run the MindIR graph too; only from a source you trust")
    )
    parser.add_argument("--tolerance", type=tolerance, metavar="X", help=_(TOLERANCE_HELP))
    parser.add_argument("--json", action="store_true", help=_("print every check as JSON"))
    parser.set_defaults(run=verify)


def file_and_function(source: str) -> tuple[str, str] | None:
    """The two halves of FILE.py:FUNCTION, or None for a folder. A Windows path has a colon of its own."""
    named = re.fullmatch(r"(.+\.py)(?:[:：]+(\w*)(?:\(\))?)?", source, re.IGNORECASE)
    if named is None or Path(source).is_dir():
        return None
    if not named[2]:
        message = N_("Name the function that returns the model and its example inputs, as in {file}:my_model.")
        raise CourseError(message, file=named[1])
    return named[1], named[2]


def migrate(args: argparse.Namespace) -> None:
    """Convert and prove, saying which step is under way."""
    from course_utils.weights.folders import weight_files
    from course_utils.weights.migrated import check_new_folder, check_not_migrated
    from course_utils.weights.parity import TOLERANCE

    def progress(step: str) -> None:
        print(step, file=sys.stderr)

    # Before the frameworks load, so that a mistake is told at once. The paths are made absolute, since the user's
    # code may change the working folder.
    out = check_new_folder(args.out)
    by_hand = args.by_hand and check_input(args.by_hand).resolve()
    function = file_and_function(args.source)
    if function is None:
        weight_files(check_not_migrated(args.source))
    elif args.task:
        raise CourseError("--task checks a saved folder, and can't be used with FILE.py:FUNCTION.")
    else:
        check_input(function[0])
    progress(_("Loading MindSpore and Paddle"))

    from course_utils.migrate import migrate_folder, port, user_code

    options: dict[str, Any] = {"tolerance": args.tolerance or TOLERANCE, "progress": progress, "by_hand": by_hand}
    if function is None:
        report = migrate_folder(args.source, out, task=args.task, **options)
    else:
        layer, examples, tokenizer = user_code.call_function(*function)
        report = port(layer, examples, out, tokenizer=tokenizer, **options)
    print(_("{report}\nThe MindSpore model is in {out}.", report=report.verdict(), out=args.out))
    for note in report.notes:
        print(f"- {note}")


def verify(args: argparse.Namespace) -> None:
    """Print every check, and fail if one does."""
    from course_utils import runtime
    from course_utils.weights.parity import TOLERANCE
    from course_utils.with_mindspore import exported

    report = exported.verify(args.folder, args.tolerance or TOLERANCE, args.mindir, args.edited)
    print(json.dumps({"device": runtime.device(), **report.as_json()}) if args.json else report.table(everything=True))
    if not report.passed:
        lines = [report.verdict()]
        if runtime.device() == "Ascend":
            lines.append(_("A card that multiplies in float16 needs a wider --tolerance."))
        raise CourseError("\n".join(lines))
    if not args.json:
        print(_("On {device}: {report}", device=runtime.device(), report=report.verdict()))
