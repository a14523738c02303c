"""The shipped reader's time to answer in MindSpore and in Paddle, on real windows. There is no warm-up."""

from __future__ import annotations

import argparse
import time
from typing import Any

import harness

from course_utils import data, load_reader

TARGET = 1.3


def answer(engine: str, spec: str, count: int) -> dict[str, Any]:
    """`count` questions in batches, and then a quarter of them one by one, each at its own width."""
    examples, opened = data.draw(data.load_examples(spec), count), time.perf_counter()
    reader = load_reader(engine=engine)
    began = time.perf_counter()
    answers = reader.answer_all(examples)
    batched = time.perf_counter()
    answers += [reader.ask(example.context, example.question) for example in examples[: count // 4]]
    times = {"in batches": batched - began, "one by one": time.perf_counter() - batched}
    return {"loading": began - opened, "times": times, "answers": [found.text for found in answers]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=96)
    parser.add_argument("--data", default="cmrc2018:dev")
    args = parser.parse_args()

    theirs, ours = (harness.measure(answer, side, args.data, args.questions) for side in ("paddle", "mindspore"))
    print(f"loading, and in MindSpore compiling: MindSpore {ours['loading']:.1f} s, Paddle {theirs['loading']:.1f} s")
    for way, paddle_seconds in theirs["times"].items():
        seconds = ours["times"][way]
        ratio = f"{seconds / paddle_seconds:.2f} times (target: at most {TARGET})"
        print(f"{way}: MindSpore {seconds:.1f} s, Paddle {paddle_seconds:.1f} s, {ratio}")
    if ours["answers"] != theirs["answers"]:
        raise SystemExit("The answers differ")
    print("All answers are the same")


if __name__ == "__main__":
    harness.run(main)
