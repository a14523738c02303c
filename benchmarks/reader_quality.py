"""What the model card reports, beyond `course evaluate`. Choose settings on trial, and use dev only to report."""

from __future__ import annotations

import argparse
import random
from dataclasses import replace

import numpy as np
from harness import run

from course_utils import data, load_reader, qa
from course_utils.training.mix import without_answer

MEASURES = ("one-text", "doubt", "float32", "windows", "brevity")


def scores(examples: list[data.Example], answers: list[qa.Answer]) -> qa.Scores:
    return qa.evaluate(examples, {example.id: answer.text for example, answer in zip(examples, answers)})


def doubted(answers: list[qa.Answer], doubt_below: float) -> str:
    by_score = np.mean([answer.score < doubt_below for answer in answers])
    return (
        f"{np.mean([answer.doubtful for answer in answers]):.1%} of {len(answers)} ({by_score:.1%} by the score alone)"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="+", choices=MEASURES)
    parser.add_argument("--data", default="cmrc2018:trial")
    parser.add_argument("--questions", type=int, default=300)
    parser.add_argument("--reader")
    args = parser.parse_args()
    reader, everything = load_reader(args.reader), data.load_examples(args.data)
    examples = data.draw(everything, args.questions)
    passages = list(dict.fromkeys(example.context for example in everything))
    own = reader.answer_all(examples)
    print(f"each on its own passage: {scores(examples, own)}", flush=True)

    if "one-text" in args.measures:
        book = "\n".join(passages)
        answers = reader.answer_all([replace(example, context=book) for example in examples])
        print(f"all {len(passages)} passages as one text: {scores(examples, answers)}", flush=True)
    if "doubt" in args.measures:
        rng = random.Random(0)
        removed = [without_answer(example) for example in examples if example.start >= 0]
        swapped = [
            replace(e, context=rng.choice([other for other in passages if other != e.context])) for e in examples
        ]
        print(f"doubted, on its own passage: {doubted(own, reader.doubt_below)}")
        for name, changed in (("without the answer's sentence", removed), ("on another passage", swapped[:100])):
            answers = reader.answer_all([example for example in changed if example])
            print(f"doubted, {name}: {doubted(answers, reader.doubt_below)}", flush=True)
    if "float32" in args.measures:
        exact = load_reader(args.reader, "paddle").answer_all(examples)
        gaps = [
            100 * (qa.f1_score(a.text, e.answers) - qa.f1_score(b.text, e.answers))
            for e, a, b in zip(examples, own, exact)
        ]
        same = np.mean([a.text == b.text for a, b in zip(own, exact)])
        print(f"in Paddle, float32: {scores(examples, exact)}; {same:.1%} of the answers are the same")
        print(f"the default engine's F1 differs by {np.mean(gaps):+.2f} ± {1.96 * np.std(gaps) / len(gaps) ** 0.5:.2f}")
    for measure, setting, values in (("windows", "length", (128, 192, 256, 448)), ("brevity", "brevity", (0, 0.5))):
        for value in values if measure in args.measures else ():
            other = replace(reader, reading=replace(reader.reading, **{setting: value}))
            print(f"{setting} {value}: {scores(examples, other.answer_all(examples))}", flush=True)


run(main)
