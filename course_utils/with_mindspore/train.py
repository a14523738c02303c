"""Train a reader in MindSpore. The same command again resumes.

one device:  python -m course_utils.with_mindspore.train DATA --out DIR
eight cards: msrun --worker_num=8 --local_worker_num=8 --join=True python -m course_utils.with_mindspore.train ...

COURSE_DEVICE=Ascend chooses the cards. The batch size is that of all workers together.
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from dataclasses import replace

from course_utils import data, runtime
from course_utils.errors import CourseError
from course_utils.files import checksum
from course_utils.qa import RECIPES, Recipe
from course_utils.weights import Base, SavedReader, open_reader
from course_utils.weights.runs import Run
from course_utils.with_mindspore.data_parallel import Trainer, join

SETTINGS = {  # the fields of a recipe that have a flag
    "layers": "keep the first N layers of the base model",
    "epochs": "passes over the data",
    "batch_size": "windows in a step, over all workers",
    "lora_rank": "0 tunes every weight",
    "seed": "decides the order of the data and the new weights",
}
LOG_LINES = 50


def build_parser() -> argparse.ArgumentParser:
    """The script's flags, which mean what they mean for `course train`."""
    parser = argparse.ArgumentParser(
        "python -m course_utils.with_mindspore.train",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("data", metavar="DATA", help="cmrc2018:train, sample:train, or your own file")
    parser.add_argument("--out", metavar="DIR", required=True, help="a new folder, which every worker can reach")
    origin = parser.add_mutually_exclusive_group()
    origin.add_argument("--base", metavar="DIR", help=f"a BERT or ERNIE folder (default: {data.BASE_MODEL})")
    origin.add_argument("--from", dest="reader", metavar="DIR", help="go on from a trained reader instead")
    parser.add_argument("--recipe", choices=RECIPES, default="laptop", help="the settings to begin with")
    windows = {"limit": "train on N randomly drawn questions", "window": "tokens in a window"}
    for name, meaning in {**windows, **SETTINGS}.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=int, metavar="N", help=meaning)
    parser.add_argument("--rate", type=float, help="the learning rate at its peak")
    return parser


def choose(args: argparse.Namespace) -> tuple[Recipe, Base | SavedReader]:
    """The recipe and the starting point that the flags describe."""
    for name in ("limit", "window", "layers"):
        if (value := getattr(args, name)) is not None and value < 1:
            raise CourseError(f"--{name} must be 1 or more.")
    recipe = RECIPES[args.recipe]
    start = open_reader(args.reader) if args.reader else Base.at(None if args.base == data.BASE_MODEL else args.base)
    if isinstance(start, SavedReader) and args.recipe == "laptop":
        recipe = replace(recipe, reading=start.reading, lora_rank=start.lora_rank, rate=recipe.rate / 2)
    if not (recipe.lora_rank if args.lora_rank is None else args.lora_rank):
        recipe = replace(recipe, rate=RECIPES["published"].rate)  # the full weights need far smaller steps
    flags = {name: value for name in (*SETTINGS, "rate") if (value := getattr(args, name)) is not None}
    return replace(recipe, reading=replace(recipe.reading, length=args.window or recipe.reading.length), **flags), start


def report(done: int, steps: int, loss: float) -> None:
    """Plain lines, because `msrun` sends them to a file."""
    if done in (1, steps) or done % max(steps // LOG_LINES, 1) == 0:
        print(f"step {done}/{steps} loss {loss:.6f}", flush=True)


def train(args: argparse.Namespace) -> None:
    """What every worker does. Only the first one prints and writes."""
    recipe, start = choose(args)
    examples = data.draw(data.load_examples(args.data), args.limit, recipe.seed)
    # Before the workers meet, so that a mistake stops them and their scheduler at once, with no one left waiting.
    run = Run(examples, args.out, recipe, start, framework="mindspore")
    if run.finished:
        print(f"The reader is already in {args.out}.")
        return
    worker = join()
    if not worker.all_agree(run.identity + (checksum(run.state_file) if run.state_file.exists() else "")):
        raise CourseError(
            "The workers differ in their data, model, flags or saved state. "
            "Give every host the same ones, and an --out on a folder that they share."
        )
    if worker.rank:
        run.train(Trainer(run, worker), writes=False)
        return
    print(
        f"{len(examples):,} questions, {len(run.features):,} windows, {worker.count} x {runtime.device()}", flush=True
    )
    run.train(Trainer(run, worker), report)
    print(f"The reader is in {args.out}.")


def main(argv: Sequence[str] | None = None) -> int:
    """Train, and return the exit code."""
    try:
        train(build_parser().parse_args(argv))
    except (CourseError, OSError, KeyboardInterrupt) as error:
        if runtime.under_msrun():
            raise  # a worker that leaves in good order would first wait for the others, who wait for it
        print(f"train: {str(error) or 'interrupted'}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
