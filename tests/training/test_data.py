"""The model-written files that the shipped reader was trained on."""

import runpy
from pathlib import Path

import pytest

from course_utils import data

FOLDER = Path(__file__).parents[2] / "data" / "training"


@pytest.mark.parametrize("kind", ["web", "translated", "documents", "notes"])
def test_each_answer_stands_at_its_offset_and_no_passage_is_on_both_sides(kind):
    train, dev = (data.load_examples(FOLDER / f"{kind}_{split}.json") for split in ("train", "dev"))
    assert all(example.unanswerable or (example.start >= 0 and not example.repaired) for example in train + dev)
    assert not {example.context for example in train} & {example.context for example in dev}
    assert f"{len(train):,} and {len(dev):,}" in (FOLDER.parent / "README.md").read_text(encoding="utf-8")


@pytest.mark.real_data
def test_a_short_answer_lies_in_or_beside_cmrcs_own():
    originals = {example.id: example for example in data.load_examples("cmrc2018:train")}
    rows = runpy.run_path(str(FOLDER / "shorten.py"))["shortened"]("train")
    assert len(rows) > 10_000
    for row in rows:
        original, short = originals[row["id"]], row["answers"][0]
        assert short["text"] and original.start - 14 <= short["answer_start"] <= original.end + 6
