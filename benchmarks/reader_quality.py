"""The measurements behind the reader's settings, on CMRC 2018's trial split: window length, and when to doubt."""

from __future__ import annotations

import argparse
import random
import time
from dataclasses import replace

import numpy as np
from harness import run

from course_utils import data, load_reader, qa


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reader")
    parser.add_argument("--questions", type=int, default=200)
    parser.add_argument("--windows", type=int, nargs="*", default=[128, 192, 256, 384])
    args = parser.parse_args()
    reader, trial = load_reader(args.reader), data.load_examples("cmrc2018:trial")
    examples = data.draw(trial, args.questions)

    answers = {}
    for length in sorted({*args.windows, reader.reading.length}):
        began = time.perf_counter()
        answers[length] = replace(reader, reading=replace(reader.reading, length=length)).answer_all(examples)
        speed = len(examples) / (time.perf_counter() - began)
        scores = qa.evaluate(examples, {e.id: answer.text for e, answer in zip(examples, answers[length])})
        print(f"window {length}: {scores}, {speed:.1f} questions/s", flush=True)

    rng = random.Random(0)
    swapped = [replace(e, context=rng.choice([o for o in trial if o.context != e.context]).context) for e in examples]
    own, other = (
        np.array([a.score for a in found]) for found in (answers[reader.reading.length], reader.answer_all(swapped))
    )
    for threshold in sorted({0.001, 0.01, 0.02, 0.05, 0.1, 0.2, reader.doubt_below}):
        shares = f"{np.mean(other < threshold):.1%} of mismatched pairs, {np.mean(own < threshold):.1%} of real ones"
        print(f"doubting below {threshold}: {shares}")


run(main)
