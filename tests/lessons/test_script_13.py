"""Lesson 13's closing script, as a learner would run it in a project of their own."""

import re

import numpy as np
import pytest


@pytest.fixture
def settings(frameworks, tmp_path):
    """Files in lesson 11's layout, with a spare column. Texts of class 0 use the ids 1 to 4, and of class 1, 5 to 8."""
    from course_utils import paths, with_mindspore

    rng = np.random.default_rng(0)
    schema = {name: {"type": "int32", "shape": [-1]} for name in ("record_id", "label", "token_ids")}
    with paths.plain_folder() as folder:
        for name, count in (("train", 640), ("test", 41)):
            labels = rng.integers(0, 2, count)
            texts = [rng.integers(1, 5, rng.integers(1, 7)) + 4 * label for label in labels]
            batch = {"record_id": np.arange(count), "label": labels, "token_ids": texts}
            with_mindspore.write_records(folder / f"{name}.mindrecord", [batch], schema)
        files = {"TRAIN_FILE": folder / "train.mindrecord", "TEST_FILE": folder / "test.mindrecord"}
        yield {**files, "VOCABULARY": 9, "WIDTH": 6, "CLASSES": 2, "EPOCHS": 1}


def test_it_learns_from_mindrecord_files_and_can_go_on_from_what_it_saved(run_script, settings, tmp_path):
    first = run_script("13", **settings, SAVE_TO=tmp_path / "first.ckpt")
    second = run_script("13", **settings, SAVE_TO=tmp_path / "second.ckpt", START_FROM=tmp_path / "first.ckpt")

    assert "test accuracy: 100.0%" in first and "test accuracy: 100.0%" in second
    first_loss, second_loss = (float(re.search(r"loss is (\S+)", output)[1]) for output in (first, second))
    assert second_loss < first_loss / 2
