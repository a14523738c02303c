from dataclasses import replace

import numpy as np
import pytest

from course_utils import data, load_reader, qa, training, weights
from course_utils.errors import CourseError

LORA = qa.Recipe(qa.Reading(64), lora_rank=4, rate=1e-2, epochs=2, dropout=0.1)
FULL = replace(qa.RECIPES["published"], reading=qa.Reading(128, packed=False, match_types=False), batch_size=12)


@pytest.fixture
def train(frameworks, tiny_model_folder):
    from course_utils.with_paddle import train_reader

    def run(out, recipe=LORA, start=None, **options):
        return train_reader(
            data.load_examples("sample:train")[:16], out, recipe, start or weights.Base.at(tiny_model_folder), **options
        )

    return run


def stop_after(steps):
    def report(done, *_):
        if done == steps:
            raise KeyboardInterrupt

    return {"report": report, "save_every": 0}


@pytest.mark.parametrize("recipe", [LORA, FULL], ids=["lora", "published"])
def test_an_interrupted_run_resumes_to_the_same_weights(train, tmp_path, recipe):
    whole = train(tmp_path / "whole", recipe)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "cut", recipe, **stop_after(2))
    steps = []
    resumed = train(tmp_path / "cut", recipe, report=lambda done, *_: steps.append(done))
    assert steps[0] == 3
    np.testing.assert_equal(resumed.adapter, whole.adapter)
    assert sorted(file.name for file in (tmp_path / "cut").iterdir()) == ["adapter.safetensors", "reader.json"]


def test_training_learns_and_a_second_stage_starts_where_the_first_ended(train, tmp_path):
    first = train(tmp_path / "first", replace(LORA, epochs=40, dropout=0.0, unanswerable=0.0))
    assert load_reader(tmp_path / "first").evaluate(data.load_examples("sample:train")[:16]).f1 > 50
    second = train(tmp_path / "second", replace(LORA, rate=1e-9), first)
    assert len(second.history) == 2
    for name, array in first.adapter.items():
        np.testing.assert_allclose(second.adapter[name], array, atol=1e-6)


def test_nothing_of_another_run_or_of_the_user_is_overwritten(train, tmp_path):
    other = replace(LORA, seed=1)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "run", **stop_after(1))
    with pytest.raises(CourseError, match="unfinished run with other"):
        train(tmp_path / "run", other)
    finished = train(tmp_path / "run")
    with pytest.raises(CourseError, match="another reader"):
        train(tmp_path / "run", other)
    assert train(tmp_path / "run", report=pytest.fail).history == finished.history
    with pytest.raises(CourseError, match="not empty"):
        train(tmp_path)


def test_two_processes_cannot_train_into_one_folder(train, tmp_path):
    with pytest.raises(CourseError, match="Another process"):
        train(tmp_path / "run", report=lambda *_: train(tmp_path / "run"))


def test_merged_lora_gives_the_logits_of_the_trained_model(frameworks, tiny_checkpoint):
    from course_utils import with_paddle

    checkpoint = tiny_checkpoint.with_match_types().with_head()
    features = qa.make_features(data.load_examples("sample:dev")[:4], qa.Tokenizer(checkpoint.vocabulary), LORA.reading)
    inputs = qa.collate(features)[:2]
    trainer = with_paddle.trainer.Trainer(training.Job(checkpoint, 3.0, features, LORA, folder=None))
    model = trainer.model
    before = with_paddle.logits_function(model)(*inputs)
    trainer.step(features, 0, 1)
    after = with_paddle.logits_function(model)(*inputs)
    merged = with_paddle.build_model(checkpoint.with_adapter(with_paddle.arrays_of(model, trainable_only=True), 3.0))
    assert not np.allclose(before, after, atol=1e-2)
    np.testing.assert_allclose(with_paddle.logits_function(merged)(*inputs), after, atol=1e-5)


def test_going_on_from_a_reader_keeps_its_lora_scale(train, tmp_path):
    first = replace(train(tmp_path / "first"), lora_scale=5.0)
    second = train(tmp_path / "second", replace(LORA, rate=1e-9), first)
    name = "encoder.layers.0.linear1.weight"
    np.testing.assert_allclose(second.checkpoint().arrays[name], first.checkpoint().arrays[name], atol=1e-5)


def test_a_worker_that_does_not_write_leaves_no_trace(tiny_model_folder, tmp_path):
    class Idle:
        framework, writes = "idle", False

        def __init__(self, job): ...

        def restore(self, state): ...

        def state(self):
            return {}

        def step(self, batch, step, steps):
            return 1.0

    examples, base = data.load_examples("sample:dev")[:8], weights.Base.at(tiny_model_folder)
    reader = training.train(Idle, examples, tmp_path / "out", LORA, base, pytest.fail, save_every=0)
    assert reader.history[-1]["steps"] > 1 and not list(tmp_path.iterdir())
