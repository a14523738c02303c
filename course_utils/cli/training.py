"""`course train`."""

from __future__ import annotations

import argparse
import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from course_utils.cli.arguments import DATA_HELP, chosen_examples, positive
from course_utils.errors import CourseError
from course_utils.messages import _

if TYPE_CHECKING:
    from course_utils.data import Example
    from course_utils.qa import Recipe
    from course_utils.weights import Base, SavedReader

LOG_LINES = 50


def register(commands: Any) -> None:
    """Add the command."""
    parser = commands.add_parser("train", help=_("fine-tune a reader; the same command again resumes"))
    parser.add_argument("data", nargs="+", metavar="DATA", help=_(DATA_HELP))
    parser.add_argument("--out", metavar="DIR", required=True, help=_("a new folder for the reader"))
    origin = parser.add_mutually_exclusive_group()
    origin.add_argument("--from", dest="reader", metavar="DIR", help=_("the reader to go on from (default: shipped)"))
    origin.add_argument(
        "--base", metavar="DIR", help=_("start afresh from a BERT or ERNIE folder, or bert-base-chinese")
    )
    parser.add_argument("--recipe", choices=("laptop", "published"), default="laptop", help=_("default: laptop"))
    parser.add_argument(
        "--mix", action="store_true", help=_("add questions without an answer, and on headings and lists")
    )
    parser.add_argument(
        "--hold-out", metavar="FILE", help=_("keep a fifth of the last DATA's passages out, in this .jsonl file")
    )
    counts = {
        "--limit": _("train on N randomly drawn questions of each DATA"),
        "--window": _("tokens in a window"),
        "--layers": _("keep the first N layers of the base model"),
        "--epochs": _("passes over the data"),
        "--batch-size": _("windows in a step"),
    }
    for flag, meaning in counts.items():
        parser.add_argument(flag, type=positive, metavar="N", help=meaning)
    parser.add_argument("--lora-rank", type=int, metavar="N", help=_("0 tunes every weight"))
    parser.add_argument("--rate", type=float, help=_("the peak learning rate"))
    parser.add_argument(
        "--brevity", type=float, metavar="X", help=_("how much short answers are preferred: 0 not at all, 1 much")
    )
    parser.add_argument("--glance", type=int, metavar="N", help=_("tokens in a shorter window that is tried first"))
    parser.add_argument("--seed", type=int, default=0, help=_("decides the order of the data and the new weights"))
    parser.add_argument(
        "--framework",
        choices=("paddle", "mindspore"),
        help=_("default: paddle, or mindspore with COURSE_DEVICE=Ascend"),
    )
    parser.add_argument("--device", default="cpu", help=_("a Paddle device, such as gpu:0 (default: cpu)"))
    parser.set_defaults(run=train)


def _write_questions(examples: list[Example], file: Path) -> None:
    from course_utils.cli.outputs import OutputFolder

    if file.suffix.lower() != ".jsonl":
        raise CourseError("--hold-out must name a .jsonl file, such as held_out.jsonl.")
    rows = []
    for example in examples:
        answers: list[dict[str, object]] = [{"text": answer} for answer in example.answers[1:]]
        if example.answers:
            answers.insert(0, {"text": example.answers[0], "answer_start": example.start})
        row = {"id": example.id, "context": example.context, "question": example.question, "answers": answers}
        rows.append(json.dumps({**row, "is_impossible": example.unanswerable}, ensure_ascii=False) + "\n")
    OutputFolder(file.parent).write(file, "".join(rows).encode("utf-8", "backslashreplace"))


def training_examples(args: argparse.Namespace) -> list[Example]:
    """The questions of every DATA, less those that are held out, and with those that --mix makes."""
    from course_utils.data.questions import draw, hold_out
    from course_utils.training.mix import mix

    # A file that is named again gets another draw, and so more weight.
    seeds = [args.seed + args.data[:at].count(source) for at, source in enumerate(args.data)]
    examples = [chosen_examples(source, args.limit, seed) for source, seed in zip(args.data[:-1], seeds)]
    last = chosen_examples(args.data[-1], None if args.hold_out else args.limit, seeds[-1])
    if args.hold_out:  # before the draw, so that every --limit and --seed hold out the same passages
        if args.data.count(args.data[-1]) > 1:
            raise CourseError("With --hold-out, name the last file only once, or what is held out is trained on too.")
        kept, held_out = hold_out(last, args.data[-1])
        _write_questions(held_out, Path(args.hold_out).expanduser())
        print(_("Questions held out in {file}: {count:,}.", file=args.hold_out, count=len(held_out)), file=sys.stderr)
        last = draw(kept, args.limit, seeds[-1])
    examples.append(last)
    joined = [example for some in examples for example in some]
    if not args.mix:
        return joined
    mixed = mix(joined, args.seed)
    print(_("Questions that --mix has added: {count:,}.", count=len(mixed) - len(joined)), file=sys.stderr)
    return mixed


def chosen_training(args: argparse.Namespace, questions: int) -> tuple[Recipe, Base | SavedReader]:
    """The recipe and the starting point that the flags describe."""
    from course_utils.data import BASE_MODEL
    from course_utils.training import default_recipe
    from course_utils.weights import Base, open_reader

    start: Base | SavedReader
    if args.base == BASE_MODEL and not Path(BASE_MODEL).is_dir():
        start = Base.at()
    elif args.base or (args.recipe == "published" and not args.reader):
        start = Base.at(args.base)
    else:
        start = open_reader(args.reader)
    recipe = default_recipe(questions, start, args.recipe, args.lora_rank)
    for name in ("layers", "epochs", "batch_size", "rate", "seed"):
        if getattr(args, name) is not None:
            recipe = replace(recipe, **{name: getattr(args, name)})
    for name, value in {"length": args.window, "brevity": args.brevity, "glance": args.glance}.items():
        if value is not None:
            recipe = replace(recipe, reading=replace(recipe.reading, **{name: value}))
    return recipe, start


def _framework(args: argparse.Namespace) -> Any:
    """`with_paddle` or `with_mindspore`, on the chosen device."""
    from course_utils import runtime

    on_ascend = runtime.device() == "Ascend"
    if on_ascend and args.framework == "paddle":
        raise CourseError("COURSE_DEVICE=Ascend, but only MindSpore runs on Ascend. Unset it to train with Paddle.")
    if on_ascend or args.framework == "mindspore":
        if args.device != "cpu":
            raise CourseError("--device is for Paddle. For MindSpore, set COURSE_DEVICE=Ascend.")
        runtime.load_mindspore()  # stops if the card is missing
        from course_utils import with_mindspore

        return with_mindspore
    try:
        runtime.load_paddle().set_device(args.device)
    except ValueError as error:
        raise CourseError("Paddle can't use the device {device!r}: {error}", device=args.device, error=error) from None
    from course_utils import with_paddle

    return with_paddle


def train(args: argparse.Namespace) -> None:
    """Train, showing the loss: on a bar with the time left in a terminal, and in plain lines in a log."""
    from tqdm import tqdm

    examples = training_examples(args)
    recipe, start = chosen_training(args, len(examples))
    train_reader = _framework(args).train_reader

    with tqdm(desc=_("Training"), unit=_("step"), disable=None, leave=False) as bar:

        def report(done: int, steps: int, loss: float) -> None:
            if not bar.disable:
                if bar.total is None:  # only now is it known where the run resumes
                    bar.reset(steps)
                    bar.initial = bar.n = bar.last_print_n = done - 1
                bar.set_postfix(loss=f"{loss:.2f}", refresh=False)
                bar.update()
            elif done in (1, steps) or done % max(steps // LOG_LINES, 1) == 0:
                print(f"step {done}/{steps} loss {loss:.6f}", flush=True)  # not a message: scripts read it

        run = train_reader(examples, args.out, recipe, start, report).history[-1]
    print(_("The reader is in {out}: {steps:,} steps, {tokens:,} tokens, {seconds:,} s.", out=args.out, **run))
