"""A reader that the release trained gives the same answers, and its training goes on."""

import json

import numpy as np
import pytest
from safetensors.numpy import load_file

pytestmark = pytest.mark.usefixtures("frameworks", "tiny_base")

# With these flags the release trained `reader`, and began the run in `interrupted`.
FLAGS = ["--base", "bert-base-chinese", "--window", "48", "--lora-rank", "4", "--epochs", "30", "--rate", "0.01"]


def history(reader):
    return json.loads((reader / "reader.json").read_text(encoding="utf-8"))["history"]


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def assert_same_weights(reader, other):
    ours, theirs = load_file(reader / "adapter.safetensors"), load_file(other / "adapter.safetensors")
    assert ours.keys() == theirs.keys()
    for name in ours:
        if name != "classifier.bias":  # its true gradient is 0, and Adam turns the rounding in that into steps
            np.testing.assert_allclose(ours[name], theirs[name], atol=5e-3, err_msg=name)


@pytest.mark.parametrize("reader", ["reader", "migrated_reader"])
def test_the_answers_are_the_same(course, stored, expected, reader):
    for question, recorded in expected["answers"].items():
        answer = json.loads(course("ask", stored / "notes.txt", question, "--reader", stored / reader, "--json"))
        assert {field: answer[field] for field in recorded} == pytest.approx(recorded, abs=1e-3)


@pytest.mark.parametrize("reader", ["reader", "migrated_reader"])
def test_the_scores_are_the_same(course, stored, expected, reader, tmp_path):
    file = tmp_path / "answers.json"
    printed = course("evaluate", stored / "reordered.csv", "--reader", stored / reader, "--predictions", file, "--json")
    scores = json.loads(printed)
    assert {name: scores[name] for name in expected["scores"]} == pytest.approx(expected["scores"])
    assert json.loads(file.read_text(encoding="utf-8")) == expected["predictions"]


def test_training_goes_on_from_the_reader(course, stored, tmp_path):
    reader, further = stored / "reader", tmp_path / "further"
    before = contents(reader)

    course("train", stored / "questions.csv", "--from", reader, "--out", further, "--epochs", "1", "--rate", "1e-4")

    assert history(further)[:-1] == history(reader)
    assert_same_weights(further, reader)  # two small steps stay near where they began
    assert contents(further)["adapter.safetensors"] != before["adapter.safetensors"]
    assert contents(reader) == before


def test_an_interrupted_run_resumes_and_ends_as_the_unbroken_one_did(course, stored):
    interrupted = stored / "interrupted"
    course("train", stored / "questions.csv", *FLAGS, "--out", interrupted)

    assert_same_weights(interrupted, stored / "reader")
    (run,) = history(interrupted)
    assert run["seconds"] >= 31  # the time before the interruption; a run from the start takes about a second


def test_repeating_a_finished_run_changes_nothing(course, stored):
    before = contents(stored / "reader")
    course("train", stored / "questions.csv", *FLAGS, "--out", stored / "reader")
    assert contents(stored / "reader") == before


def test_the_reader_still_migrates(course, stored, expected, tmp_path):
    course("migrate", stored / "reader", "--out", tmp_path / "migrated")
    scores = json.loads(course("evaluate", stored / "reordered.csv", "--reader", tmp_path / "migrated", "--json"))
    assert scores["f1"] == pytest.approx(expected["scores"]["f1"])
