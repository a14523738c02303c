"""The training script on one worker. Lesson 15 runs it on two under msrun, and compares."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from course_utils import cli, data, load_reader, qa, weights
from course_utils.errors import CourseError
from course_utils.study.jobs import run_job

RECIPE = qa.Recipe(qa.Reading(length=48), layers=1, lora_rank=4, batch_size=3, rate=1e-3)

WITHOUT_PADDLE = """
import importlib, pkgutil, sys
import mindspore

sys.modules.update(paddle=None, paddlenlp=None)  # importing either now fails, and `find_spec` finds neither
from course_utils import cli, with_mindspore

for module in pkgutil.iter_modules(with_mindspore.__path__):
    importlib.import_module(f"course_utils.with_mindspore.{module.name}")
assert cli.main(["train", "--framework=mindspore", *sys.argv[1:]]) == 0
sys.exit(cli.main(["ask", "notes.txt", "运河有多长？", "--reader", "读 者", "--json"]))
"""


@pytest.fixture(scope="module")
def examples():
    return data.load_examples("sample:dev")[:8]


@pytest.fixture
def trainer(frameworks):
    from course_utils.with_mindspore import trainer

    return trainer


def command(*flags):
    return cli.main(["train", "sample:dev", "--framework=mindspore", *map(str, flags)])


def train_in_mindspore(examples, out, recipe, start, report=None):
    from course_utils.with_mindspore import train_reader

    return train_reader(examples, out, recipe, start, report, save_every=0)


def stop_after_one(done, steps, loss):
    raise KeyboardInterrupt


def test_with_paddle_absent_it_trains_a_reader_and_answers_alike(frameworks, tiny_model_folder, tmp_path, examples):
    (tmp_path / "notes.txt").write_text(examples[0].context, encoding="utf-8")
    flags = ["--base", str(tiny_model_folder), "--layers=1", "--limit=4", "--window=48", "--lora-rank=0"]
    flags += ["--out", "读 者", "--epochs=1"]
    printed = run_job([sys.executable, "-c", WITHOUT_PADDLE, "sample:dev", *flags], tmp_path)
    assert "step 1/1 loss" in printed
    saved = weights.open_reader(tmp_path / "读 者")
    name = "encoder.layers.0.linear1.weight"
    moved = np.abs(saved.adapter[name] - saved.untrained().arrays[name])
    assert np.median(moved) == pytest.approx(qa.RECIPES["published"].rate, rel=0.1)  # Adam's first step is its rate
    answer = json.loads(next(line for line in printed.splitlines() if line.startswith('{"answer"')))
    expected = load_reader(tmp_path / "读 者").ask(examples[0].context, "运河有多长？")
    assert (answer["start"], answer["end"]) == (expected.start, expected.end)
    assert answer["score"] == pytest.approx(expected.score, rel=1e-4)


def test_it_trains_as_paddle_does_even_when_interrupted(
    with_paddle, tiny_model_folder, tmp_path, examples, monkeypatch
):
    from course_utils.with_paddle import train_reader, trainer

    base, theirs, ours = weights.Base.at(tiny_model_folder), [], []
    tokenizer = qa.Tokenizer(base.load().vocabulary)
    features = qa.make_features(examples, tokenizer, RECIPE.reading, RECIPE.unanswerable)
    assert len(features) % RECIPE.batch_size, "the last batch should be a short one"
    width = max(len(feature.window) for feature in features)  # padding takes part in the softmax, so pad alike
    monkeypatch.setattr(trainer, "collate", lambda batch, pad_id: qa.collate(batch, pad_id, width))
    expected = train_reader(examples, tmp_path / "paddle", RECIPE, base, lambda *step: theirs.append(step[2]))

    with pytest.raises(KeyboardInterrupt):
        train_in_mindspore(examples, tmp_path / "ms", RECIPE, base, stop_after_one)
    with pytest.raises(CourseError, match="unfinished run"):
        train_reader(examples, tmp_path / "ms", RECIPE, base)
    trained = train_in_mindspore(examples, tmp_path / "ms", RECIPE, base, lambda *step: ours.append(step[2]))

    np.testing.assert_allclose(ours, theirs[1:], atol=1e-5)
    assert trained.adapter.keys() == expected.adapter.keys()
    for name in expected.adapter.keys() - {"classifier.bias"}:  # its gradient is rounding noise, which Adam magnifies
        np.testing.assert_allclose(trained.adapter[name], expected.adapter[name], rtol=2e-3, atol=1e-5, err_msg=name)


@given(st.integers(1, 9), st.integers(1, 20), st.integers(0, 20))
def test_the_workers_shares_weigh_each_row_once_and_have_one_shape(frameworks, count, rows, missing):
    from course_utils.with_mindspore.workers import Worker

    totals = np.zeros(rows)
    for rank in range(count):
        share, weight = Worker(rank, count).share(range(rows), rows + missing)
        assert len(share) == len(weight) == np.ceil((rows + missing) / count)
        np.add.at(totals, share, weight)
    np.testing.assert_allclose(totals, 1 / rows, rtol=1e-6)


def test_workers_that_differ_stop_before_training(trainer, tiny_model_folder, tmp_path, monkeypatch, capsys):
    from course_utils.with_mindspore.workers import Worker

    monkeypatch.setattr(trainer, "join", lambda: Worker(0, 2))
    monkeypatch.setattr(Worker, "total", lambda self, own: own.asnumpy() + own.asnumpy()[::-1])
    assert command("--out", tmp_path, "--base", tiny_model_folder, "--limit=2") == 1
    assert "workers differ" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--rate=0", "the rate in"),
        ("--layers=3", "the model has 2"),
        ("--window=600", "longer than the model's 512"),
        (f"--out={Path(__file__).parent}", "is not empty"),
    ],
)
def test_a_mistake_is_one_line_and_comes_before_the_workers_meet(
    trainer, tiny_model_folder, tmp_path, monkeypatch, capsys, flag, cause
):
    monkeypatch.setattr(trainer, "join", pytest.fail)
    assert command("--out", tmp_path, "--base", tiny_model_folder, flag) == 1
    _count_of_questions, line = capsys.readouterr().err.splitlines()
    assert cause in line
