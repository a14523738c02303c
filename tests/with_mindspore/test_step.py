from types import SimpleNamespace

import numpy as np
import pytest

from course_utils import data, qa

COLUMNS = ["input_ids", "token_type_ids", "start", "end"]


@pytest.fixture(scope="module")
def checkpoint(tiny_checkpoint):
    return tiny_checkpoint.first_layers(1).with_match_types().with_head()


@pytest.mark.parametrize("compiled", [True, False])
def test_model_train_follows_the_paddle_trainer(with_mindspore, with_paddle, checkpoint, compiled):
    import mindspore as ms

    recipe, steps = qa.Recipe(qa.Reading(length=48), rate=2e-3, weight_decay=0.5, warmup=0.4, lora_rank=0), 6
    features = qa.make_features(
        data.load_examples("sample:train")[:60], qa.Tokenizer(checkpoint.vocabulary), recipe.reading
    )
    batches = np.reshape([feature for feature in features if len(feature.window) == 48][:4] * steps, (steps, 4))
    trainer = with_paddle.trainer.Trainer(SimpleNamespace(checkpoint=checkpoint, recipe=recipe))
    expected = [trainer.step(batch, step, steps) for step, batch in enumerate(batches)]

    model = with_mindspore.build_model(checkpoint)
    optimizer = with_mindspore.AdamW(
        model.trainable_params(),
        [recipe.rate_at(step, steps) for step in range(steps)],
        recipe.weight_decay,
        lambda p: recipe.head_rate_factor if "classifier" in p.name or "token_type" in p.name else 1,
    )
    step = with_mindspore.TrainStep(with_mindspore.SpanLoss(model), optimizer, clip_norm=1.0, compiled=compiled)
    losses = []
    record = ms.train.LambdaCallback(
        on_train_step_end=lambda run: losses.append(float(run.original_args().net_outputs))
    )
    dataset = ms.dataset.GeneratorDataset([qa.collate(batch) for batch in batches], COLUMNS, shuffle=False)
    ms.Model(step).train(1, dataset, callbacks=[record])

    assert expected[-1] < expected[0] - 0.1
    np.testing.assert_allclose(losses, expected, atol=1e-5)
    trained = with_paddle.arrays_of(trainer.model)
    for name in ("pooler.dense.weight", "embeddings.word_embeddings.weight", "encoder.layers.0.linear1.weight"):
        np.testing.assert_allclose(with_mindspore.arrays_of(model)[name], trained[name], atol=1e-4, err_msg=name)


def test_adamw_is_paddles_even_for_tiny_gradients_and_after_its_last_rate(with_mindspore, with_paddle):
    import mindspore as ms
    import paddle

    rng = np.random.default_rng(0)
    start = rng.normal(size=(3, 50)).astype(np.float32)
    ours, theirs = ms.Parameter(start.copy(), name="w"), paddle.create_parameter(start.shape, "float32")
    theirs.set_value(start)
    optimizer, reference = (
        with_mindspore.AdamW([ours], [0.0, 0.1], 0.2),
        paddle.optimizer.AdamW(0.0, parameters=[theirs], weight_decay=0.2),
    )
    for _ in range(8):
        gradient = (rng.normal(size=start.shape) * [[1], [1e-4], [1e-8]]).astype(np.float32)
        optimizer((ms.Tensor(gradient),))
        theirs.grad = paddle.to_tensor(gradient)
        reference.step()
        reference.set_lr(0.1)
    np.testing.assert_allclose(ours.asnumpy(), theirs.numpy(), atol=1e-5)


@pytest.mark.parametrize(("limit", "scale"), [(10.0, 1.0), (1.0, 0.2)])
def test_clipping_scales_down_and_never_up(with_mindspore, limit, scale):
    import mindspore as ms

    first, second = with_mindspore.step.clipped((ms.Tensor([3.0]), ms.Tensor([[0.0, 4.0]])), limit)
    np.testing.assert_allclose([first.asnumpy()[0], second.asnumpy()[0, 1]], [3 * scale, 4 * scale], rtol=1e-6)


def test_the_optimizer_gets_what_the_reducer_returns(with_mindspore, checkpoint, batch):
    import mindspore as ms

    def loss_change(reducer):
        model = with_mindspore.build_model(checkpoint)
        optimizer = with_mindspore.AdamW(model.trainable_params(), 1e-3)
        step = with_mindspore.TrainStep(with_mindspore.SpanLoss(model), optimizer, reducer=reducer, compiled=False)
        assert model.classifier.weight.name == "classifier.weight"
        before, after = (
            float(step(*map(ms.Tensor, (*batch, np.array([0, 1, 1]), np.array([1, 2, 1]))))) for _ in range(2)
        )
        return after - before

    assert loss_change(None) < 0 < loss_change(lambda gradients: tuple(-gradient for gradient in gradients))
