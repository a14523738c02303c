import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from course_utils import data, qa
from course_utils.errors import CourseError


def variant(checkpoint, **settings):
    config, rng = replace(checkpoint.config, **settings), np.random.default_rng(1)
    added = {name: rng.normal(0, 0.1, shape).astype(np.float32) for name, shape in config.shapes().items()}
    return replace(checkpoint, config=config, arrays={**added, **checkpoint.arrays})


def outputs(model, tensor, batch):
    result = model(*map(tensor, batch))
    return [part.numpy() for part in (result if isinstance(result, tuple) else [result])]


@pytest.mark.parametrize(
    ("task", "settings"),
    [
        ("qa", {}),
        ("bare", {"pool_act": "none", "layer_norm_eps": 1e-3, "pad_token_id": 7}),
        ("classification", {"hidden_act": "relu"}),
        ("qa", {"model_type": "ernie", "use_task_id": True, "task_id": 2}),
        ("bare", {"model_type": "ernie", "type_vocab_size": 0, "pool_act": "none"}),
        ("classification", {"model_type": "ernie"}),
    ],
)
def test_outputs_and_layer_paths_are_paddlenlps(with_mindspore, with_paddle, tiny_checkpoint, batch, task, settings):
    import mindspore as ms
    import paddle

    checkpoint = variant(tiny_checkpoint, **settings).with_head(3 if task == "classification" else 2)
    cell, layer = with_mindspore.build_model(checkpoint, task), with_paddle.build_model(checkpoint, task)
    ours, theirs = outputs(cell, ms.Tensor, batch), outputs(layer, paddle.to_tensor, batch)
    assert len(ours) == len(theirs)
    for mine, reference in zip(ours, theirs):
        np.testing.assert_allclose(mine, reference, atol=1e-5)
    paths = {name.rpartition(".")[0] for name, _ in cell.parameters_and_names()}
    assert paths == {name.rpartition(".")[0] for name, _ in layer.named_parameters()}


@pytest.mark.parametrize("reach", [8, 200])
def test_every_activation_is_paddles(reach, with_mindspore, with_paddle):
    import mindspore as ms
    import paddle

    x = np.linspace(-reach, reach, 200, dtype=np.float32).reshape(2, 4, 25)
    for name, activation in with_mindspore.bert.ACTIVATIONS.items():
        expected = getattr(paddle.nn.functional, name)(paddle.to_tensor(x)).numpy()
        np.testing.assert_allclose(activation(ms.Tensor(x)).asnumpy(), expected, rtol=1e-6, atol=1e-5, err_msg=name)


def test_every_activation_survives_the_export_to_mindir(with_mindspore):
    import mindspore as ms

    from course_utils.paths import plain_folder

    class Layer(ms.nn.Cell):
        def __init__(self, activation):
            super().__init__()
            self.activation = activation

        def construct(self, x):
            return self.activation(x)

    class All(ms.nn.Cell):  # one export takes a second, however small the graph
        def __init__(self, activations):
            super().__init__()
            self.layers = ms.nn.CellList([Layer(activation) for activation in activations])

        def construct(self, x):
            return ms.ops.stack([layer(x) for layer in self.layers])

    activations = with_mindspore.bert.ACTIVATIONS
    x = ms.Tensor(np.linspace(-3, 3, 24, dtype=np.float32).reshape(2, 3, 4))
    with plain_folder() as folder:
        ms.export(All(activations.values()), x, file_name=str(folder / "all"), file_format="MINDIR")
        outputs = ms.nn.GraphCell(ms.load(str(folder / "all.mindir")))(x).asnumpy()
    assert len(outputs) == 24
    for (name, activation), output in zip(activations.items(), outputs):
        np.testing.assert_allclose(output, activation(x).asnumpy(), atol=1e-6, err_msg=name)


def test_weights_come_back_as_copies_under_their_own_names(with_mindspore, tiny_checkpoint):
    from mindspore import nn

    checkpoint = tiny_checkpoint.with_head()
    model = with_mindspore.build_model(checkpoint)
    nn.SequentialCell([model])  # renames the parameters in place
    for array in with_mindspore.arrays_of(model).values():
        array[...] = 0
    np.testing.assert_equal(with_mindspore.arrays_of(model), checkpoint.arrays)


def test_a_reader_needs_no_pooler_but_a_missing_head_is_an_error(with_mindspore, tiny_checkpoint):
    arrays = {name: array for name, array in tiny_checkpoint.arrays.items() if "pooler" not in name}
    checkpoint = replace(tiny_checkpoint, arrays=arrays)
    model = with_mindspore.build_model(checkpoint.with_head())
    assert set(with_mindspore.arrays_of(model, trainable_only=True)) == set(checkpoint.with_head().arrays)
    with pytest.raises(CourseError, match="lacks classifier.weight"):
        with_mindspore.build_model(checkpoint)
    with pytest.raises(CourseError, match="lacks pooler"):
        with_mindspore.build_model(checkpoint, "bare")


def test_a_wrong_task_head_or_activation_is_named(with_mindspore, tiny_checkpoint):
    with pytest.raises(CourseError, match="Unknown task 'ner'"):
        with_mindspore.build_model(tiny_checkpoint, "ner")
    with pytest.raises(CourseError, match=r"classifier.weight has shape \(32, 3\)"):
        with_mindspore.build_model(tiny_checkpoint.with_head(3))
    with pytest.raises(CourseError, match="gelu_new"):
        with_mindspore.build_model(variant(tiny_checkpoint, hidden_act="gelu_new"), "bare")


def test_dropout_drops_the_stated_share_and_only_in_training(with_mindspore, tiny_checkpoint, batch):
    import mindspore as ms

    checkpoint = tiny_checkpoint.with_head()
    model = with_mindspore.build_model(checkpoint, dropout=0.1).set_train()
    assert 0.05 < np.mean(model.bert.embeddings(*map(ms.Tensor, batch)).asnumpy() == 0) < 0.15
    plain = with_mindspore.logits_function(with_mindspore.build_model(checkpoint))
    np.testing.assert_equal(with_mindspore.logits_function(model)(*batch), plain(*batch))
    assert model.training


def test_both_frameworks_give_the_same_answers(with_mindspore, with_paddle, tiny_checkpoint):
    checkpoint, examples = tiny_checkpoint.with_match_types().with_head(), data.load_examples("sample:dev")[:8]
    ours, theirs = (side.make_reader(checkpoint, qa.Reading(length=64)) for side in (with_mindspore, with_paddle))
    assert ours.predict(examples) == theirs.predict(examples)


@pytest.mark.parametrize("family", ["bert", "ernie"])
def test_one_compiled_graph_gives_the_eager_logits_at_any_shape(with_mindspore, tiny_checkpoint, family):
    model = with_mindspore.build_model(variant(tiny_checkpoint, model_type=family).with_head(), dropout=0.5)
    compiled = with_mindspore.logits_function(with_mindspore.answering.Compiled(model.set_train()))
    for shape in ((1, 9), (3, 17), (2, 2), (1, 1)):
        ids = np.random.default_rng(0).integers(1, 50, shape)
        ids[-1, 7:] = 0
        np.testing.assert_allclose(
            compiled(ids, ids % 2), with_mindspore.logits_function(model)(ids, ids % 2), atol=1e-5
        )


def test_it_answers_where_paddle_cannot_be_imported(tiny_model_folder):
    program = """
import sys
sys.modules["paddlenlp"] = None
from course_utils import qa, weights, with_mindspore
checkpoint = weights.load_checkpoint(sys.argv[1]).with_match_types().with_head()
assert with_mindspore.make_reader(checkpoint, qa.Reading()).ask("one two three", "two").text
assert "paddle" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program, str(tiny_model_folder)], check=True)


def test_on_windows_no_score_reaches_the_band_where_softmax_gives_nan(
    with_mindspore, tiny_checkpoint, batch, monkeypatch
):
    import mindspore as ms

    arrays = {
        name: array * 30 if "q_proj" in name or "k_proj" in name else array
        for name, array in tiny_checkpoint.arrays.items()
    }
    model = with_mindspore.build_model(replace(tiny_checkpoint, arrays=arrays).with_head())
    softmax, gaps = ms.ops.softmax, []

    def watched(scores, axis):
        values = scores.asnumpy()
        gaps.append((values.max(axis, keepdims=True) - values).max())
        return softmax(scores, axis)

    expected = outputs(model, ms.Tensor, batch)
    monkeypatch.setattr(with_mindspore.bert, "ON_WINDOWS", True)
    monkeypatch.setattr(ms.ops, "softmax", watched)
    np.testing.assert_allclose(outputs(model, ms.Tensor, batch), expected, atol=1e-5)
    assert len(gaps) == tiny_checkpoint.config.num_hidden_layers
    assert 10 < max(gaps) < 87


@pytest.mark.parametrize("compiled", [False, True])
def test_the_softmax_for_windows_has_the_true_values_and_gradients(with_mindspore, monkeypatch, compiled):
    import mindspore as ms

    monkeypatch.setattr(with_mindspore.bert, "ON_WINDOWS", True)
    scores = np.array([[90, 89, 2.2], [0, -87.8, -1e4]], np.float32)
    shares = np.exp(scores.astype(float)) / np.exp(scores.astype(float)).sum(-1, keepdims=True)

    def first_shares(x):
        return with_mindspore.softmax(x)[:, 0].sum()

    both = ms.value_and_grad(ms.jit(first_shares) if compiled else first_shares)
    value, gradient = both(ms.Tensor(scores))
    np.testing.assert_allclose(value.asnumpy(), shares[:, 0].sum(), atol=1e-5)
    np.testing.assert_allclose(gradient.asnumpy(), shares[:, :1] * ([1, 0, 0] - shares), atol=1e-5)
