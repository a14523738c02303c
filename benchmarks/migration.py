"""`course migrate` on bert-base and ResNet-50, from a cold start; and how fast the generated BERT then runs."""

from __future__ import annotations

import argparse
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import harness
import numpy as np

from course_utils import cli, runtime, weights
from course_utils.files import read_json
from course_utils.weights.parity import Report

TARGET_SECONDS = 60
SHAPE = (4, 320)  # windows, and tokens in each


def resnet50() -> tuple[Any, list[tuple[np.ndarray]]]:
    """What `course migrate FILE.py:FUNCTION` calls. Its weights are random, which takes no less time."""
    import paddle

    return paddle.vision.models.resnet50(), [(np.random.default_rng(0).normal(size=(1, 3, 224, 224)),)]


def course(*arguments: str) -> None:
    """One command, as a user would run it."""
    if code := cli.main(arguments):
        raise SystemExit(code)


def answering(folder: str, rounds: int) -> dict[str, float]:
    """The median seconds for one batch, for each model. They take turns, so that a busy moment hits them alike."""
    runtime.setup("mindspore", "paddle")

    from course_utils import with_mindspore, with_paddle
    from course_utils.with_mindspore import exported
    from course_utils.with_mindspore.answering import Compiled

    checkpoint = weights.load_checkpoint(folder)
    cells = {"hand-written": with_mindspore.build_model(checkpoint), "generated": exported.load_cell(folder)}
    cells |= {f"{name}, compiled": Compiled(cell) for name, cell in cells.items()}
    models = {
        "Paddle": with_paddle.logits_function(with_paddle.build_model(checkpoint)),
        **{name: with_mindspore.logits_function(cell) for name, cell in cells.items()},
    }
    ids = np.random.default_rng(0).integers(1000, 8000, SHAPE)
    ids[-1, 200:] = 0
    expected, seconds = models["Paddle"](ids, ids % 2), {name: [] for name in models}
    for _ in range(rounds + 1):
        for name, logits in models.items():
            began = time.perf_counter()
            actual = logits(ids, ids % 2)
            seconds[name].append(time.perf_counter() - began)
            np.testing.assert_allclose(np.array(actual)[:, ids > 0], np.array(expected)[:, ids > 0], atol=2e-3)
    return {name: statistics.median(times[1:]) for name, times in seconds.items()}  # the first round warms up


def migrate(name: str, source: str, out: Path) -> None:
    """Time the command in a fresh process."""
    began = time.perf_counter()
    harness.measure(course, "migrate", source, "--out", str(out))
    print(f"{name}: {time.perf_counter() - began:.1f} s (target: under {TARGET_SECONDS} s)")
    print(f"  {Report.from_json(read_json(out / 'parity.json')).verdict()}")
    print(f"  MindIR for {read_json(out / 'migration.json')['mindir']}", flush=True)


def compare_answers(folder: Path, questions: int) -> None:
    """The shipped reader in Paddle, and its migration in MindSpore, on CMRC's dev questions."""
    answers = []
    for engine, reader in (("paddle", weights.shipped_reader_folder()), ("mindspore", folder)):
        file = str(folder.with_name(f"{engine}.json"))
        options = ("--reader", str(reader), "--engine", engine, "--limit", str(questions), "--predictions", file)
        harness.measure(course, "evaluate", "cmrc2018:dev", *options)
        answers.append(read_json(file))
    same = sum(answers[1][key] == text for key, text in answers[0].items())
    print(f"The same answer to {same} of {len(answers[0])} questions")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("bert", "resnet"))
    parser.add_argument("--rounds", type=int, default=3, help="timed batches for each BERT")
    parser.add_argument("--questions", type=int, default=0, help="also compare the answers to so many questions")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        if args.only != "bert":
            migrate("ResNet-50", f"{__file__}:resnet50", Path(scratch) / "resnet")
        if args.only == "resnet":
            return
        migrate("bert-base, as the shipped reader", str(weights.shipped_reader_folder()), Path(scratch) / "bert")
        seconds = harness.measure(answering, str(Path(scratch) / "bert"), args.rounds)
        if args.questions:
            compare_answers(Path(scratch) / "bert", args.questions)
    print(f"A batch of {SHAPE[0]} × {SHAPE[1]}:", ", ".join(f"{name} {time:.2f} s" for name, time in seconds.items()))
    for way, name in (("", "eager"), (", compiled", "compiled, as a reader answers")):
        by_hand, generated = seconds[f"hand-written{way}"], seconds[f"generated{way}"]
        print(f"{name}: generated against hand-written {generated / by_hand:.2f} (target: at most 1.1)", end="; ")
        print(f"hand-written against Paddle {by_hand / seconds['Paddle']:.2f} (target: at most 1.3)")


if __name__ == "__main__":
    harness.run(main)
