"""What several commands' arguments share."""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING

from course_utils.messages import N_, _

if TYPE_CHECKING:
    from course_utils.data import Example

DATA_HELP = N_("cmrc2018:dev, sample:train, or your SQuAD JSON, JSON Lines, CSV, TSV or Excel file")


def positive(text: str) -> int:
    """An argparse type for counts."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(_("{text!r} is not a whole number above 0", text=text))
    return int(text)


def chosen_examples(source: str, limit: int | None, seed: int = 0) -> list[Example]:
    """The questions that DATA and --limit name, with a line on what was repaired."""
    from course_utils.data.questions import describe, draw, is_own_file, load_examples

    everything = load_examples(source)
    examples = draw(everything, limit, seed)
    if len(examples) < len(everything) or not is_own_file(source):  # loading describes a user's whole file
        print(describe(examples), file=sys.stderr)
    return examples
