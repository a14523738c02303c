"""Train a reader in MindSpore. The same command again resumes.

one device:  python -m course_utils.with_mindspore.train DATA --out DIR
eight cards: msrun --worker_num=8 --local_worker_num=8 --join=True python -m course_utils.with_mindspore.train ...

COURSE_DEVICE=Ascend chooses the cards. The batch size is that of all workers together.
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence

from course_utils import data, runtime
from course_utils.errors import CourseError
from course_utils.files import checksum
from course_utils.train_flags import add_train_flags, chosen_training
from course_utils.weights.runs import Run
from course_utils.with_mindspore.data_parallel import Trainer, join

LOG_LINES = 50


def build_parser() -> argparse.ArgumentParser:
    """The script's flags, which mean what they mean for `course train`."""
    parser = argparse.ArgumentParser(
        "python -m course_utils.with_mindspore.train",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add_train_flags(parser)
    return parser


def report(done: int, steps: int, loss: float) -> None:
    """Plain lines, because `msrun` sends them to a file."""
    if done in (1, steps) or done % max(steps // LOG_LINES, 1) == 0:
        print(f"step {done}/{steps} loss {loss:.6f}", flush=True)


def train(args: argparse.Namespace) -> None:
    """What every worker does. Only the first one prints and writes."""
    examples = data.draw(data.load_examples(args.data), args.limit, args.seed)
    recipe, start = chosen_training(args, len(examples))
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
