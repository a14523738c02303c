"""`course migrate` and `course verify`."""

from __future__ import annotations

import argparse
import json
import sys
from typing import Any

from course_utils.errors import CourseError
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
        "migrate", help=_("convert a PaddleNLP model to MindSpore, and prove that it is the same")
    )
    parser.add_argument(
        "source", metavar="PADDLE_DIR", help=_("a saved BERT or ERNIE, or a folder from `course train`")
    )
    parser.add_argument("--out", metavar="DIR", required=True, help=_("a new folder for the MindSpore model"))
    parser.add_argument(
        "--task", choices=("bare", "classification", "qa"), help=_("stop unless the model has this task")
    )
    parser.add_argument("--tolerance", type=tolerance, metavar="X", help=_(TOLERANCE_HELP))
    parser.set_defaults(run=migrate)

    parser = commands.add_parser("verify", help=_("repeat a migrated model's proof on this device; needs no Paddle"))
    parser.add_argument("folder", metavar="DIR", help=_("a folder from `course migrate`"))
    parser.add_argument(
        "--mindir", action="store_true", help=_("run the MindIR graph too; only from a source you trust")
    )
    parser.add_argument("--tolerance", type=tolerance, metavar="X", help=_(TOLERANCE_HELP))
    parser.add_argument("--json", action="store_true", help=_("print every check as JSON"))
    parser.set_defaults(run=verify)


def migrate(args: argparse.Namespace) -> None:
    """Convert and prove, saying which step is under way."""
    from course_utils.weights import open_model
    from course_utils.weights.migrated import check_new_folder, task_to_migrate
    from course_utils.weights.parity import TOLERANCE

    check_new_folder(args.out)
    saved = open_model(args.source)  # before the frameworks load, so that a mistake is told at once
    task = task_to_migrate(saved)
    if args.task not in (None, task):
        raise CourseError(
            "The task of the model in {source} is {task}, not {asked}.", source=args.source, task=task, asked=args.task
        )
    print(_("Loading MindSpore and Paddle"), file=sys.stderr)

    from course_utils.migrate import migrate_folder

    report = migrate_folder(saved, args.out, args.tolerance or TOLERANCE, lambda step: print(step, file=sys.stderr))
    print(_("{report}\nThe MindSpore model is in {out}.", report=report.verdict(), out=args.out))
    if not saved.checkpoint.vocabulary:
        print(_("It has no vocabulary, since {source} has no vocab.txt.", source=args.source))
    if task == "bare" and "pooler.dense.weight" not in saved.checkpoint.arrays:
        print(
            _("The source has no pooler, so this one is random, as in PaddleNLP. Train it before you use its output.")
        )


def verify(args: argparse.Namespace) -> None:
    """Print every check, and fail if one does."""
    from course_utils import runtime
    from course_utils.weights.parity import TOLERANCE
    from course_utils.with_mindspore import exported

    report = exported.verify(args.folder, args.tolerance or TOLERANCE, args.mindir)
    print(json.dumps({"device": runtime.device(), **report.as_json()}) if args.json else report.table(everything=True))
    if not report.passed:
        lines = [report.verdict()]
        if runtime.device() == "Ascend":
            lines.append(_("A card that multiplies in float16 needs a wider --tolerance."))
        raise CourseError("\n".join(lines))
    if not args.json:
        print(_("On {device}: {report}", device=runtime.device(), report=report.verdict()))
