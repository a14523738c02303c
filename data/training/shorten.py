"""CMRC 2018 with the model-written labels of short_answers.tsv, as JSON Lines. data/README.md describes them."""

from __future__ import annotations

import argparse
import csv
import json
from pathlib import Path

from course_utils import data

LABELS = Path(__file__).with_name("short_answers.tsv")


def shortened(split: str) -> list[dict[str, object]]:
    """Each relabelled question. The short answer comes first, and is trained on; CMRC's own counts as right too."""
    with LABELS.open(encoding="utf-8", newline="") as file:
        labels = {row["id"]: row for row in csv.DictReader(file, delimiter="\t")}
    rows: list[dict[str, object]] = []
    for example in data.load_examples(f"cmrc2018:{split}"):
        if label := labels.get(example.id):
            start, end = int(label["start"]), int(label["end"])
            answers = [{"text": example.context[start:end], "answer_start": start}, {"text": example.answers[0]}]
            question = label["reworded"] or example.question
            rows.append({"id": example.id, "context": example.context, "question": question, "answers": answers})
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", choices=("train", "trial"))
    parser.add_argument("out", type=Path, help="a new .jsonl file")
    args = parser.parse_args()
    lines = [json.dumps(row, ensure_ascii=False) + "\n" for row in shortened(args.split)]
    with args.out.open("x", encoding="utf-8") as out:
        out.writelines(lines)
