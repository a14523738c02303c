"""`course migrate` on the shipped reader, from a cold start; with --questions, its answers against Paddle's."""

from __future__ import annotations

import argparse
import tempfile
import time
from pathlib import Path

import harness

from course_utils import cli, runtime
from course_utils.files import read_json
from course_utils.weights import shipped_reader_folder
from course_utils.weights.parity import Report

TARGET_SECONDS = 60


def load_frameworks() -> None:
    """What any converter that runs both models must pay."""
    runtime.setup("mindspore", "paddle")


def course(*arguments: str) -> None:
    """One command, as a user would run it."""
    if code := cli.main(arguments):
        raise SystemExit(code)


def seconds(side: harness.Side, *arguments: str) -> float:
    """The wall-clock time of a fresh process."""
    began = time.perf_counter()
    harness.measure(side, *arguments)
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reader", default=str(shipped_reader_folder()), help="default: the shipped reader")
    parser.add_argument("--questions", type=int, default=0, help="compare the answers to so many questions")
    parser.add_argument("--data", default="cmrc2018:dev")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "migrated"
        loading = seconds(load_frameworks)
        total = seconds(course, "migrate", args.reader, "--out", str(out))
        layers, report = (
            read_json(out / "config.json")["num_hidden_layers"],
            Report.from_json(read_json(out / "parity.json")),
        )
        print(f"Converting and proving {layers} layers: {total:.1f} s (target: under {TARGET_SECONDS} s)")
        print(
            f"That is {total / loading:.1f} times the {loading:.1f} s of only loading the two frameworks.\n{report!r}"
        )
        if not args.questions:
            return
        answers = []
        for name, reader in (("Paddle", args.reader), ("MindSpore", str(out))):
            file = str(Path(scratch) / f"{name}.json")
            options = (
                "--limit",
                str(args.questions),
                "--reader",
                reader,
                "--predictions",
                file,
                "--engine",
                name.lower(),
            )
            print(f"{name} answers in {seconds(course, 'evaluate', args.data, *options):.1f} s", flush=True)
            answers.append(read_json(file))
        differing = [key for key, text in answers[0].items() if answers[1][key] != text]
        print(f"The same answer to {len(answers[0]) - len(differing)} of {len(answers[0])} questions of {args.data}")
        if differing:
            raise SystemExit(f"They differ on {', '.join(differing)}")


if __name__ == "__main__":
    harness.run(main)
