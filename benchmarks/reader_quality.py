"""What the model card reports, beyond `course evaluate`. Choose settings on trial, and use dev only to report."""

from __future__ import annotations

import argparse
import random
from dataclasses import replace

import numpy as np
from harness import run

from course_utils import data, engine, load_reader, qa, weights
from course_utils.training.mix import without_answer

MEASURES = ("one-text", "doubt", "float32", "glance", "brevity")


def scores(examples: list[data.Example], answers: list[qa.Answer]) -> str:
    found = qa.evaluate(examples, {example.id: answer.text for example, answer in zip(examples, answers)})
    return f"EM {found.em:.2f}, F1 {found.f1:.2f} on {found.count:,} questions"


def doubted(answers: list[qa.Answer], doubt_below: float) -> str:
    by_score = np.mean([answer.score < doubt_below for answer in answers])
    return (
        f"{np.mean([answer.doubtful for answer in answers]):.1%} of {len(answers)} ({by_score:.1%} by the score alone)"
    )


def float32_logits(folder: str | None) -> qa.LogitsFunction:
    """The same graph, not rounded. It gives Paddle's logits, in half of Paddle's time."""
    from course_utils.engine.export import export_graph

    graph = export_graph(weights.open_reader(folder).checkpoint())
    return engine.logits_function(engine.open_session(graph.to_onnx().SerializeToString()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="+", choices=MEASURES)
    parser.add_argument("--data", default="cmrc2018:trial")
    parser.add_argument("--questions", type=int, default=300, help="for one-text and doubt; the rest take all")
    parser.add_argument("--reader")
    args = parser.parse_args()
    reader, everything = load_reader(args.reader), data.load_examples(args.data)
    labelled = [example for example in everything if example.answers]
    answers = dict(zip(labelled, reader.answer_all(labelled)))
    print(f"all questions: {scores(labelled, list(answers.values()))}", flush=True)
    examples = data.draw(labelled, args.questions)
    passages = list(dict.fromkeys(example.context for example in everything))
    print(f"each on its own passage: {scores(examples, [answers[example] for example in examples])}", flush=True)

    if "one-text" in args.measures:
        book = "\n".join(passages)
        found = reader.answer_all([replace(example, context=book) for example in examples])
        print(f"all {len(passages)} passages as one text: {scores(examples, found)}", flush=True)
    if "doubt" in args.measures:
        rng = random.Random(0)
        removed = [without_answer(example) for example in examples if example.start >= 0]
        swapped = [
            replace(e, context=rng.choice([other for other in passages if other != e.context])) for e in examples
        ]
        print(f"doubted, on its own passage: {doubted(list(answers.values()), reader.doubt_below)}")
        unanswerable = [example for example in everything if example.unanswerable]
        kinds = {
            "without the answer's sentence": removed,
            "on another passage": swapped[:100],
            "unanswerable": unanswerable,
        }
        for name, changed in kinds.items():
            if found := reader.answer_all([example for example in changed if example]):
                print(f"doubted, {name}: {doubted(found, reader.doubt_below)}", flush=True)
    if "float32" in args.measures:
        exact = replace(reader, logits=float32_logits(args.reader)).answer_all(labelled)
        same = np.mean([answers[example].text == answer.text for example, answer in zip(labelled, exact)])
        print(f"in float32: {scores(labelled, exact)}; {same:.1%} of the answers are the same", flush=True)
    for setting, values in (("glance", (0,)), ("brevity", (0.5, 1))):
        for value in values if setting in args.measures else ():
            other = replace(reader, reading=replace(reader.reading, **{setting: value}))
            print(f"{setting} {value}: {scores(labelled, other.answer_all(labelled))}", flush=True)


run(main)
