"""One test for each row of the Paddle-to-MindSpore table in docs/migration.md."""

import re
from pathlib import Path

import numpy as np
import pytest

X = np.linspace(-3, 3, 24, dtype=np.float32).reshape(4, 6)


def run(kit, layer, cell, x=X):
    return layer(kit.paddle.to_tensor(x)).numpy(), cell(kit.ms.Tensor(x)).asnumpy()


def test_every_row_of_the_table_names_a_test_and_every_test_has_its_row():
    page = (Path(__file__).parents[2] / "docs/migration.md").read_text(encoding="utf-8")
    rows = [line for line in page.partition("## Paddle to MindSpore")[2].splitlines() if line.startswith("|")][2:]
    named = [re.search(r"`(test_\w+)` \|$", row)[1] for row in rows]
    assert named == [name for name in globals() if name.startswith("test_")][1:]


def test_linear_weight(kit):
    assert kit.pnn.Linear(6, 2).weight.shape == [6, 2] and kit.nn.Dense(6, 2).weight.shape == (2, 6)


def test_parameter_names(kit):
    def names(layer, cell):
        return list(layer.state_dict()), [name for name, _ in cell.parameters_and_names()]

    assert names(kit.pnn.LayerNorm(2), kit.nn.LayerNorm((2,))) == (["weight", "bias"], ["gamma", "beta"])
    assert names(kit.pnn.Embedding(2, 2), kit.nn.Embedding(2, 2)) == (["weight"], ["embedding_table"])
    theirs, ours = names(kit.pnn.BatchNorm2D(2), kit.nn.BatchNorm2d(2))
    assert {"_mean", "_variance"} < set(theirs) and {"moving_mean", "moving_variance"} < set(ours)


def test_sequential_renames(kit):
    layer, cell = kit.pnn.Linear(2, 2), kit.nn.Dense(2, 2)
    name = layer.weight.name
    kit.pnn.Sequential(layer)
    kit.nn.SequentialCell([cell])
    assert (layer.weight.name, cell.weight.name) == (name, "0.weight")


def test_missing_weights(kit):
    with pytest.warns(UserWarning, match="bias"):
        missing, _ = kit.pnn.Linear(6, 4).set_state_dict({"weight": X.T.copy()})
    unloaded, _ = kit.ms.load_param_into_net(kit.nn.Dense(6, 4), {"weight": kit.ms.Parameter(X)}, strict_load=True)
    assert missing == unloaded == ["bias"]


def test_new_model_mode(kit):
    assert kit.pnn.Dropout().training and not kit.nn.Dropout(p=0.5).training


def test_dropout_argument(kit):
    ones = np.ones(10_000, np.float32)
    outputs = (*run(kit, kit.pnn.Dropout(0.1), kit.nn.Dropout(0.1).set_train(), ones),)
    outputs += (kit.nn.Dropout(p=0.1).set_train()(kit.ms.Tensor(ones)).asnumpy(),)
    assert [np.mean(output == 0) for output in outputs] == pytest.approx([0.1, 0.9, 0.1], abs=0.02)


def test_layernorm_epsilon(kit, tiny_checkpoint):
    from paddlenlp.transformers import BertConfig, BertModel

    bert = BertModel(BertConfig(vocab_size=9, hidden_size=12, num_hidden_layers=1, intermediate_size=4))
    assert (kit.pnn.LayerNorm(6)._epsilon, bert.embeddings.layer_norm._epsilon) == (1e-5, 1e-12)
    assert kit.nn.LayerNorm((6,)).epsilon == 1e-7
    assert not np.allclose(*run(kit, kit.pnn.LayerNorm(6), kit.nn.LayerNorm((6,)), X / 1000), atol=0.1)


def test_gelu_form(kit):
    assert not np.allclose(*run(kit, kit.pnn.GELU(), kit.nn.GELU()), atol=1e-4)
    assert np.allclose(*run(kit, kit.pnn.GELU(), kit.nn.GELU(approximate=False)), atol=1e-6)


def test_tanh_kernel(kit):
    x = np.linspace(-6, 6, 241, dtype=np.float32)
    theirs, ours = (np.abs(output - np.tanh(x)).max() for output in run(kit, kit.pnn.Tanh(), kit.nn.Tanh(), x))
    assert theirs < 1e-6 and 1e-5 < ours < 1.1e-4


def test_leaky_relu_slope(kit):
    theirs, ours = run(kit, kit.pnn.LeakyReLU(), kit.nn.LeakyReLU(), np.float32([-1]))
    assert (theirs[0], ours[0]) == pytest.approx((-0.01, -0.2))


def test_convolution_defaults(kit):
    layer, cell = kit.pnn.Conv2D(1, 1, 3), kit.nn.Conv2d(1, 1, 3)
    assert [output.shape[2:] for output in run(kit, layer, cell, X[None, None])] == [(2, 4), (4, 6)]
    assert layer.bias is not None and cell.bias is None


def test_conv1d_weight(kit):
    assert kit.pnn.Conv1D(2, 4, 3).weight.shape == [4, 2, 3] and kit.nn.Conv1d(2, 4, 3).weight.shape == (4, 2, 1, 3)


def test_pooling_stride(kit):
    outputs = run(kit, kit.pnn.MaxPool2D(2), kit.nn.MaxPool2d(2), X[None, None])
    assert [output.shape[2:] for output in outputs] == [(2, 3), (3, 5)]


def test_pooling_padding(kit):
    layer, x = kit.pnn.MaxPool2D(3, 2, 1), X[None, None]
    assert not np.array_equal(*run(kit, layer, kit.nn.MaxPool2d(3, 2, "same"), x))
    assert np.array_equal(*run(kit, layer, kit.nn.MaxPool2d(3, 2, "pad", 1), x))


def test_average_pooling(kit):
    layer, ones = kit.pnn.AvgPool2D(3, 1, 1), np.ones((1, 1, 3, 3), np.float32)
    corners = [output[0, 0, 0, 0] for output in run(kit, layer, kit.nn.AvgPool2d(3, 1, "pad", 1), ones)]
    assert corners == pytest.approx([1, 4 / 9])
    assert np.allclose(*run(kit, layer, kit.nn.AvgPool2d(3, 1, "pad", 1, count_include_pad=False), ones))


def test_downscale_in_infer(kit):
    layer, cell = kit.pnn.Dropout(0.2, mode="downscale_in_infer"), kit.nn.Dropout(p=0.2)
    ones = np.ones((9, 9), np.float32)
    assert [output.max() for output in run(kit, layer, cell.set_train(), ones)] == pytest.approx([1, 1.25])
    assert [output.max() for output in run(kit, layer.eval(), cell.set_train(False), ones)] == pytest.approx([0.8, 1])


def test_attention_weights(kit):
    layer, cell = kit.pnn.MultiHeadAttention(6, 2), kit.nn.MultiheadAttention(6, 2, batch_first=True)
    assert kit.ported(layer, cell, (X[None],) * 3, inference_only=True).stage("layer")[-1].ok
    stacked = np.concatenate([linear.weight.numpy().T for linear in (layer.q_proj, layer.k_proj, layer.v_proj)])
    assert np.array_equal(cell.in_proj_weight.asnumpy(), stacked)


def test_batchnorm_statistics(kit):
    layer, cell, x = kit.pnn.BatchNorm2D(1, momentum=0.9), kit.nn.BatchNorm2d(1, momentum=0.9).set_train(), X + 5
    run(kit, layer, cell, x[None, None])
    assert (float(layer._mean), float(cell.moving_mean)) == pytest.approx((0.5, 0.5), rel=1e-5)
    variances = (0.9 + 0.1 * x.var(), 0.9 + 0.1 * x.var(ddof=1))
    assert (float(layer._variance), float(cell.moving_variance)) == pytest.approx(variances, rel=1e-5)


def test_padding_idx(kit):
    layer, cell, ids = kit.pnn.Embedding(4, 6, padding_idx=0), kit.nn.Embedding(4, 6, padding_idx=0), np.int64([0])
    layer.weight.set_value(X)
    cell.embedding_table.set_data(kit.ms.Tensor(X))
    theirs, ours = run(kit, layer, cell, ids)
    assert not theirs.any() and np.array_equal(ours[0], X[0])
    (gradient,) = kit.ms.grad(cell, None, cell.trainable_params())(kit.ms.Tensor(ids))
    layer(kit.paddle.to_tensor(ids)).sum().backward()
    assert gradient.asnumpy()[0].all() and not layer.weight.grad.numpy().any()


def test_recurrent_layout(kit):
    _, (theirs, _) = kit.pnn.LSTM(1, 2)(kit.paddle.to_tensor(X[..., None]))
    _, (ours, _) = kit.nn.LSTM(1, 2)(kit.ms.Tensor(X[..., None]))
    assert (theirs.shape[1], ours.shape[1]) == (4, 6)  # the number of sequences that each saw


def test_frozen_layernorm(kit):
    layer, cell = kit.scrambled(kit.pnn.LayerNorm(6)), kit.nn.LayerNorm((6,), epsilon=1e-5)
    kit.migrate.copy_weights(layer, cell)

    def paddle_gradient():
        x = kit.paddle.to_tensor(X, stop_gradient=False)
        layer(x).sum().backward()
        return x.grad.numpy()

    right = paddle_gradient()
    layer.weight.stop_gradient, cell.gamma.requires_grad = True, False
    assert not np.allclose(paddle_gradient(), right, atol=1e-2)
    assert np.allclose(kit.ms.grad(cell)(kit.ms.Tensor(X)).asnumpy(), right, atol=1e-5)


def test_half_frozen_batchnorm(kit):
    layer, cell = kit.pnn.BatchNorm1D(6), kit.nn.BatchNorm1d(6).set_train()
    layer.bias.stop_gradient, cell.beta.requires_grad = True, False
    (layer(kit.paddle.to_tensor(X, stop_gradient=False)) ** 2).sum().backward()
    assert layer.weight.grad is None
    assert kit.ms.grad(lambda x: (cell(x) ** 2).sum(), None, cell.gamma)(kit.ms.Tensor(X)).asnumpy().all()


def test_label_type(kit):
    labels, loss = np.int64([0, 1, 2, 3]), kit.nn.CrossEntropyLoss()
    expected = float(kit.pnn.CrossEntropyLoss()(kit.paddle.to_tensor(X), kit.paddle.to_tensor(labels)))
    assert float(loss(kit.ms.Tensor(X), kit.ms.Tensor(labels, kit.ms.int32))) == pytest.approx(expected)
    with pytest.raises((TypeError, RuntimeError)):
        loss(kit.ms.Tensor(X), kit.ms.Tensor(labels)).asnumpy()


def test_ignored_labels(kit):
    labels = np.int64([0, 1, -100, -100])
    theirs = float(kit.pnn.CrossEntropyLoss()(kit.paddle.to_tensor(X), kit.paddle.to_tensor(labels)))
    ours = float(kit.nn.CrossEntropyLoss()(kit.ms.Tensor(X), kit.ms.Tensor(labels, kit.ms.int32)))
    assert ours == pytest.approx(2 * theirs)


def first_step(kit, make, gradient):
    """How far a weight moves at rate 1, in a Paddle optimizer or a MindSpore one."""
    source, target = kit.paddle.create_parameter([1], "float32"), kit.ms.Parameter(np.float32([0]), name="w")
    source.set_value(np.float32([0]))
    (source * gradient).backward()
    optimizer = make(source, target)
    if isinstance(optimizer, kit.nn.Cell):
        optimizer((kit.ms.Tensor(np.float32([gradient])),))
    else:
        optimizer.step()
    return -float(source) - float(target)


def test_adamw_bias_correction(kit):
    from mindspore.experimental import optim

    makers = (
        lambda source, _: kit.paddle.optimizer.AdamW(1.0, parameters=[source]),
        lambda _, target: kit.nn.AdamWeightDecay([target], 1.0),
        lambda _, target: optim.AdamW([target], 1.0),
    )
    assert [first_step(kit, make, 1.0) for make in makers] == pytest.approx([1, 10**0.5, 1], rel=1e-3)


def test_adam_epsilon(kit):
    from mindspore.experimental import optim

    makers = (
        lambda source, _: kit.paddle.optimizer.Adam(1.0, parameters=[source]),
        lambda _, target: kit.nn.Adam([target], 1.0),
        lambda _, target: optim.Adam([target], 1.0),
        lambda _, target: optim.AdamW([target], 1.0, weight_decay=0.0),
    )
    small = 1 / (1 + 1000**0.5)
    assert [first_step(kit, make, 1e-8) for make in makers] == pytest.approx([0.5, small, small, 0.5], rel=1e-2)


def test_momentum_decay(kit):
    layer = kit.pnn.LayerNorm(1)
    (layer.weight * 0).backward()
    kit.paddle.optimizer.Momentum(1.0, parameters=[layer.weight], weight_decay=0.1).step()
    plain, grouped = (kit.nn.LayerNorm((1,)).gamma for _ in range(2))
    kit.nn.Momentum([plain], 1.0, 0.9, weight_decay=0.1)((kit.ms.ops.zeros(1),))
    kit.nn.Momentum([{"params": [grouped], "weight_decay": 0.1}], 1.0, 0.9)((kit.ms.ops.zeros(1),))
    assert [float(weight) for weight in (layer.weight, plain, grouped)] == pytest.approx([0.9, 1, 0.9])


def test_export_path(kit, tmp_path):
    kit.paddle.save({"x": kit.paddle.to_tensor(X)}, str(tmp_path / "模型 1.pdparams"))
    with pytest.raises(ValueError, match="illegal"):
        kit.ms.export(kit.nn.ReLU(), kit.ms.Tensor(X), file_name=str(tmp_path / "模型 1"), file_format="MINDIR")
