"""The flags that `course train` and the MindSpore training script share. Declaring them loads no NumPy."""

from __future__ import annotations

import argparse
import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from course_utils.qa import Recipe
    from course_utils.weights import Base, SavedReader

DATA_HELP = "cmrc2018:dev, sample:train, or your SQuAD JSON, JSON Lines, CSV, TSV or Excel file"
# One pass over a few dozen questions is only a few steps, so a small file is repeated.
ENOUGH_QUESTIONS, MOST_EPOCHS = 400, 5


def positive(text: str) -> int:
    """An argparse type for counts."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def add_train_flags(parser: argparse.ArgumentParser) -> None:
    """The data, the folder, the starting point and the recipe."""
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    parser.add_argument("--out", metavar="DIR", required=True, help="a new folder for the reader")
    origin = parser.add_mutually_exclusive_group()
    origin.add_argument("--from", dest="reader", metavar="DIR", help="the reader to go on from (default: shipped)")
    origin.add_argument("--base", metavar="DIR", help="start afresh from a BERT or ERNIE folder, or bert-base-chinese")
    parser.add_argument("--recipe", choices=("laptop", "published"), default="laptop", help="default: laptop")
    counts = {
        "--limit": "train on N randomly drawn questions",
        "--window": "tokens in a window",
        "--layers": "keep the first N layers of the base model",
        "--epochs": "passes over the data",
        "--batch-size": "windows in a step",
    }
    for flag, meaning in counts.items():
        parser.add_argument(flag, type=positive, metavar="N", help=meaning)
    parser.add_argument("--lora-rank", type=int, metavar="N", help="0 tunes every weight")
    parser.add_argument("--rate", type=float, help="the peak learning rate")
    parser.add_argument("--seed", type=int, default=0, help="decides the order of the data and the new weights")


def chosen_training(args: argparse.Namespace, questions: int) -> tuple[Recipe, Base | SavedReader]:
    """The recipe and the starting point that the flags describe."""
    from course_utils.data import BASE_MODEL
    from course_utils.qa import RECIPES
    from course_utils.weights import Base, SavedReader, open_reader

    start: Base | SavedReader
    if args.base or (args.recipe == "published" and not args.reader):
        start = Base.at(None if args.base == BASE_MODEL and not Path(BASE_MODEL).is_dir() else args.base)
    else:
        start = open_reader(args.reader)
    recipe = RECIPES[args.recipe]
    if args.recipe == "laptop":
        recipe = replace(recipe, epochs=min(math.ceil(ENOUGH_QUESTIONS / questions), MOST_EPOCHS))
        if isinstance(start, SavedReader):  # it has something to forget, so it takes smaller steps
            recipe = replace(recipe, reading=start.reading, lora_rank=start.lora_rank, rate=recipe.rate / 2)
    if not (recipe.lora_rank if args.lora_rank is None else args.lora_rank):
        recipe = replace(recipe, rate=RECIPES["published"].rate)  # LoRA's rate would wreck the full weights
    names = ("layers", "epochs", "batch_size", "lora_rank", "rate", "seed")
    given = {name: value for name in names if (value := getattr(args, name)) is not None}
    return replace(recipe, reading=replace(recipe.reading, length=args.window or recipe.reading.length), **given), start
