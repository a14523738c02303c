"""What several commands' arguments share."""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING

from course_utils.messages import _

if TYPE_CHECKING:
    from course_utils.data import Example

DATA_HELP = "cmrc2018:dev, sample:train, or your SQuAD JSON, JSON Lines, CSV, TSV or Excel file"


def positive(text: str) -> int:
    """An argparse type for counts."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(_("{text!r} is not a whole number above 0", text=text))
    return int(text)


def chosen_examples(source: str, limit: int | None, seed: int = 0) -> list[Example]:
    """The questions that DATA and --limit name, with a line on what was repaired."""
    from course_utils import data

    examples = data.draw(data.load_examples(source), limit, seed)
    notes = [f"{len(examples):,} questions"]
    if repaired := sum(example.repaired for example in examples):
        notes.append(f"{repaired:,} missing or wrong answer offsets repaired")
    if absent := [example.id for example in examples if example.start < 0]:
        notes.append(f"{len(absent):,} with no answer in their passage (ids {', '.join(absent[:5])})")
    print("; ".join(notes), file=sys.stderr)
    return examples
